"""A location in words, for the dialogue and the page."""

import numpy as np

from icub_recognition.camera.transforms import moved
from icub_recognition.world.model import Location

_BESIDE = 0.03  # metres to the side that are worth saying


def place_in_words(location: Location, is_in_view: bool, to_base: np.ndarray | None) -> str:
    """`to_base` carries points from the world's frame into the robot's. It may return no words."""
    if not (solid := location.solid):
        return ""
    if location.is_fixed and to_base is not None:
        ahead, left, _ = moved(to_base, solid.centre).tolist()
        return _direction(ahead, left, "ahead", "behind me")
    if location.is_fixed:
        x, y, z = solid.centre.tolist()
        return f"at x {x:.2f}, y {y:.2f}, z {z:.2f} m in {location.frame_id}"
    if not is_in_view:  # the camera may have moved since
        return ""
    if not solid.is_upright:
        return f"{np.linalg.norm(solid.centre):.2f} m from my camera"
    up = solid.pose[:3, 2]
    forward = np.cross(up, [1, 0, 0])
    forward /= max(np.linalg.norm(forward), 1e-9)
    ahead, left = solid.centre @ forward, solid.centre @ np.cross(up, forward)
    return _direction(ahead, left, "ahead of my camera", "behind my camera")


def _direction(ahead: float, left: float, in_front: str, behind: str) -> str:
    side = f" and {abs(left):.2f} m to my {'left' if left > 0 else 'right'}"
    forward = f"{abs(ahead):.2f} m {in_front if ahead >= 0 else behind}"
    return forward + side if abs(left) >= _BESIDE else forward
