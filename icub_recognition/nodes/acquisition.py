"""The acquisition node: takes, by service, action or dialogue."""

import subprocess
import sys
import time
from itertools import dropwhile
from multiprocessing import Pipe
from typing import Any

from icub_recognition import msg
from icub_recognition.action import Teach
from icub_recognition.camera.frame import from_time
from icub_recognition.errors import Error
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.nodes import messages, module_command
from icub_recognition.nodes.base import OK, WARN, BaseNode, Status
from icub_recognition.nodes.conversation import Conversation
from icub_recognition.nodes.service_clients import ServiceClients
from icub_recognition.nodes.take_runner import TakeRunner
from icub_recognition.teaching.takes import RecentViews, TakeRequest


class AcquisitionNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("acquisition")
        self._memory, self._recent = ServiceClients(self), RecentViews()
        self._runner = TakeRunner(self, self._memory)
        self._conversation = Conversation(self, self._runner, self._memory, self._recent)
        self.create_subscription(msg.TrackedObjects, "tracked_objects", self._on_objects, 10)
        self._cancelled = 0  # the number of a call
        self._line, theirs = Pipe()
        ros_arguments = dropwhile(lambda word: word != "--ros-args", sys.argv)
        with theirs:
            self._desk = subprocess.Popen(
                [*module_command(f"{__package__}.desk"), *ros_arguments],
                stdin=theirs.fileno(), start_new_session=True,  # out of reach of Ctrl-C while it loads
            )  # fmt: skip
        self.every(0.05, self._read_call)

    def close(self) -> None:
        self._line.close()
        self._desk.terminate()  # heeded only while it loads
        self._desk.wait()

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

    def _read_call(self) -> None:
        """If the desk has died this raises, and both are started again."""
        if self._line.poll():  # one at a time: rclpy would start several tasks last first
            number, call = self._line.recv()
            if call is None:
                self._cancelled = number
            else:
                self.executor.create_task(self._teach, number, call)

    async def _teach(self, number: int, call: Any) -> None:
        def watch(now: msg.TakeProgress) -> bool:
            feedback = Teach.Feedback(progress=now.progress, views=now.views, hint=now.hint)
            self._line.send((number, feedback))
            return self._cancelled == number

        try:
            label, category = clean_label(call.label), clean_category(call.category)
            learnt = await self._runner.run(
                TakeRequest(label, category, call.duration, call.track_id), watch
            )
            views = len(learnt.take.views)
            result = Teach.Result(success=True, message=learnt.message, views=views)
        except Error as error:
            result = Teach.Result(message=str(error))
        self._conversation.say(result.message)
        self._line.send((number, result))
