"""The main camera's picture and objects. With no page open, they cost nothing."""

import threading
import time

from sensor_msgs.msg import Image

from icub_recognition import msg
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.nodes.common.base import BaseNode, OnDemand
from icub_recognition.nodes.common.cameras import Cameras
from icub_recognition.views import Box, to_jpeg

_STALE = 3.0  # seconds


class Live:
    def __init__(self, node: BaseNode) -> None:
        self._cameras, self._image = Cameras(), Image(width=640, height=480)
        self._received = self._watched = -_STALE
        self._new_image = threading.Condition()
        for kind, topic, callback in (
            (Image, "debug_image", self._on_image),
            (msg.RecognizedObjects, "recognized_objects", self._on_answers),
        ):
            OnDemand(node, kind, topic, callback, lambda: time.monotonic() - self._watched < _STALE)

    def picture(self) -> bytes | None:
        """Waits for the next one."""
        self._watched = time.monotonic()
        with self._new_image:
            self._new_image.wait(1)
        is_fresh = time.monotonic() - self._received < _STALE
        return to_jpeg(decode_colour(self._image)) if is_fresh else None

    def state(self) -> dict[str, object]:
        answers = self._cameras.main()
        objects = list(map(_to_json, answers.objects)) if answers else []
        return {"objects": objects, "size": (self._image.width, self._image.height)}

    def _on_answers(self, answers: msg.RecognizedObjects) -> None:
        self._cameras.add(answers)

    def _on_image(self, image: Image) -> None:
        with self._new_image:
            self._image, self._received = image, time.monotonic()
            self._new_image.notify_all()


def _to_json(one: msg.RecognizedObject) -> dict[str, object]:
    return {
        "track": one.track_id,
        "box": Box.from_roi(one.roi),
        "label": one.label,
        "confidence": one.confidence,
        "candidates": [candidate.label for candidate in one.candidates],
        "nearest_view": one.nearest_view,
    }
