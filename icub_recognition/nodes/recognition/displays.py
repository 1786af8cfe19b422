"""Publishes the answers as markers, detections, TF and an image, while each has subscribers."""

import re
import threading
from collections import deque
from typing import Any

from geometry_msgs.msg import Pose, TransformStamped, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from icub_recognition.camera.drawing import annotate, caption
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.msg import RecognizedObject, RecognizedObjects
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode, OnDemand
from icub_recognition.nodes.common.cameras import Cameras
from icub_recognition.nodes.common.geometry import to_pose
from icub_recognition.nodes.recognition.markers import seen_markers
from icub_recognition.settings import RecognitionSettings, WorldSettings
from icub_recognition.views import Box, TrackedObject
from icub_recognition.world.model import Location, Scan
from icub_recognition.world.solids import Solid

try:
    import vision_msgs.msg as vision
except ImportError:  # a ROS distribution has it; the ROS wheels do not
    vision = None

Placed = list[tuple[RecognizedObject, Solid]]


class Displays:
    def __init__(self, node: BaseNode, cameras: Cameras) -> None:
        self._node, self._cameras = node, cameras
        self._world_frame = node.settings(WorldSettings).world_frame.lstrip("/")
        self._debug_image = _DebugImage(node)
        self._markers = node.create_publisher(MarkerArray, "markers", 5)
        self._flat = vision and node.create_publisher(vision.Detection2DArray, "detections_2d", 5)
        self._solid = vision and node.create_publisher(vision.Detection3DArray, "detections_3d", 5)
        self._tf = node.create_publisher(TFMessage, "/tf", 100)

    def configure(self, settings: RecognitionSettings) -> None:
        self._publish_tf = settings.publish_tf

    def show_names(self, answers: RecognizedObjects, objects: list[TrackedObject]) -> None:
        if self._flat and self._flat.get_subscription_count():
            self._flat.publish(_to_2d(answers))
        if self._cameras.is_main(answers):
            self._debug_image.add_answers(answers, objects)

    def show_locations(
        self, answers: RecognizedObjects, scan: Scan, locations: list[Location]
    ) -> None:
        header = messages.to_header(
            scan.stamp, scan.frame_id if scan.pose is None else self._world_frame
        )
        pairs = list(zip(answers.objects, locations, strict=True))
        placed = [(one, location.solid) for one, location in pairs if location.solid]
        if self._markers.get_subscription_count():
            captioned = [(location, _caption(one)) for one, location in pairs]
            is_alone = len(self._cameras.alive()) < 2
            self._markers.publish(seen_markers(header, scan, captioned, is_alone))
        if self._solid and self._solid.get_subscription_count():
            self._solid.publish(_to_3d(header, placed))
        if self._publish_tf:
            camera = "" if self._cameras.is_main(answers) else _frame_word(scan.camera) + "/"
            prefix = f"{self._node.get_namespace()}/objects/{camera}".lstrip("/")
            if transforms := _to_transforms(header, placed, prefix):
                self._tf.publish(TFMessage(transforms=transforms))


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
            if self._answers and image.header == self._answers[0].header:
                (answers, objects), self._answers = self._answers, None
                pairs = zip(objects, answers.objects, strict=True)
                captioned = [(tracked, _caption(one), bool(one.label)) for tracked, one in pairs]
                picture = annotate(decode_colour(image), captioned)
                self._publisher.publish(messages.to_image(picture, answers.header))


def _caption(one: RecognizedObject) -> str:
    return caption(one.label, one.category, one.confidence)


def _frame_word(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "_", text)


def _to_transforms(header: Header, placed: Placed, prefix: str) -> list[TransformStamped]:
    transforms: dict[str, TransformStamped] = {}
    for one, solid in placed:
        if not one.label:
            continue
        name = prefix + _frame_word(one.label)
        if not one.label.isascii() or not re.search(r"[A-Za-z0-9]", one.label):
            name = f"{prefix}{_frame_word(one.label).strip('_') or 'object'}_{one.object_id}"
        if name in transforms:
            name += f"_{one.track_id}"
        stamped = transforms[name] = TransformStamped(header=header, child_frame_id=name)
        stamped.transform.translation = messages.to_xyz(Vector3, solid.centre)
        stamped.transform.rotation = to_pose(solid.pose).orientation
    return list(transforms.values())


def _detection(kind: type, one: RecognizedObject, header: Header, pose: Any = None) -> Any:
    """An unknown object has no results."""
    detection = kind(header=header, id=str(one.track_id))
    if one.label:
        result = vision.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = one.label, one.confidence
        result.pose.pose = pose or Pose(position=one.position)
        detection.results = [result]
    return detection


def _to_2d(answers: RecognizedObjects) -> Any:
    detections = [_detection(vision.Detection2D, one, answers.header) for one in answers.objects]
    for detection, one in zip(detections, answers.objects, strict=True):
        box, bbox = Box.from_roi(one.roi), detection.bbox
        bbox.center.position.x, bbox.center.position.y = box.centre
        bbox.size_x, bbox.size_y = float(box.width), float(box.height)
    return vision.Detection2DArray(header=answers.header, detections=detections)


def _to_3d(header: Header, placed: Placed) -> Any:
    detections = []
    for one, solid in placed:
        detections.append(_detection(vision.Detection3D, one, header, pose := to_pose(solid.pose)))
        detections[-1].bbox.center = pose
        detections[-1].bbox.size = messages.to_xyz(Vector3, solid.size)
    return vision.Detection3DArray(header=header, detections=detections)
