"""The other nodes' services, for a node that awaits them."""

import math
import time
from collections.abc import Callable
from typing import Any

from icub_recognition import srv
from icub_recognition.errors import TeachingError
from icub_recognition.nodes.base import BaseNode

_SERVICES = {
    "learn_object": srv.LearnObject,
    "learn_views": srv.LearnViews,
    "list_objects": srv.ListObjects,
    "list_views": srv.ListViews,
    "forget_object": srv.ForgetObject,
    "restore_object": srv.RestoreObject,
    "rename_object": srv.RenameObject,
    "delete_views": srv.DeleteViews,
}


class ServiceClients:
    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._clients = {
            name: node.create_client(kind, name, callback_group=node.concurrent)
            for name, kind in _SERVICES.items()
        }

    @property
    def is_ready(self) -> bool:
        return self._clients["learn_views"].service_is_ready()

    async def call(
        self,
        name: str,
        patience: float = 5,
        repeat_every: float = math.inf,
        check: bool = True,
        while_waiting: Callable[[], None] = lambda: None,
        **fields: Any,
    ) -> Any:
        """Raises TeachingError for silence and, if `check`, for a refusal.

        A request that is safe to repeat can be sent again, for a node that restarted meanwhile.
        """
        client, request = self._clients[name], _SERVICES[name].Request(**fields)
        calls: list[Any] = []
        began, sent = time.monotonic(), -math.inf
        try:
            while (response := next((c.result() for c in calls if c.done()), None)) is None:
                now = time.monotonic()
                if now - began > patience:
                    raise TeachingError(f"Nothing answers {name}. Are all the nodes running?")
                if now - sent >= repeat_every and client.service_is_ready():
                    calls.append(client.call_async(request))
                    sent = now
                while_waiting()
                await self._node.sleep(0.02)
        finally:
            for call in calls:
                client.remove_pending_request(call)
        if check and not getattr(response, "success", True):
            raise TeachingError(response.message)
        return response

    def send(self, name: str, **fields: Any) -> None:
        """Without waiting, and with no promise that it arrives."""
        client = self._clients[name]
        if client.service_is_ready():
            client.remove_pending_request(client.call_async(_SERVICES[name].Request(**fields)))
