"""What a segmenter is given, and what it returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.views import Box


@dataclass(frozen=True, eq=False)
class Segment:
    """One object, at the resolution of `Observation.image`."""

    box: Box
    mask: np.ndarray | None = None  # (height, width) uint8 over the whole image, 255 on the object
    # (n, 3) visible points, in metres in the optical frame; empty if its depth is not known
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.float32))

    @classmethod
    def of(cls, mask: np.ndarray, z: np.ndarray, rays: np.ndarray) -> "Segment":
        """Builds a segment from its mask, a depth image and the viewing ray of each pixel."""
        box = Box(*cv2.boundingRect(mask))
        z = z[box.slices]
        seen = (mask[box.slices] > 0) & (z > 0)
        return cls(box, mask, rays[box.slices][seen] * z[seen, None])

    @cached_property
    def centroid(self) -> np.ndarray:
        return self.points.mean(axis=0, dtype=float)

    @cached_property
    def size(self) -> np.ndarray:
        """The extent of the points along x, y and z, without outliers."""
        if not len(self.points):
            return np.zeros(3)
        # A depth camera's outliers lie along the viewing rays, so their depth identifies them.
        near, far = np.percentile(self.points[:, 2], [0.2, 99.8])
        slack = 0.1 * (far - near)
        kept = np.abs(self.points[:, 2] - (near + far) / 2) <= (far - near) / 2 + slack
        return np.ptp(np.ascontiguousarray(self.points[kept].T), axis=1)


@dataclass(frozen=True, eq=False)
class Observation:
    """One frame, prepared for a segmenter."""

    frame: Frame
    image: np.ndarray  # (height, width, 3) RGB uint8, scaled so that its longer side is 320
    depth: DepthMap | None  # None only if the segmenter does not need depth
    settings: TrackerSettings
    ignore_mask: np.ndarray | None  # uint8 of any size, 255 on the robot's own body
    notes: list[str]  # append a sentence here to tell the user why something is missing

    def usable_depth(self, default_range: float) -> np.ndarray:
        """Returns the mask of the pixels of `depth.coarse` that are in range and not ignored."""
        assert self.depth
        near = max(self.settings.min_range, 1e-3)
        far = self.settings.max_range or default_range
        usable = cv2.inRange(self.depth.coarse, near, far)
        if self.depth.from_depth_camera and not usable.any():
            self.notes.append(
                f"The depth image has nothing between {near:g} and {far:g} m. If something is "
                "there, check min_range, max_range and depth_scale."
            )
        if self.ignore_mask is not None:
            ignored = cv2.resize(self.ignore_mask, usable.shape[::-1], interpolation=cv2.INTER_AREA)
            usable[ignored > 64] = 0
        return usable


class Segmenter(Protocol):
    """Gets the frames of one camera in order, so it may keep state between them."""

    needs_depth: bool

    def segment(self, observation: Observation) -> list[Segment]:
        """Returns the objects in the frame, the most prominent first.

        It raises nothing for a frame that it cannot use: it adds a note and returns no objects.
        """
