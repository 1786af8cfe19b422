"""The recognition node: names tracked objects, and alone changes the memory."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from visualization_msgs.msg import MarkerArray

from icub_recognition import msg
from icub_recognition.camera.frame import SECOND, from_time
from icub_recognition.errors import StoreError
from icub_recognition.files import default_memory
from icub_recognition.labels import counted
from icub_recognition.nodes.common import geometry, messages
from icub_recognition.nodes.common.base import ERROR, OK, WARN, BaseNode, Status
from icub_recognition.nodes.common.cameras import MAX_CAMERAS, Cameras, camera_of
from icub_recognition.nodes.common.workers import (
    JOIN_TIMEOUT,
    NewestOnly,
    work_figures,
    yield_to_frames,
)
from icub_recognition.nodes.graph import SCRATCH_MEMORY, SCRATCH_NOTE
from icub_recognition.nodes.recognition.displays import Displays
from icub_recognition.nodes.recognition.find_server import FindServer
from icub_recognition.nodes.recognition.image_server import ImageServer
from icub_recognition.nodes.recognition.locator import Locator, Waiting
from icub_recognition.nodes.recognition.markers import remembered_markers
from icub_recognition.nodes.recognition.memory_thread import MemoryThread
from icub_recognition.nodes.recognition.services import MemoryServices
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.naming import Namer
from icub_recognition.settings import NetworkSettings, RecognitionSettings
from icub_recognition.tracking.lookout import SearchDone
from icub_recognition.world.model import Scan


class RecognitionNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("recognition")
        settings = self.settings(RecognitionSettings)
        is_scratch = self.get_parameter("use_sim_time").value
        memory = settings.memory or (
            SCRATCH_MEMORY if is_scratch else default_memory(self.get_namespace())
        )
        path = None if memory == SCRATCH_MEMORY else memory
        self._where = str(Path(path).expanduser().resolve() if path else SCRATCH_NOTE)
        self._cameras = Cameras()
        self._displays = Displays(self, self._cameras)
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
        self._background = ThreadPoolExecutor(1, initializer=yield_to_frames)
        self._lanes: dict[str, tuple[Namer, NewestOnly]] = {}  # by camera
        self._age = 0.0
        self._answers = self.create_publisher(msg.RecognizedObjects, "recognized_objects", 10)
        self._memory = MemoryThread(self._recognizer, self.warn_once)
        MemoryServices(self, self._recognizer, self._memory)
        ImageServer(self, self._recognizer)
        self._locator = Locator(
            self, self._recognizer.store, self._memory, self._cameras, self._displays.show_locations
        )
        FindServer(self, self._recognizer, self._locator, self._cameras)
        self._remembered = self.create_publisher(MarkerArray, "remembered_markers", 1)
        self.every(1.0, self._show_remembered)
        self.create_subscription(msg.TrackedObjects, "tracked_objects", self._on_objects, 10)
        known = counted(len(self._recognizer.labels), "object")
        self.get_logger().info(
            f"Ready: {known} in {self._where}. To teach, show an "
            f"object and run: ros2 service call {self.resolve_service_name('learn_object')} "
            'icub_recognition/srv/LearnObject "{label: mug}"'
        )

    def reconfigure(self) -> None:
        settings = self.settings(RecognitionSettings)
        self._displays.configure(settings)
        self._recognizer.min_confidence = settings.min_confidence
        for namer, _ in self._lanes.values():
            namer.window = settings.window

    def begin_stopping(self) -> None:
        super().begin_stopping()
        self._memory.stop()

    def close(self) -> None:
        self._memory.thread.join(JOIN_TIMEOUT)
        for _, worker in self._lanes.values():
            worker.close()
        self._background.shutdown()
        if not self._memory.thread.is_alive():
            with suppress(StoreError):  # the places of a few seconds ago are saved already
                self._locator.save_now()
            self._recognizer.close()

    def status(self) -> Status:
        workers = [worker for _, worker in self._lanes.values()]
        figures = work_figures(workers) | {
            "age (ms)": round(1000 * self._age),
            "objects known": len(self._recognizer.labels),
            "memory": self._where,
            "host": socket.gethostname(),
            "networks": self._recognizer.embedder.id,
        }
        if self._memory.problem:
            return ERROR, self._memory.problem, figures
        if not any(worker.done.hertz for worker in workers):
            return WARN, "Nothing is coming in on tracked_objects.", figures
        if problems := self._locator.problems.copy():
            return WARN, " ".join(problems.values()), figures
        return OK, "Running.", figures

    def _on_objects(self, message: msg.TrackedObjects) -> None:
        """Each camera has a namer and a thread of its own."""
        if (camera := camera_of(message)) not in self._lanes:
            for silent in self._lanes.keys() - self._cameras.alive().keys():
                self._lanes.pop(silent)[1].close()
            if len(self._lanes) >= MAX_CAMERAS:
                self.warn_once(f"Only {MAX_CAMERAS} cameras are served; the others are left out.")
                return
            window = self.settings(RecognitionSettings).window
            namer = Namer(self._recognizer, window, background=self._background)
            self._lanes[camera] = namer, NewestOnly(partial(self._process, namer))
        self._cameras.add(message)
        self._lanes[camera][1].submit(message)

    def _process(self, namer: Namer, message: msg.TrackedObjects) -> None:
        if (objects := messages.read_objects(message, self.warn_once)) is None:
            return
        stamp = from_time(message.header.stamp) or self.get_clock().now().nanoseconds
        answered = namer.process(stamp, objects)
        recognized = [
            messages.to_recognized(answer, **messages.placement(one)) for one, answer in answered
        ]
        camera = camera_of(message)
        answers = msg.RecognizedObjects(header=message.header, objects=recognized, camera=camera)
        self._answers.publish(answers)
        self._age = (self.get_clock().now().nanoseconds - stamp) / SECOND
        self._displays.show_names(answers, [tracked for tracked, _ in answered])

        around = geometry.read_surface(message.support), geometry.read_sketch(message)
        scan = Scan(camera, stamp, message.header.frame_id, None, answered, *around)
        search = None if namer.is_behind else SearchDone(message.search, message.search_problem)
        self._locator.offer(Waiting(scan, answers, search, time.monotonic()))

    def _show_remembered(self) -> None:
        if self._remembered.get_subscription_count():
            labels = {known.id: known.label for known in self._recognizer.objects}
            captioned = [
                (location, labels[location.object_id or 0])
                for location, is_in_view in self._locator.find(labels)
                if location.is_fixed and not is_in_view
            ]
            self._remembered.publish(remembered_markers(self._locator.frame_id, captioned))
