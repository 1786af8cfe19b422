"""From the rough outline of a held object to its true one. Each function returns a mask."""

import cv2
import numpy as np

from icub_recognition.tracking.masks import depth_steps, disc, part_under

SIDE_DEPTH = 0.1  # metres that an object's sides may reach past its slab
_BINS = 512
_FINGER = 0.3  # what is narrower than this share of the object's width is cut off


def follow_depth(rough: np.ndarray, z: np.ndarray, near: float, back: float) -> np.ndarray:
    """For a depth camera. Keeps one unbroken surface, which leaves out a hand behind the object."""
    within = cv2.inRange(z, near, back + SIDE_DEPTH)
    surface = part_under(within & ~depth_steps(z, within, noise=0.02), rough)
    if cv2.countNonZero(surface & rough) < 0.7 * cv2.countNonZero(rough):
        surface = within  # the object itself is broken up, like a hollow or a see-through one
    front = surface & cv2.inRange(z, near, back) & cv2.dilate(rough, disc(2))
    # The object's sloping sides end close to it, while an arm continues.
    count, parts = cv2.connectedComponents(surface & ~front, connectivity=4)
    continues = np.bincount(parts[cv2.dilate(rough, disc(10)) == 0], minlength=count) > 0
    return front | (surface * ~continues[parts]) | (rough & cv2.compare(z, 0, cv2.CMP_EQ))


def snap_to_colours(
    image: np.ndarray, rough: np.ndarray, z: np.ndarray, near: float, back: float
) -> np.ndarray:
    """For stereo, whose depth spills over the outline. The object's colours say where it ends."""
    levels = image >> 5
    bins = (levels[..., 0].astype(np.intp) << 6) | (levels[..., 1] << 3) | levels[..., 2]

    def shares(where: np.ndarray) -> np.ndarray:
        counts = np.bincount(bins[where], minlength=_BINS)
        return counts / max(int(counts.sum()), 1) + 1e-3

    inside, outside = shares(cv2.erode(rough, disc(2)) > 0), shares(cv2.dilate(rough, disc(3)) == 0)
    # Evidence that a pixel is the object's: its colour, its depth and the rough outline.
    odds = 2.5 * np.clip(np.log(inside / outside), -2, 2).astype(np.float32)[bins]
    odds += np.where((z > near) & (z < back), 1, -2 * (z > 0)) + np.where(rough, 0.5, -0.5)
    mask = cv2.compare(cv2.GaussianBlur(odds, (0, 0), 2), 0, cv2.CMP_GT)
    mask = (mask & cv2.dilate(rough, disc(5))) | cv2.erode(rough, disc(5))
    thickness = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3).max()
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc(max(int(_FINGER * thickness), 3)))
