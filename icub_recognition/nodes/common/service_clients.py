"""Calls to the other nodes' services, for a node that awaits their answers."""

import math
import time
from collections.abc import Iterable
from typing import Any

from rclpy.task import Future

from icub_recognition import srv
from icub_recognition.errors import OutcomeUnknownError, TeachingError
from icub_recognition.nodes.common.base import SERVICE_QOS, BaseNode
from icub_recognition.nodes.common.messages import to_roi
from icub_recognition.views import Box

MEMORY_SERVICES = {
    "learn_views": srv.LearnViews,
    "list_objects": srv.ListObjects,
    "list_views": srv.ListViews,
    "list_takes": srv.ListTakes,
    "list_history": srv.ListHistory,
    "list_issues": srv.ListIssues,
    "export_objects": srv.ExportObjects,
    "import_objects": srv.ImportObjects,
    "purge": srv.Purge,
    "rename_object": srv.RenameObject,
    "set_category": srv.SetCategory,
    "merge_objects": srv.MergeObjects,
    "move_views": srv.MoveViews,
    "forget_object": srv.ForgetObject,
    "restore_object": srv.RestoreObject,
    "delete_views": srv.DeleteViews,
    "undo": srv.Undo,
    "redo": srv.Redo,
}
_SERVICES = MEMORY_SERVICES | {
    "learn_object": srv.LearnObject,
    "choose_object": srv.ChooseObject,
    "find_object": srv.FindObject,
}
_CHOICE_TIMEOUT = 95.0  # seconds; a little longer than the tracker itself waits
_DISCOVERY_PERIOD = 0.05  # seconds; rclpy has no event for a service that appears


class ServiceClients:
    def __init__(self, node: BaseNode, names: Iterable[str]) -> None:
        self._node = node
        self._clients = {
            name: node.create_client(
                _SERVICES[name], name, callback_group=node.concurrent, qos_profile=SERVICE_QOS
            )
            for name in names
        }

    def is_ready(self, name: str) -> bool:
        return self._clients[name].service_is_ready()

    async def call(
        self, name: str, timeout: float = 5, repeat_every: float = math.inf, **fields: Any
    ) -> Any:
        """Returns the response, or raises TeachingError if nothing was changed.

        Raises OutcomeUnknownError if a change was sent but not answered, since it may still be made.
        A request that is safe to repeat can be sent again, in case its server has restarted.
        """
        deadline = time.monotonic() + timeout
        answer = Future(executor=self._node.executor)
        calls: list[Future] = []
        try:
            while not answer.done():
                remaining = deadline - time.monotonic()
                if remaining <= 0 or self._node.is_stopping:
                    raise _no_answer(name, was_sent=bool(calls))
                if self.is_ready(name) and (not calls or math.isfinite(repeat_every)):
                    calls.append(self.start(name, **fields))
                    calls[-1].add_done_callback(
                        lambda call: self._node.resolve(answer, call.result())
                    )
                    await self._node.wait(answer, min(repeat_every, remaining))
                else:
                    await self._node.wait(answer, _DISCOVERY_PERIOD)
        finally:
            self.abandon(name, calls)
        if not answer.result().success:
            raise TeachingError(answer.result().message)
        return answer.result()

    async def choose(self, box: Box) -> int:
        """Returns the track id of the object in a box or at a point, or raises TeachingError."""
        timeout = _CHOICE_TIMEOUT if self.is_ready("choose_object") else 2
        return (await self.call("choose_object", timeout, roi=to_roi(box))).track_id

    def start(self, name: str, **fields: Any) -> Future:
        """Sends a request. Pass its future to `abandon` once the answer is no longer needed."""
        return self._clients[name].call_async(_SERVICES[name].Request(**fields))

    def abandon(self, name: str, calls: Iterable[Future]) -> None:
        for call in calls:
            self._clients[name].remove_pending_request(call)


def _no_answer(name: str, was_sent: bool) -> TeachingError:
    if was_sent and not name.startswith(("list_", "choose_", "find_", "export_")):
        return OutcomeUnknownError(
            f"I got no answer from {name}, so I do not know whether the change was made. "
            "The history will show it."
        )
    return TeachingError(
        f"Nothing answers {name}, so nothing was changed. Are all the nodes running?"
    )
