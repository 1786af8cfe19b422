"""The `learn_object` service and the `teach` action."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from icub_recognition import msg
from icub_recognition.action import Teach
from icub_recognition.errors import Error, InputError, OutcomeUnknownError
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.nodes.acquisition.take_runner import TakeRunner, Watcher
from icub_recognition.nodes.common.base import SERVICE_QOS, BaseNode
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.srv import LearnObject
from icub_recognition.teaching.takes import TakeRequest
from icub_recognition.views import Box


class TeachServer:
    def __init__(self, node: BaseNode, runner: TakeRunner, say: Callable[[str], None]) -> None:
        self._node, self._runner, self._say = node, runner, say
        self._tracker = ServiceClients(node, ["choose_object"])
        node.serve(LearnObject, "learn_object", self._on_call)
        self._action = ActionServer(
            node,
            Teach,
            "teach",
            self._on_goal,
            callback_group=node.concurrent,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            goal_service_qos_profile=SERVICE_QOS,
            result_service_qos_profile=SERVICE_QOS,
        )

    def close(self) -> None:
        self._action.destroy()

    async def _on_call(self, request: LearnObject.Request, response: Any) -> LearnObject.Response:
        return await self._teach(request, response, watch=lambda _: False)

    async def _on_goal(self, goal: Any) -> Teach.Result:
        def watch(now: msg.TakeProgress) -> bool:
            goal.publish_feedback(
                Teach.Feedback(progress=now.progress, views=now.views, hint=now.hint)
            )
            return goal.is_cancel_requested

        result = await self._teach(goal.request, Teach.Result(), watch)
        if result.success:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return result

    async def _teach(self, call: Any, result: Any, watch: Watcher) -> Any:
        """The service and the action have the same fields, in the call and in the result."""
        with self._node.open_call():
            try:
                label, category = clean_label(call.label), clean_category(call.category)
                request = TakeRequest(label, category, call.duration, call.track_id)
                if any(box := Box.from_roi(call.roi)):
                    request = replace(request, track_id=await self._choose(box, request))
                outcome = await self._runner.run(request, watch)
                result.success, result.message = True, outcome.message
                result.views, result.object_id = sum(outcome.kept), outcome.learnt.id
            except Error as error:
                result.message = str(error)
                result.outcome_unknown = isinstance(error, OutcomeUnknownError)
            self._say(result.message)
        return result

    async def _choose(self, box: Box, request: TakeRequest) -> int:
        if request.track_id:
            raise InputError("Give either a track_id or a roi, and not both.")
        self._runner.require_idle()  # a new choice would take the running take's object away
        return await self._tracker.choose(box)
