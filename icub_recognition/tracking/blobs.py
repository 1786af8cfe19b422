"""What a scene finds, and the mask operations that the scenes share."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import cv2
import numpy as np

from icub_recognition.views import Box


@dataclass(frozen=True, eq=False)
class Blob:
    """At the fine resolution of the depth map."""

    box: Box
    mask: np.ndarray | None = None  # uint8 over the whole view, 255 on the object
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.float32))

    @classmethod
    def of(cls, mask: np.ndarray, z: np.ndarray, rays: np.ndarray) -> "Blob":
        box = Box(*cv2.boundingRect(mask))
        z = z[box.slices]
        seen = (mask[box.slices] > 0) & (z > 0)
        return cls(box, mask, rays[box.slices][seen] * z[seen, None])

    @cached_property
    def centroid(self) -> np.ndarray:
        return self.points.mean(axis=0, dtype=float)

    @cached_property
    def size(self) -> np.ndarray:
        """The extent of the points, less the few strays that every depth camera makes."""
        if not len(self.points):
            return np.zeros(3)
        # Strays lie along the viewing rays, so their depth gives them away.
        near, far = np.percentile(self.points[:, 2], [0.2, 99.8])
        slack = 0.1 * (far - near)
        kept = np.abs(self.points[:, 2] - (near + far) / 2) <= (far - near) / 2 + slack
        return np.ptp(np.ascontiguousarray(self.points[kept].T), axis=1)


@cache
def disc(radius: int) -> np.ndarray:
    side = 2 * radius + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def largest_part(mask: np.ndarray) -> np.ndarray:
    """With its holes filled; empty for an empty mask."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    part = np.zeros_like(mask)
    if outlines:
        cv2.drawContours(part, [max(outlines, key=cv2.contourArea)], 0, 255, cv2.FILLED)
    return part


def part_under(mask: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """The connected part of `mask` that covers most of `seed`."""
    _, parts = cv2.connectedComponents(mask, connectivity=4)
    votes = np.bincount(parts[(seed & mask) > 0], minlength=1)
    return cv2.compare(parts, int(votes.argmax()) or -1, cv2.CMP_EQ)


def depth_steps(z: np.ndarray, within: np.ndarray, noise: float = 0) -> np.ndarray:
    """The far side of each jump in depth between neighbouring pixels of `within`."""
    nearest = cv2.erode(np.where(within, z, np.float32(1e3)), disc(1))
    return cv2.compare(z - nearest, 0.02 * z + noise, cv2.CMP_GT)
