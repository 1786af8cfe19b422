"""Converts between this package's types and ROS messages."""

import array
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from std_msgs.msg import Header

from icub_recognition import msg
from icub_recognition.camera.calibration import Calibration
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import InputError
from icub_recognition.memory.history import Change
from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition import Answer
from icub_recognition.views import MAX_VIEW_SIDE, Box, FoundAs, PackedView, TrackedObject, View


def to_time(stamp: int) -> Time:
    return Time(sec=stamp // SECOND, nanosec=stamp % SECOND)


def to_header(stamp: int, frame_id: str) -> Header:
    return Header(stamp=to_time(stamp), frame_id=frame_id)


def to_bytes(data: bytes) -> array.array:
    """rclpy takes an array.array as it is, and checks any other sequence element by element."""
    return array.array("B", data)


def to_image(pixels: np.ndarray, header: Header) -> Image:
    encoding = "32FC1" if pixels.dtype == np.float32 else "rgb8" if pixels.ndim == 3 else "mono8"
    height, width = pixels.shape[:2]
    image = Image(header=header, height=height, width=width, encoding=encoding)
    image.step, image.data = pixels.nbytes // height, to_bytes(pixels.tobytes())
    return image


def to_camera_info(lens: Calibration, header: Header) -> CameraInfo:
    width, height = lens.size
    return CameraInfo(
        header=header, width=width, height=height, distortion_model=lens.model,
        k=lens.k, d=lens.d, r=lens.r, p=lens.p,
    )  # fmt: skip


def to_roi(box: Box) -> RegionOfInterest:
    return RegionOfInterest(x_offset=box.x, y_offset=box.y, width=box.width, height=box.height)


def to_xyz(kind: type, values: Any) -> Any:
    return kind(**dict(zip("xyz", map(float, values), strict=False)))


def from_xyz(vector: Any) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def placement(tracked: TrackedObject) -> dict[str, object]:
    """The fields that TrackedObject and RecognizedObject share."""
    fields = {"track_id": tracked.track_id, "roi": to_roi(tracked.box)}
    if tracked.position is None:
        return fields
    position, size = to_xyz(Point, tracked.position), to_xyz(Vector3, tracked.size)
    return fields | {"has_position": True, "position": position, "size": size}


def to_tracked(tracked: TrackedObject, header: Header) -> msg.TrackedObject:
    view = msg.View(crop=to_image(tracked.view.image, header), box=to_roi(tracked.view.box))
    if tracked.view.mask is not None:
        view.mask = to_image(tracked.view.mask, header)
    message = msg.TrackedObject(
        view=view, is_incidental=tracked.is_incidental, **placement(tracked)
    )
    if tracked.found_as:
        message.found_id, message.found_confidence = tracked.found_as
    return message


def to_recognized(answer: Answer, **place: object) -> msg.RecognizedObject:
    return msg.RecognizedObject(
        object_id=answer.object_id or 0,
        label=answer.label or "",
        category=answer.category or "",
        confidence=answer.confidence,
        nearest_view=answer.nearest_view or 0,
        candidates=[msg.Candidate(label=label, score=score) for label, score in answer.candidates],
        **place,
    )


def read_objects(
    message: msg.TrackedObjects, warn: Callable[[str], None]
) -> list[TrackedObject] | None:
    """Returns None if the message cannot be used. Any other detector may have sent it."""
    try:
        return list(map(_from_tracked, message.objects))
    except InputError as error:
        warn(f"A tracked_objects message was dropped. {error}")
        return None


def _from_tracked(message: msg.TrackedObject) -> TrackedObject:
    image, mask = decode_colour(message.view.crop), None
    if message.view.mask.width:
        mask = cv2.compare(decode_colour(message.view.mask)[..., 0], 0, cv2.CMP_GT)
        if mask.shape != image.shape[:2]:
            raise InputError("The mask of a tracked object is not the size of its crop.")
    box = Box.from_roi(message.view.box).inside(image)
    view = View(image, mask, box) if box.area else View.of(image, mask)
    if max(view.image.shape) > MAX_VIEW_SIDE:
        view = View.cut(image, mask, box)
    place = (from_xyz(message.position), from_xyz(message.size)) if message.has_position else ()
    tracked = TrackedObject(message.track_id, Box.from_roi(message.roi), view, *place)
    found_as = FoundAs(message.found_id, message.found_confidence) if message.found_id else None
    return replace(tracked, found_as=found_as, is_incidental=message.is_incidental)


def to_packed(view: PackedView, view_id: int = 0) -> msg.PackedView:
    jpeg, mask_png = to_bytes(view.jpeg), to_bytes(view.mask_png)
    return msg.PackedView(id=view_id, jpeg=jpeg, mask_png=mask_png, box=to_roi(view.box))


def from_packed(message: msg.PackedView) -> PackedView:
    return PackedView(bytes(message.jpeg), bytes(message.mask_png), Box.from_roi(message.box))


def to_known(known: KnownObject) -> msg.KnownObject:
    return msg.KnownObject(
        object_id=known.id, label=known.label, category=known.category, views=known.views
    )


def from_known(message: msg.KnownObject) -> KnownObject:
    return KnownObject(message.object_id, message.label, message.category, message.views)


def to_change(change: Change) -> msg.Change:
    return msg.Change(**change._asdict() | {"time": Time(sec=change.time)})


def from_change(message: msg.Change) -> Change:
    return Change(message.id, message.kind, message.description, message.time.sec, message.undone)
