"""The robot's TF tree over the last seconds, for the live nodes and for bags alike."""

import math
import threading
from bisect import bisect_left, insort
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np
import scipy

from icub_recognition.camera.frame import SECOND, from_time
from icub_recognition.errors import Error

MAX_FRAMES, _MAX_SAMPLES = 1000, 1000  # in the tree, and for each of its frames
_KEPT = 10 * SECOND
_JUMP_BACK = 2 * SECOND  # as when a bag loops; a smaller step is a message out of order
_Sample = tuple[int, tuple[float, ...]]  # the stamp; x, y, z and a quaternion


class TransformError(Error):
    def __init__(self, message: str, is_early: bool = False) -> None:
        super().__init__(message)
        self.is_early = is_early  # a transform that is still on its way would answer it


@dataclass
class _Edge:
    parent: str
    is_static: bool
    samples: list[_Sample] = field(default_factory=list)


class Transforms:
    """It is safe to use from several threads."""

    def __init__(self) -> None:
        self._edges: dict[str, _Edge] = {}  # by child frame
        self._lock = threading.Lock()

    def add(self, message: Any, is_static: bool) -> None:
        """Takes a TFMessage from rclpy or a bag. Transforms that are no poses are left out."""
        for one in message.transforms:
            t, q = one.transform.translation, one.transform.rotation
            values = t.x, t.y, t.z, q.x, q.y, q.z, q.w
            if math.isfinite(sum(values)) and 0.5 < math.hypot(*values[3:]) < 2:
                parent, child = one.header.frame_id.lstrip("/"), one.child_frame_id.lstrip("/")
                with self._lock:
                    self._insert(parent, child, is_static, (from_time(one.header.stamp), values))

    def lookup(self, target: str, source: str, stamp: int | None = None) -> np.ndarray:
        """Returns the 4×4 pose of `source` in `target`, at the stamp or as it was last known."""
        with self._lock:
            up, down = self._ancestors(source.lstrip("/")), self._ancestors(target.lstrip("/"))
            if (common := next((frame for frame in up if frame in down), None)) is None:
                raise TransformError(f"TF does not connect {source!r} to {target!r}.")
            poses = [np.eye(4), np.eye(4)]
            for side, frames in enumerate((up, down)):
                for child in frames[: frames.index(common)]:
                    poses[side] = self._pose_in_parent(child, stamp) @ poses[side]
        return np.linalg.inv(poses[1]) @ poses[0]

    def _insert(self, parent: str, child: str, is_static: bool, sample: _Sample) -> None:
        edge = self._edges.get(child)
        if edge is None and len(self._edges) >= MAX_FRAMES:
            return
        if (
            edge is None
            or is_static
            or (edge.parent, edge.is_static) != (parent, is_static)
            or sample[0] < edge.samples[-1][0] - _JUMP_BACK
        ):
            edge = self._edges[child] = _Edge(parent, is_static)
        insort(edge.samples, sample, key=itemgetter(0))
        while len(edge.samples) > _MAX_SAMPLES or (
            len(edge.samples) > 2 and edge.samples[1][0] < sample[0] - _KEPT
        ):
            del edge.samples[0]

    def _ancestors(self, frame: str) -> list[str]:
        frames = [frame]
        while (edge := self._edges.get(frames[-1])) and edge.parent not in frames:
            frames.append(edge.parent)
        return frames

    def _pose_in_parent(self, child: str, stamp: int | None) -> np.ndarray:
        edge = self._edges[child]
        if edge.is_static or stamp is None:
            return _to_matrix(edge.samples[-1][1])
        index = bisect_left(edge.samples, stamp, key=itemgetter(0))
        if index < len(edge.samples) and edge.samples[index][0] == stamp:
            return _to_matrix(edge.samples[index][1])
        if not 0 < index < len(edge.samples):
            message = f"TF has no pose of {child!r} in {edge.parent!r} at the image's time."
            raise TransformError(message, is_early=index > 0)
        (start, before), (end, after) = edge.samples[index - 1 : index + 1]
        return _between(before, after, (stamp - start) / (end - start))


def _between(before: tuple[float, ...], after: tuple[float, ...], share: float) -> np.ndarray:
    first, last = _rotations().from_quat(before[3:]), _rotations().from_quat(after[3:])
    position = np.add(before[:3], share * np.subtract(after[:3], before[:3]))
    return _to_matrix((*position, *(first * (first.inv() * last) ** share).as_quat()))


def _to_matrix(values: tuple[float, ...]) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = _rotations().from_quat(values[3:]).as_matrix(), values[:3]
    return pose


def quaternion_of(pose: np.ndarray) -> list[float]:
    """Returns x, y, z and w."""
    return _rotations().from_matrix(pose[:3, :3]).as_quat(canonical=True).tolist()


def _rotations() -> Any:
    """SciPy loads `spatial` at its first use, which saves each node 0.4 s at its start."""
    return scipy.spatial.transform.Rotation


def moved(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Carries points, as (..., 3), from a frame into the one in which it has this pose."""
    return points @ pose[:3, :3].T + pose[:3, 3]
