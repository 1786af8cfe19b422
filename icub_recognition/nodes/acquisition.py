"""The acquisition node: takes, by service, action or dialogue."""

import time
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from icub_recognition import msg
from icub_recognition.action import Teach
from icub_recognition.camera.frame import from_time
from icub_recognition.errors import Error
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.nodes import messages
from icub_recognition.nodes.base import OK, WARN, BaseNode, Status
from icub_recognition.nodes.conversation import Conversation
from icub_recognition.nodes.service_clients import ServiceClients
from icub_recognition.nodes.take_runner import TakeRunner, Watcher
from icub_recognition.srv import LearnObject
from icub_recognition.teaching.takes import RecentViews, TakeRequest


class AcquisitionNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("acquisition")
        self._memory, self._recent = ServiceClients(self), RecentViews()
        self._runner = TakeRunner(self, self._memory)
        self._conversation = Conversation(self, self._runner, self._memory, self._recent)
        self.create_subscription(msg.TrackedObjects, "tracked_objects", self._on_objects, 10)
        group = self.concurrent
        self.create_service(LearnObject, "learn_object", self._on_call, callback_group=group)
        self._action = ActionServer(
            self, Teach, "teach", self._on_goal, callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )  # fmt: skip

    def status(self) -> Status:
        if not self._memory.is_ready:
            return WARN, "The recognition node is not ready, so nothing can be learnt.", {}
        take = self._runner.take
        return OK, f"Learning {take.request.label!r}." if take else "Running.", {}

    def _on_objects(self, message: msg.TrackedObjects) -> None:
        if (objects := messages.read_objects(message, self.warn_once)) is None:
            return
        stamp, now = from_time(message.header.stamp), time.monotonic()
        self._recent.add(stamp, objects, now)
        self._runner.offer(stamp, objects, now)

    async def _on_call(self, request: LearnObject.Request, response: LearnObject.Response) -> Any:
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

    async def _teach(self, asked: Any, answer: Any, watch: Watcher) -> Any:
        try:
            label, category = clean_label(asked.label), clean_category(asked.category)
            learnt = await self._runner.run(
                TakeRequest(label, category, asked.duration, asked.track_id), watch
            )
            answer.success, answer.message, answer.views = (
                True,
                learnt.message,
                len(learnt.take.views),
            )
        except Error as error:
            answer.message = str(error)
        self._conversation.say(answer.message)
        return answer
