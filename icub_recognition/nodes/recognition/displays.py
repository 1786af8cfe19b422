"""Publishes the answers as markers, detections, TF and an image, while each has subscribers."""

import re
import threading
from collections import deque
from typing import Any

from geometry_msgs.msg import Point, Pose, TransformStamped, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from icub_recognition.camera.drawing import NAMED, UNKNOWN, annotate, caption
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.errors import InputError
from icub_recognition.msg import RecognizedObject, RecognizedObjects
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode, OnDemand
from icub_recognition.settings import RecognitionSettings
from icub_recognition.views import Box, TrackedObject

# A ROS distribution has these two; the ROS wheels do not.
try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None
try:
    import vision_msgs.msg as vision
except ImportError:
    vision = None


class Displays:
    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._debug_image = _DebugImage(node)
        self._outputs = [(node.create_publisher(MarkerArray, "markers", 5), _to_markers)]
        if vision:
            self._outputs += [
                (node.create_publisher(vision.Detection2DArray, "detections_2d", 5), _to_2d),
                (node.create_publisher(vision.Detection3DArray, "detections_3d", 5), _to_3d),
            ]
        self._tf = TFMessage and node.create_publisher(TFMessage, "/tf", 100)

    def configure(self, settings: RecognitionSettings) -> None:
        if settings.publish_tf and not self._tf:
            raise InputError("publish_tf needs tf2_msgs, which comes with a ROS distribution.")
        self._publish_tf = settings.publish_tf

    def show(self, answers: RecognizedObjects, objects: list[TrackedObject]) -> None:
        for publisher, convert in self._outputs:
            if publisher.get_subscription_count():
                publisher.publish(convert(answers))
        if self._publish_tf and (transforms := _to_transforms(answers, self._node.get_namespace())):
            self._tf.publish(TFMessage(transforms=transforms))
        self._debug_image.add_answers(answers, objects)


class _DebugImage:
    """Joins a frame's picture with its answers. Either may arrive first."""

    def __init__(self, node: BaseNode) -> None:
        self._publisher = node.create_publisher(Image, "debug_image", 2)
        self._images: deque[Image] = deque(maxlen=10)
        self._answers: tuple[RecognizedObjects, list[TrackedObject]] | None = None
        self._lock = threading.Lock()
        OnDemand(
            node,
            Image,
            "tracked/left/image",
            self._add_image,
            self._publisher.get_subscription_count,
        )

    def add_answers(self, answers: RecognizedObjects, objects: list[TrackedObject]) -> None:
        with self._lock:
            self._answers = answers, objects
            self._draw()

    def _add_image(self, image: Image) -> None:
        with self._lock:
            self._images.append(image)
            self._draw()

    def _draw(self) -> None:
        for image in self._images:
            if self._answers and image.header.stamp == self._answers[0].header.stamp:
                (answers, objects), self._answers = self._answers, None
                pairs = zip(objects, answers.objects, strict=True)
                captioned = [(tracked, _caption(one), bool(one.label)) for tracked, one in pairs]
                picture = annotate(decode_colour(image), captioned)
                self._publisher.publish(messages.to_image(picture, answers.header))


def _caption(one: RecognizedObject) -> str:
    return caption(one.label, one.category, one.confidence)


def _to_markers(answers: RecognizedObjects) -> MarkerArray:
    markers = [Marker(header=answers.header, action=Marker.DELETEALL)]
    for index, one in enumerate(o for o in answers.objects if o.has_position):
        r, g, b = (channel / 255 for channel in (NAMED if one.label else UNKNOWN))
        above = messages.to_xyz(Point, messages.from_xyz(one.position))
        above.y -= one.size.y / 2 + 0.02
        size = messages.to_xyz(Vector3, messages.from_xyz(one.size).clip(0.005))
        common = {"header": answers.header, "id": index}
        markers += [
            Marker(**common, ns="boxes", type=Marker.CUBE, pose=Pose(position=one.position),
                   scale=size, color=ColorRGBA(r=r, g=g, b=b, a=0.35)),
            Marker(**common, ns="names", type=Marker.TEXT_VIEW_FACING, pose=Pose(position=above),
                   scale=Vector3(z=0.03), color=ColorRGBA(r=r, g=g, b=b, a=1.0), text=_caption(one)),
        ]  # fmt: skip
    return MarkerArray(markers=markers)


def _to_transforms(answers: RecognizedObjects, namespace: str) -> list[TransformStamped]:
    transforms: dict[str, TransformStamped] = {}
    for one in answers.objects:
        if one.label and one.has_position:
            name = f"{namespace}/objects/{re.sub(r'[^A-Za-z0-9_]+', '_', one.label)}".lstrip("/")
            if name in transforms:
                name += f"_{one.track_id}"
            transforms[name] = TransformStamped(header=answers.header, child_frame_id=name)
            position = messages.from_xyz(one.position)
            transforms[name].transform.translation = messages.to_xyz(Vector3, position)
    return list(transforms.values())


def _detection(kind: type, one: RecognizedObject, answers: RecognizedObjects) -> Any:
    """An unknown object has no results."""
    detection = kind(header=answers.header, id=str(one.track_id))
    if one.label:
        result = vision.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = one.label, one.confidence
        result.pose.pose.position = one.position
        detection.results = [result]
    return detection


def _to_2d(answers: RecognizedObjects) -> Any:
    detections = [_detection(vision.Detection2D, one, answers) for one in answers.objects]
    for detection, one in zip(detections, answers.objects, strict=True):
        box, bbox = Box.from_roi(one.roi), detection.bbox
        bbox.center.position.x, bbox.center.position.y = box.centre
        bbox.size_x, bbox.size_y = float(box.width), float(box.height)
    return vision.Detection2DArray(header=answers.header, detections=detections)


def _to_3d(answers: RecognizedObjects) -> Any:
    placed = [one for one in answers.objects if one.has_position]
    detections = [_detection(vision.Detection3D, one, answers) for one in placed]
    for detection, one in zip(detections, placed, strict=True):
        detection.bbox.center.position, detection.bbox.size = one.position, one.size
    return vision.Detection3DArray(header=answers.header, detections=detections)
