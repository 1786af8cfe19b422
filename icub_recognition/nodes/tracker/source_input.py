"""A recording, a webcam or the simulator in place of camera topics: in real time, and in a loop."""

import threading
import time
from dataclasses import replace
from functools import partial

from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import Error, InputError
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.workers import JOIN_TIMEOUT, start_thread
from icub_recognition.nodes.tracker.camera_input import Submit
from icub_recognition.settings import CameraSettings
from icub_recognition.sources import open_source

_LONGEST_PAUSE = 0.5  # seconds


class SourceInput:
    def __init__(self, node: BaseNode, name: str, submit: Submit) -> None:
        self._node, self._name, self._submit = node, name, submit
        self.name = "/" + name.lstrip("/")  # of the camera
        self._settings = node.settings(CameraSettings)
        if self._settings.detections_topic:
            raise InputError("detections_topic needs a camera's topics, and not a source.")
        self._source = open_source(name, self._settings)
        self._problem = ""
        self._closed = threading.Event()
        self._thread = start_thread(self._loop)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(JOIN_TIMEOUT)

    def configure(self, settings: CameraSettings) -> None:
        if settings != self._settings:
            raise InputError("A source keeps the camera settings that it was opened with.")

    def figures(self) -> dict[str, object]:
        return {"source": self._name}

    def problem(self) -> str:
        return self._problem

    def _loop(self) -> None:
        while not self._closed.is_set():
            try:
                self._play()
            except Error as error:  # a webcam may be plugged in again
                self._problem = str(error)
            self._closed.wait(_LONGEST_PAUSE)

    def _play(self) -> None:
        due, previous = time.monotonic(), None
        for frame in self._source.frames():
            gap = (frame.stamp - (previous or frame.stamp)) / SECOND
            due = max(due + min(max(gap, 0), _LONGEST_PAUSE), time.monotonic())
            if self._closed.wait(max(due - time.monotonic(), 0)):
                return
            previous, self._problem = frame.stamp, ""
            self._submit(partial(replace, frame, stamp=self._node.get_clock().now().nanoseconds))
        if previous is None:
            self._problem = f"{self._name} gives no frames."
