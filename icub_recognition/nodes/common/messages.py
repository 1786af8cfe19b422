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
from icub_recognition.views import (
    MAX_VIEW_SIDE,
    Box,
    Footprint,
    FoundAs,
    PackedView,
    TrackedObject,
    View,
)

MAX_OBJECTS_IN_MESSAGE = 100
_MOST_CORNERS = 1000


def to_time(stamp: int) -> Time:
    return Time(sec=stamp // SECOND, nanosec=stamp % SECOND)


def to_header(stamp: int, frame_id: str) -> Header:
    return Header(stamp=to_time(stamp), frame_id=frame_id)


def to_bytes(data: bytes) -> array.array:
    """rclpy takes an array.array as it is, and checks any other sequence element by element."""
    return array.array("B", data)


def to_floats(values: np.ndarray) -> array.array:
    return array.array("f", values.astype(np.float32).tobytes())


def from_points(values: Any) -> np.ndarray | None:
    """Returns (n, 3), or None unless the numbers are a few finite points."""
    is_usable = 0 < len(values) <= 3 * _MOST_CORNERS and len(values) % 3 == 0
    return np.reshape(values, (-1, 3)).astype(float) if is_usable and is_finite(values) else None


def is_finite(values: Any) -> bool:
    """False for NaN and infinity, and for numbers that would overflow later."""
    return bool((np.abs(values) < 1e6).all())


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
    if tracked.footprint:
        outline, message.height, message.is_cut_off = tracked.footprint
        message.footprint = to_floats(outline)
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
        if len(message.objects) > MAX_OBJECTS_IN_MESSAGE:
            raise InputError(f"It may have {MAX_OBJECTS_IN_MESSAGE} objects at most.")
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
        view = View.cut(image, mask, box if box.area else Box.around(image))
    place: tuple = from_xyz(message.position), np.abs(from_xyz(message.size))
    place = place if message.has_position and is_finite(place) else ()
    tracked = TrackedObject(message.track_id, Box.from_roi(message.roi), view, *place)
    if message.found_id and 0 <= message.found_confidence <= 1:
        tracked = replace(tracked, found_as=FoundAs(message.found_id, message.found_confidence))
    if (outline := from_points(message.footprint)) is not None and 0 <= message.height < 1e6:
        tracked = replace(tracked, footprint=Footprint(outline, message.height, message.is_cut_off))
    return replace(tracked, is_incidental=message.is_incidental)


def to_packed(view: PackedView, view_id: int = 0) -> msg.PackedView:
    jpeg, mask_png = to_bytes(view.jpeg), to_bytes(view.mask_png)
    return msg.PackedView(id=view_id, jpeg=jpeg, mask_png=mask_png, box=to_roi(view.box))


def from_packed(message: msg.PackedView) -> PackedView:
    return PackedView(bytes(message.jpeg), bytes(message.mask_png), Box.from_roi(message.box))


def to_known(known: KnownObject, first_view: int = 0) -> msg.KnownObject:
    return msg.KnownObject(
        object_id=known.id,
        label=known.label,
        category=known.category,
        views=known.views,
        first_view=first_view,
    )


def from_known(message: msg.KnownObject) -> KnownObject:
    return KnownObject(message.object_id, message.label, message.category, message.views)


def to_change(change: Change) -> msg.Change:
    return msg.Change(**change._asdict() | {"time": Time(sec=change.time)})


def from_change(message: msg.Change) -> Change:
    return Change(message.id, message.kind, message.description, message.time.sec, message.undone)
