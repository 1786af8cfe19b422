"""An object's box in space. For one that stands on a surface, it is gathered over many views."""

from typing import NamedTuple

import numpy as np

from icub_recognition.camera.transforms import moved
from icub_recognition.views import Footprint

_ANGLES = np.radians(np.arange(0, 360, 2))
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_QUARTER = len(_ANGLES) // 4
_MOST_VIEWS = 40
_SAME_VIEWPOINT = np.cos(np.radians(3))
_TOLERANCE = 0.012  # metres


class Solid(NamedTuple):
    pose: np.ndarray  # 4×4, of the box's centre
    size: np.ndarray  # along its own axes
    is_upright: (
        bool  # z is the surface's normal and x the longer side; else it has the camera's axes
    )

    @property
    def centre(self) -> np.ndarray:
        return self.pose[:3, 3]

    def in_frame(self, pose: np.ndarray) -> "Solid":
        return self._replace(pose=pose @ self.pose)

    def is_at(self, other: "Solid") -> bool:
        reach = (np.median(self.size) + np.median(other.size)) / 4
        return bool(np.linalg.norm(self.centre - other.centre) < max(reach, 0.03))

    @classmethod
    def of_visible(cls, position: np.ndarray, size: np.ndarray) -> "Solid":
        pose = np.eye(4)
        pose[:3, 3] = position
        return cls(pose, size, is_upright=False)


class _View(NamedTuple):
    bearing: np.ndarray  # from the object to the camera
    reaches: np.ndarray  # of the outline, in each of _DIRECTIONS
    base: float
    height: float
    is_cut_off: bool


class Gatherer:
    """Joins the footprints of one object that stays where it is."""

    def __init__(self) -> None:
        self._views: list[_View] = []
        self._surface = np.eye(4)  # a frame on the surface, near the object
        self._solid: Solid | None = None

    def add(self, footprint: Footprint, normal: np.ndarray, camera: np.ndarray) -> Solid:
        """`normal` is in the optical frame, and `camera` is that frame's pose. So is the result."""
        outline, up = moved(camera, footprint.outline), camera[:3, :3] @ normal
        if not self._views:
            self._surface = _frame_on(outline.mean(axis=0), up)
        view = self._view_of(outline, footprint, camera)
        nearest = max(self._views, key=lambda one: one.bearing @ view.bearing, default=None)
        if nearest is None:
            self._views = [view]
        elif _has_moved(nearest, view):
            self._surface = _frame_on(outline.mean(axis=0), up)
            self._views = [self._view_of(outline, footprint, camera)]
        elif nearest.bearing @ view.bearing < _SAME_VIEWPOINT:
            self._views = [*self._views[1 - _MOST_VIEWS :], view]
        elif (view.reaches - nearest.reaches).max() > _TOLERANCE / 2:  # more of it is visible now
            self._views = [one for one in self._views if one is not nearest] + [view]
        elif self._solid:
            return self._solid
        self._solid = _box_around(self._views).in_frame(self._surface)
        return self._solid

    def _view_of(self, outline: np.ndarray, footprint: Footprint, camera: np.ndarray) -> _View:
        local = (outline - self._surface[:3, 3]) @ self._surface[:3, :3]
        bearing = camera[:3, 3] - outline.mean(axis=0)
        reaches = (local[:, :2] @ _DIRECTIONS).max(axis=0)
        base = float(local[:, 2].mean())
        return _View(bearing / np.linalg.norm(bearing), reaches, base, *footprint[1:])


def _has_moved(before: _View, now: _View) -> bool:
    """A new side only adds to an outline, and a hand only takes away. A move does both."""
    change = now.reaches - before.reaches
    is_shifted = change.max() > _TOLERANCE and change.min() < -_TOLERANCE
    is_whole = not (before.is_cut_off or now.is_cut_off)
    is_raised = abs(now.base - before.base) > 2 * _TOLERANCE
    return bool(
        is_shifted or is_raised or (is_whole and now.height > before.height + 2 * _TOLERANCE)
    )


def _box_around(views: list[_View]) -> Solid:
    """Takes the rectangle with the shortest perimeter, which is right for half an outline too."""
    views = [view for view in views if not view.is_cut_off] or views
    rank = -1 - len(views) // 8  # so that one bad view among many does not enlarge it
    reaches = np.sort([view.reaches for view in views], axis=0)[rank].reshape(4, _QUARTER)
    height = np.sort([view.height for view in views])[rank]
    turn = int(reaches.sum(axis=0).argmin())
    ahead, left, behind, right = reaches[:, turn]
    x, y = _DIRECTIONS[:, turn], _DIRECTIONS[:, turn + _QUARTER]
    centre, sides = (
        (ahead - behind) / 2 * x + (left - right) / 2 * y,
        (ahead + behind, left + right),
    )
    pose = np.eye(4)
    pose[:2, :2] = np.transpose([x, y] if sides[0] >= sides[1] else [-y, x])
    pose[:3, 3] = *centre, np.median([view.base for view in views]) + height / 2
    return Solid(pose, np.array([max(sides), min(sides), height]), is_upright=True)


def _frame_on(origin: np.ndarray, up: np.ndarray) -> np.ndarray:
    axis = np.eye(3)[int(abs(up[0]) > 0.7)]
    x = axis - (axis @ up) * up
    x /= np.linalg.norm(x)
    return np.vstack([np.transpose([x, np.cross(up, x), up, origin]), [0, 0, 0, 1]])
