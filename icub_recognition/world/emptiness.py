"""Whether a camera sees that the place of a box is empty."""

import numpy as np

from icub_recognition.camera.calibration import ray_grid
from icub_recognition.camera.surroundings import DepthSketch
from icub_recognition.camera.transforms import moved
from icub_recognition.world.solids import Solid

FLAT = 0.025  # metres; depth does not show a lower object
_MARGIN = 0.015  # metres, and a share of the distance
_LEAST_PIXELS = 4
_MOST_OCCUPIED, _MOST_HIDDEN = 0.05, 0.35  # shares of the pixels


class Emptiness:
    def __init__(self, sketch: DepthSketch, camera: np.ndarray) -> None:
        self._to_camera, self._depth = np.linalg.inv(camera), sketch.depth
        self._rays = ray_grid(sketch.lens)
        corners = self._rays[[0, 0, -1, -1], [0, -1, 0, -1], :2]
        self._low, self._high = corners.min(axis=0), corners.max(axis=0)

    def in_picture(self, centres: np.ndarray) -> np.ndarray:
        """Returns the indices of those of the (n, 3) points that the camera is facing."""
        points = moved(self._to_camera, centres)
        sideways, z = points[:, :2], points[:, 2:]
        return np.flatnonzero(
            ((sideways > self._low * z) & (sideways < self._high * z)).all(axis=1)
        )

    def sees_past(self, solid: Solid) -> bool:
        """False if something is in the box or hides it, or if its depth is not known."""
        solid = solid.in_frame(self._to_camera)
        distance, radius = solid.centre[2], np.median(solid.size) / 2
        offsets = np.abs(self._rays[..., :2] - solid.centre[:2] / distance)
        is_on_it = np.maximum(offsets[..., 0], offsets[..., 1]) < radius / distance
        if is_on_it.sum() < _LEAST_PIXELS:
            return False
        z = self._depth[is_on_it]
        local = moved(np.linalg.inv(solid.pose), self._rays[is_on_it] * z[:, None])
        margin = _MARGIN * (1 + distance)
        is_inside = (np.abs(local) < solid.size / 2 + margin).all(axis=1)
        is_surface = np.zeros(len(z), bool)
        if solid.is_upright:
            is_surface = np.abs(local[:, 2] + solid.size[2] / 2) < max(FLAT / 2, margin / 2)
        is_hidden = (z < distance) & ~is_inside & ~is_surface  # unknown depth is 0
        return bool(
            np.mean(is_inside & ~is_surface) < _MOST_OCCUPIED and is_hidden.mean() < _MOST_HIDDEN
        )
