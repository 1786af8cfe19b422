"""Objects and their supporting surface as RViz markers."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from icub_recognition.camera.drawing import NAMED, UNKNOWN
from icub_recognition.camera.transforms import moved
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.geometry import to_pose
from icub_recognition.world.model import Location, Scan

_REMEMBERED = (150, 160, 180)
_LIFETIME = 2  # seconds, so that a camera that stops leaves nothing behind


def seen_markers(
    header: Header, scan: Scan, captioned: Sequence[tuple[Location, str]], is_alone: bool
) -> MarkerArray:
    """With several cameras, each one has namespaces of its own, and its markers expire."""
    prefix = "" if is_alone else f"{scan.camera}/"
    markers = [Marker(header=header, action=Marker.DELETEALL)] if is_alone else []
    for index, (location, text) in enumerate(captioned):
        markers += _box_and_name(
            header, prefix, index, location, text, NAMED if location.object_id else UNKNOWN
        )
    if scan.surface and len(outline := scan.surface.outline):
        outline = outline if scan.pose is None else moved(scan.pose, outline)
        points = [messages.to_xyz(Point, corner) for corner in (*outline, outline[0])]
        markers.append(
            Marker(header=header, ns=f"{prefix}surface", type=Marker.LINE_STRIP, points=points,
                   scale=Vector3(x=0.004), color=_colour(_REMEMBERED, 1))
        )  # fmt: skip
    for marker in markers:
        marker.lifetime.sec = _LIFETIME
    return MarkerArray(markers=markers)


def remembered_markers(frame_id: str, captioned: Sequence[tuple[Location, str]]) -> MarkerArray:
    header = Header(frame_id=frame_id)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for index, (location, text) in enumerate(captioned):
        markers += _box_and_name(header, "", index, location, text, _REMEMBERED)
    return MarkerArray(markers=markers)


def _box_and_name(
    header: Header, prefix: str, index: int, location: Location, text: str, colour: tuple[int, ...]
) -> list[Marker]:
    if not (solid := location.solid):
        return []
    up = np.array([0, 0, 1] if solid.is_upright else [0, -1, 0])
    above = messages.to_xyz(Point, moved(solid.pose, up * (solid.size / 2 + 0.02)))
    size = messages.to_xyz(Vector3, solid.size.clip(0.005))
    return [
        Marker(header=header, id=index, ns=f"{prefix}boxes", type=Marker.CUBE,
               pose=to_pose(solid.pose), scale=size, color=_colour(colour, 0.35)),
        Marker(header=header, id=index, ns=f"{prefix}names", type=Marker.TEXT_VIEW_FACING,
               pose=Pose(position=above), scale=Vector3(z=0.03), color=_colour(colour, 1), text=text),
    ]  # fmt: skip


def _colour(rgb: tuple[int, ...], alpha: float) -> ColorRGBA:
    red, green, blue = (channel / 255 for channel in rgb)
    return ColorRGBA(r=red, g=green, b=blue, a=float(alpha))
