"""Feeds the world model: each frame waits a moment for its TF. It also keeps the places on disk."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from icub_recognition.camera.transforms import TransformError, Transforms
from icub_recognition.memory.store import Store
from icub_recognition.msg import RecognizedObjects
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.cameras import Cameras
from icub_recognition.nodes.recognition.memory_thread import MemoryThread
from icub_recognition.settings import WorldSettings
from icub_recognition.tracking.lookout import SearchDone
from icub_recognition.world.model import Location, Scan, World
from icub_recognition.world.storage import is_lasting, load_places, save_places

Show = Callable[[RecognizedObjects, Scan, list[Location]], None]
# Seconds:
_WAIT_FOR_TF = 0.5
_SAVE_CHANGES_AFTER, _SAVE_ALL_AFTER = 2.0, 30.0


class Waiting(NamedTuple):
    scan: Scan  # without its pose
    answers: RecognizedObjects
    search: SearchDone | None  # None while some of the frame's objects have no answer yet
    arrival: float


class Locator:
    def __init__(
        self, node: BaseNode, store: Store, memory: MemoryThread, cameras: Cameras, show: Show
    ) -> None:
        self._node, self._store, self._memory = node, store, memory
        self._cameras, self._show = cameras, show
        self.frame_id = node.settings(WorldSettings).world_frame.lstrip("/")
        self.transforms = Transforms()
        self.problems: dict[str, str] = {}  # why TF gives no pose, by camera
        self.searches: dict[str, SearchDone] = {}  # by camera
        load = partial(load_places, store, self.frame_id)
        self._world = World(self.frame_id, memory.submit(load).result())
        self._queues: dict[str, deque[Waiting]] = {}  # by camera
        self._lock = threading.Lock()
        self._saved = self._world.changes, time.monotonic()
        node.every(0.1, self._tend)
        if self.frame_id:  # a robot's TF is costly to read in Python
            latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            for topic, is_static, qos in (("/tf", False, 100), ("/tf_static", True, latched)):
                add = partial(self._on_transforms, is_static)
                node.create_subscription(TFMessage, topic, add, qos)
        if is_lasting(self.frame_id):
            node.every(_SAVE_CHANGES_AFTER, self._save_if_due)

    def offer(self, waiting: Waiting) -> None:
        with self._lock:
            self._queues.setdefault(waiting.scan.camera, deque()).append(waiting)
            self._observe_ready()

    def find(self, object_ids: Collection[int]) -> list[tuple[Location, bool]]:
        with self._lock:
            return self._world.find(object_ids)

    def save_now(self) -> None:
        """For the node's end, once the memory's thread has stopped."""
        if is_lasting(self.frame_id):
            save_places(self._store, self.frame_id, self._fixed_locations())

    def _fixed_locations(self) -> list[Location]:
        with self._lock:
            return self._world.fixed_locations()

    def _on_transforms(self, is_static: bool, message: TFMessage) -> None:
        self.transforms.add(message, is_static)

    def _tend(self) -> None:
        with self._lock:
            self._observe_ready()
            for camera in self._queues.keys() - self._cameras.alive().keys():
                self._world.lose_camera(camera)
                for by_camera in (self._queues, self.problems, self.searches):
                    by_camera.pop(camera, None)

    def _observe_ready(self) -> None:
        for camera, queue in self._queues.items():
            while queue and (scan := self._with_pose(queue[0])):
                _, answers, search, _ = queue.popleft()
                self._show(answers, scan, self._world.observe(scan))
                if search:
                    self.searches[camera] = search

    def _with_pose(self, waiting: Waiting) -> Scan | None:
        """Returns None while its transform may still come."""
        scan = waiting.scan
        if not self.frame_id:
            return scan
        try:
            pose = self.transforms.lookup(self.frame_id, scan.frame_id, scan.stamp)
        except TransformError as error:
            if error.is_early and time.monotonic() - waiting.arrival < _WAIT_FOR_TF:
                return None
            self.problems[scan.camera] = f"{error} Poses are in the camera's frame."
            return scan
        self.problems.pop(scan.camera, None)
        return scan._replace(pose=pose)

    def _save_if_due(self) -> None:
        changes, when = self._saved
        is_stale = bool(self._queues) and time.monotonic() - when > _SAVE_ALL_AFTER
        if changes != self._world.changes or is_stale:
            self._saved = self._world.changes, time.monotonic()
            save = partial(save_places, self._store, self.frame_id, self._fixed_locations())
            self._memory.submit(save).add_done_callback(self._report_failure)

    def _report_failure(self, saving: Future) -> None:
        if (error := saving.exception()) and not self._node.is_stopping:
            self._node.warn_once(f"The objects' places were not saved. {error}")
