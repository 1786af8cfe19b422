"""Joins another detector's boxes with the frames in which it found them."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.qos import qos_profile_sensor_data

from icub_recognition.camera.frame import SECOND, Frame, from_time
from icub_recognition.camera.pairing import StampedImage
from icub_recognition.errors import InputError
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.messages import MAX_OBJECTS_IN_MESSAGE, is_finite
from icub_recognition.nodes.common.workers import Rate
from icub_recognition.views import Box

Decode = Callable[[], Frame]
_WAITING_FRAMES = 45  # for a detector that is this far behind the camera
_SAME_MOMENT = SECOND // 200


class DetectionsInput:
    def __init__(self, node: BaseNode, topic: str, submit: Callable[[Decode], None]) -> None:
        try:
            from vision_msgs.msg import Detection2DArray
        except ImportError as error:
            raise InputError(
                "detections_topic needs vision_msgs, from a ROS distribution."
            ) from error
        self._node, self._topic, self._submit = node, topic, submit
        self._frames: deque[tuple[StampedImage, Decode]] = deque(maxlen=_WAITING_FRAMES)
        self._unmatched: deque[Any] = deque(maxlen=5)  # they may come before the depth image
        self._received, self._matched = Rate(), Rate()
        node.create_subscription(Detection2DArray, topic, self._add, qos_profile_sensor_data)

    def add_frame(self, image: StampedImage, decode: Decode) -> None:
        self._frames.append((image, decode))
        self._match()

    def problem(self) -> str:
        if self._matched.hertz:
            return ""
        if not self._received.hertz:
            return f"No Detection2DArray is coming in on {self._topic}."
        return f"The stamps on {self._topic} are not those of the last {_WAITING_FRAMES} images."

    def _add(self, message: Any) -> None:
        if len(message.detections) > MAX_OBJECTS_IN_MESSAGE:
            limit = f"It may have {MAX_OBJECTS_IN_MESSAGE} boxes at most."
            self._node.warn_once(f"A message on {self._topic} was dropped. {limit}")
            return
        self._received.tick()
        self._unmatched.append(message)
        self._match()

    def _match(self) -> None:
        for message in list(self._unmatched):
            stamp = from_time(message.header.stamp)
            for image, decode in reversed(self._frames):
                if not image.is_stamped or abs(image.stamp - stamp) < _SAME_MOMENT:
                    self._unmatched.remove(message)
                    self._matched.tick()
                    self._submit(_with_boxes(decode, message))
                    break


def _with_boxes(decode: Decode, message: Any) -> Decode:
    boxes = []
    for detection in message.detections:
        centre, width, height = (
            detection.bbox.center.position,
            detection.bbox.size_x,
            detection.bbox.size_y,
        )
        numbers = centre.x - width / 2, centre.y - height / 2, width, height
        if is_finite(numbers):
            boxes.append(Box(*map(round, numbers)))
    return lambda: replace(decode(), boxes=tuple(boxes))
