"""The recognition node: names tracked objects, and alone changes the memory."""

from concurrent.futures import ThreadPoolExecutor

from icub_recognition import msg
from icub_recognition.camera.frame import SECOND, from_time
from icub_recognition.files import default_memory
from icub_recognition.labels import counted
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import ERROR, OK, WARN, BaseNode, Status
from icub_recognition.nodes.common.workers import JOIN_TIMEOUT, NewestOnly
from icub_recognition.nodes.graph import SCRATCH_MEMORY, SCRATCH_NOTE
from icub_recognition.nodes.recognition.displays import Displays
from icub_recognition.nodes.recognition.image_server import ImageServer
from icub_recognition.nodes.recognition.memory_thread import MemoryThread
from icub_recognition.nodes.recognition.services import MemoryServices
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.naming import Namer
from icub_recognition.settings import NetworkSettings, RecognitionSettings


class RecognitionNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("recognition")
        settings = self.settings(RecognitionSettings)
        is_scratch = self.get_parameter("use_sim_time").value
        memory = settings.memory or (
            SCRATCH_MEMORY if is_scratch else default_memory(self.get_namespace())
        )
        path = None if memory == SCRATCH_MEMORY else memory
        self._where = str(path or SCRATCH_NOTE)
        self._displays = Displays(self)
        self._displays.configure(settings)
        networks = self.settings(NetworkSettings)
        self._recognizer = Recognizer(
            path,
            models=networks.models,
            network=settings.network,
            device=networks.device,
            min_confidence=settings.min_confidence,
        )
        self._recognizer.store.database.require_writable()
        self._background = ThreadPoolExecutor(1)
        self._namer = Namer(self._recognizer, settings.window, background=self._background)
        self._age = 0.0
        self._answers = self.create_publisher(msg.RecognizedObjects, "recognized_objects", 10)
        self._worker = NewestOnly(self._process)
        self.create_subscription(msg.TrackedObjects, "tracked_objects", self._worker.submit, 5)
        self._memory = MemoryThread(self._recognizer, self.warn_once)
        MemoryServices(self, self._recognizer, self._memory)
        ImageServer(self, self._recognizer)
        known = counted(len(self._recognizer.labels), "object")
        self.get_logger().info(
            f"Ready: {known} in {self._where}. To teach, show an "
            f"object and run: ros2 service call {self.resolve_service_name('learn_object')} "
            'icub_recognition/srv/LearnObject "{label: mug}"'
        )

    def reconfigure(self) -> None:
        settings = self.settings(RecognitionSettings)
        self._displays.configure(settings)
        self._namer.window, self._recognizer.min_confidence = (
            settings.window,
            settings.min_confidence,
        )

    def begin_stopping(self) -> None:
        super().begin_stopping()
        self._memory.stop()

    def close(self) -> None:
        self._memory.thread.join(JOIN_TIMEOUT)
        self._worker.close()
        self._background.shutdown()
        if not self._memory.thread.is_alive():
            self._recognizer.close()

    def status(self) -> Status:
        figures = self._worker.figures() | {
            "age (ms)": round(1000 * self._age),
            "objects known": len(self._recognizer.labels),
            "memory": self._where,
            "networks": self._recognizer.embedder.id,
        }
        if self._memory.problem:
            return ERROR, self._memory.problem, figures
        if not self._worker.done.hertz:
            return WARN, "Nothing is coming in on tracked_objects.", figures
        return OK, "Running.", figures

    def _process(self, message: msg.TrackedObjects) -> None:
        if (objects := messages.read_objects(message, self.warn_once)) is None:
            return
        stamp = from_time(message.header.stamp) or self.get_clock().now().nanoseconds
        answered = self._namer.process(stamp, objects)
        recognized = [
            messages.to_recognized(answer, **messages.placement(one)) for one, answer in answered
        ]
        answers = msg.RecognizedObjects(header=message.header, objects=recognized)
        self._answers.publish(answers)
        self._age = (self.get_clock().now().nanoseconds - stamp) / SECOND
        self._displays.show(answers, [tracked for tracked, _ in answered])
