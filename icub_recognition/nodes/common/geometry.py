"""Converts poses, the supporting plane and the depth sketch to and from ROS messages."""

from contextlib import suppress

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion
from std_msgs.msg import Header

from icub_recognition import msg
from icub_recognition.camera.calibration import Calibration, size_of
from icub_recognition.camera.encodings import decode_depth
from icub_recognition.camera.surroundings import DepthSketch, Surface
from icub_recognition.camera.transforms import quaternion_of
from icub_recognition.nodes.common import messages

_LARGEST_SKETCH = 320  # pixels a side


def to_pose(pose: np.ndarray) -> Pose:
    orientation = Quaternion(**dict(zip("xyzw", quaternion_of(pose), strict=True)))
    return Pose(position=messages.to_xyz(Point, pose[:3, 3]), orientation=orientation)


def to_support(surface: Surface | None, header: Header) -> msg.SupportPlane:
    if surface is None:
        return msg.SupportPlane(header=header)
    plane, outline = surface.plane.astype(float), messages.to_floats(surface.outline)
    return msg.SupportPlane(header=header, is_found=True, coefficients=plane, outline=outline)


def read_surface(message: msg.SupportPlane) -> Surface | None:
    plane, outline = np.array(message.coefficients), messages.from_points(message.outline)
    if message.is_found and messages.is_finite(plane) and abs(plane[:3] @ plane[:3] - 1) < 0.01:
        plane /= np.linalg.norm(plane[:3])
        return Surface(plane, np.zeros((0, 3)) if outline is None else outline)
    return None


def read_sketch(message: msg.TrackedObjects) -> DepthSketch | None:
    if 0 < max(message.depth.width, message.depth.height) <= _LARGEST_SKETCH:
        with suppress(ValueError):
            depth, lens = (
                decode_depth(message.depth, 0.001),
                Calibration.from_info(message.depth_info),
            )
            return DepthSketch(depth, lens.resized(size_of(depth))) if lens else None
    return None
