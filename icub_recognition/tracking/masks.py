"""Operations on masks that the segmenters share. A mask is uint8, with 255 on the object."""

from functools import cache

import cv2
import numpy as np


@cache
def disc(radius: int) -> np.ndarray:
    side = 2 * radius + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def largest_part(mask: np.ndarray) -> np.ndarray:
    """Returns the largest connected part with its holes filled, or an empty mask."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    part = np.zeros_like(mask)
    if outlines:
        cv2.drawContours(part, [max(outlines, key=cv2.contourArea)], 0, 255, cv2.FILLED)
    return part


def part_under(mask: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """Returns the connected part of `mask` that covers most of `seed`."""
    _, parts = cv2.connectedComponents(mask, connectivity=4)
    votes = np.bincount(parts[(seed & mask) > 0], minlength=1)
    return cv2.compare(parts, int(votes.argmax()) or -1, cv2.CMP_EQ)


def depth_steps(z: np.ndarray, within: np.ndarray, noise: float = 0) -> np.ndarray:
    """Marks the far side of each jump in depth between neighbouring pixels of `within`."""
    nearest = cv2.erode(np.where(within, z, np.float32(1e3)), disc(1))
    return cv2.compare(z - nearest, 0.02 * z + noise, cv2.CMP_GT)


def convex_hull(mask: np.ndarray) -> np.ndarray:
    hull = np.zeros_like(mask)
    if mask.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask)), 255)
    return hull


def overlap(mask: np.ndarray, other: np.ndarray) -> float:
    """Returns the share of the smaller mask that lies in the other."""
    smaller = min(cv2.countNonZero(mask), cv2.countNonZero(other))
    return cv2.countNonZero(mask & other) / max(smaller, 1)


def edge_share(mask: np.ndarray) -> float:
    """Returns the share of the outline of a mask's box that it has on the picture's edge."""
    _, _, width, height = cv2.boundingRect(mask)
    on_edge = np.count_nonzero(mask[[0, -1]]) + np.count_nonzero(mask[:, [0, -1]])
    return on_edge / max(2 * (width + height), 1)
