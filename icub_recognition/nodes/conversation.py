"""The dialogue's ears, mouth and hands, within the acquisition node."""

import time
from dataclasses import replace
from functools import partial

from std_msgs.msg import String

from icub_recognition import msg
from icub_recognition.errors import TeachingError
from icub_recognition.labels import label_key
from icub_recognition.nodes.base import BaseNode
from icub_recognition.nodes.service_clients import ServiceClients
from icub_recognition.nodes.take_runner import TakeRunner, Watcher
from icub_recognition.settings import AcquisitionSettings
from icub_recognition.teaching.dialogue import Action, Dialogue, Seen
from icub_recognition.teaching.routine import STEPS
from icub_recognition.teaching.takes import RecentViews, Take, TakeRequest

# Seconds:
_FRESH = 1.5  # for which an answer says what is in view
_BETWEEN_HINTS = 2.5
_TO_GET_READY = 3.0
_SLIP = 15.0  # within which a correction also takes the last lesson back


class Conversation:
    """The Robot of the dialogue."""

    def __init__(
        self, node: BaseNode, runner: TakeRunner, memory: ServiceClients, recent: RecentViews
    ) -> None:
        self._node, self._runner, self._memory, self._recent = node, runner, memory, recent
        self._dialogue = Dialogue(self)
        self._answers = msg.RecognizedObjects(), 0.0
        self._last_lesson: tuple[Take, msg.Take, float] | None = None
        self._routine: object | None = None
        self._replies = node.create_publisher(String, "teacher/reply", 10)
        runner.on_learnt = self._note_lesson
        node.create_subscription(msg.RecognizedObjects, "recognized_objects", self._on_answers, 1)
        for topic, callback in (("utterance", self._on_typed), ("heard", self._on_heard)):
            node.create_subscription(
                String, f"teacher/{topic}", callback, 10, callback_group=node.concurrent
            )

    def say(self, text: str) -> None:
        self._dialogue.note_reply(text, time.monotonic())
        self._node.get_logger().info(text)
        self._replies.publish(String(data=text))

    def in_view(self) -> list[Seen]:
        answers, received = self._answers
        if time.monotonic() - received > _FRESH:
            raise TeachingError("I am getting no pictures.")
        return [
            Seen(
                o.label,
                o.category,
                (o.position.x, o.position.y, o.position.z) if o.has_position else None,
            )
            for o in answers.objects
        ]

    def stop(self) -> bool:
        routine, self._routine = self._routine, None
        return self._runner.stop() or routine is not None

    def correction(self, request: TakeRequest) -> Action:
        return partial(self._correct, self._recent.take(request, time.monotonic()))

    async def labels(self) -> list[str]:
        return [known.label for known in (await self._memory.call("list_objects")).objects]

    async def teach_aloud(self, request: TakeRequest) -> None:
        self._runner.require_idle()
        self.say(f"Learning {request.label}. Show me all its sides.")
        self.say((await self._runner.run(request, self._hints())).message)

    async def record(self, request: TakeRequest) -> None:
        if not self._runner.recorder:
            raise TeachingError("I have nowhere to record. Start me with recordings:=DIR.")
        self._runner.require_idle()
        routine = self._routine = object()
        try:
            for number, step in enumerate(STEPS, 1):
                length = self._node.settings(AcquisitionSettings).routine_duration
                self.say(f"Step {number} of {len(STEPS)}. {step.instruction}")
                await self._node.sleep(min(_TO_GET_READY, length))
                if self._routine is not routine:
                    raise TeachingError("The recording was cancelled.")
                timed = replace(request, duration=step.length * length)
                await self._runner.run(timed, lambda _: False, step.transformation)
        finally:
            if self._routine is routine:
                self._routine = None
        self.say(f"I have recorded {request.label}. Please show it to me again on another day.")

    async def forget(self, label: str) -> None:
        await self._memory.call("forget_object", label=label)

    async def restore(self, label: str) -> None:
        await self._memory.call("restore_object", label=label)

    async def _on_typed(self, message: String) -> None:
        await self._dialogue.hear(message.data, time.monotonic(), spoken=False)

    async def _on_heard(self, message: String) -> None:
        await self._dialogue.hear(message.data, time.monotonic(), spoken=True)

    def _on_answers(self, answers: msg.RecognizedObjects) -> None:
        self._answers = answers, time.monotonic()

    def _note_lesson(self, take: Take, announced: msg.Take) -> None:
        self._last_lesson = take, announced, time.monotonic()
        take_back = partial(self._runner.take_back, announced)  # holds no pictures
        self._dialogue.note_take(take.request.label, take_back)

    async def _correct(self, take: Take) -> None:
        """A track is one object, so a name that it was given moments ago was a slip."""
        self.stop()
        slip, announced, when = self._last_lesson or (take, msg.Take(), 0.0)
        is_slip = (
            time.monotonic() - when < _SLIP
            and slip.track_id == take.track_id
            and label_key(slip.request.label) != label_key(take.request.label)
            and take.request.label
        )
        if is_slip:
            take.views += slip.views
            await self._runner.commit(take)
            await self._runner.take_back(announced)
            self.say(take.summary(resembles="") + f" I took back the name {slip.request.label}.")
        else:
            self.say((await self._runner.commit(take)).message)

    def _hints(self) -> Watcher:
        last = time.monotonic()

        def watch(progress: msg.TakeProgress) -> None:
            nonlocal last
            if progress.hint and time.monotonic() - last > _BETWEEN_HINTS:
                last = time.monotonic()
                self.say(f"Views so far: {progress.views}. Please {progress.hint}.")

        return watch
