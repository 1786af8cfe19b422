"""One object in a frame, as a segmenter returns it."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.views import Box, FoundAs


@dataclass(frozen=True, eq=False)
class Segment:
    """One object, at the resolution of `Observation.image`."""

    box: Box
    mask: np.ndarray | None = None  # (height, width) uint8 over the whole image, 255 on the object
    # (n, 3) visible points, in metres in the optical frame; empty if its depth is not known
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.float32))
    depth: DepthMap | None = None  # that the points come from
    follower_id: int = 0  # the same in all frames through which one follower has carried it
    found_as: FoundAs | None = None
    is_incidental: bool = False  # see `TrackedObject`

    @classmethod
    def of(cls, mask: np.ndarray, z: np.ndarray, depth: DepthMap) -> "Segment":
        """`z` is the part of the fine depth that belongs to the object, and 0 elsewhere."""
        box = Box(*cv2.boundingRect(mask))
        z = z[box.slices]
        seen = (mask[box.slices] > 0) & (z > 0)
        return cls(box, mask, depth.rays[box.slices][seen] * z[seen, None], depth)

    @classmethod
    def of_mask(cls, mask: np.ndarray) -> "Segment":
        return cls(Box(*cv2.boundingRect(mask)), mask)

    @cached_property
    def centroid(self) -> np.ndarray:
        return self.points.mean(axis=0, dtype=float)

    @cached_property
    def inliers(self) -> np.ndarray:
        """A depth camera's outliers lie along the viewing rays, so their depth identifies them."""
        if not len(self.points):
            return self.points
        near, far = np.percentile(self.points[:, 2], [0.2, 99.8])
        return self.points[np.abs(self.points[:, 2] - (near + far) / 2) <= 0.6 * (far - near)]

    @cached_property
    def size(self) -> np.ndarray:
        """The extent of the inliers along x, y and z."""
        if not len(self.points):
            return np.zeros(3)
        return np.ptp(np.ascontiguousarray(self.inliers.T), axis=1)
