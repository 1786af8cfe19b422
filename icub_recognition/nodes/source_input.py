"""A recording, a webcam or the simulator in place of camera topics: in real time, and in a loop."""

import time
from dataclasses import replace
from functools import partial

from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import Error
from icub_recognition.nodes.base import BaseNode
from icub_recognition.nodes.camera_input import Submit
from icub_recognition.nodes.workers import start_thread
from icub_recognition.settings import CameraSettings
from icub_recognition.sources import open_source

_LONGEST_PAUSE = 0.5  # seconds


class SourceInput:
    def __init__(self, node: BaseNode, name: str, submit: Submit) -> None:
        self._node, self._name, self._submit = node, name, submit
        self._source = open_source(name, node.settings(CameraSettings))
        self._problem = ""
        start_thread(self._loop)

    def configure(self, settings: CameraSettings) -> None:
        """A source keeps the settings that it was opened with."""

    def figures(self) -> dict[str, object]:
        return {"source": self._name}

    def problem(self) -> str:
        return self._problem

    def _loop(self) -> None:
        while True:
            try:
                self._play()
            except Error as error:  # a webcam may be plugged in again
                self._problem = str(error)
            time.sleep(_LONGEST_PAUSE)

    def _play(self) -> None:
        due, previous = time.monotonic(), None
        for frame in self._source.frames():
            gap = (frame.stamp - (previous or frame.stamp)) / SECOND
            due = max(due + min(max(gap, 0), _LONGEST_PAUSE), time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            previous, self._problem = frame.stamp, ""
            self._submit(partial(replace, frame, stamp=self._node.get_clock().now().nanoseconds))
        if previous is None:
            self._problem = f"{self._name} gives no frames."
