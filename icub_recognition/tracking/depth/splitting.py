"""Telling apart objects that touch or hide each other on a table."""

from itertools import combinations

import cv2
import numpy as np

from icub_recognition.tracking.depth.planes import Support
from icub_recognition.tracking.masks import depth_steps, disc
from icub_recognition.views import colour_histogram

_CREASE = 0.55  # the squared length of the sum of the two unit slopes: a fold of some 45°
_LEVEL = 0.015  # two tops within this have one height; a share of the distance
_SMALL_PART = 0.08  # a smaller face belongs to its neighbour; a share of the distance
_MIN_FACE = 25  # pixels
_MAX_FACES = 40


class _Face:
    """A smooth or convex piece of surface."""

    def __init__(self, mask: np.ndarray, points: np.ndarray, colours: np.ndarray, support: Support):
        self.mask, self.halo = mask, cv2.dilate(mask, disc(4))
        self.points = points[mask > 0]
        self.top = float(np.percentile(support.heights(self.points), 97))
        self.centre = self.points.mean(axis=0)
        self.span = float(np.linalg.norm(np.ptp(self.points, axis=0)))
        self.colours = colour_histogram(colours, mask)

    def borders(self, other: "_Face") -> bool:
        return cv2.countNonZero(self.halo & other.mask) > 0

    def is_hollow(self) -> bool:
        """Whether its middle is farther than its sides, like the inside of a cup."""
        x, y, z = (self.points - self.centre).T
        bend = np.linalg.lstsq(np.c_[x * x, x, y, np.ones_like(x)], z, rcond=None)[0][0]
        return bool(-bend * np.ptp(x) > 0.4)


def find_seams(standing: np.ndarray, points: np.ndarray, support: Support) -> np.ndarray:
    """Where two objects meet, there is a step in depth or a concave crease."""
    return depth_steps(points[..., 2], standing, support.noise) | _creases(points, standing)


def split_objects(
    standing: np.ndarray,
    seams: np.ndarray,
    points: np.ndarray,
    colours: np.ndarray,
    support: Support,
) -> list[np.ndarray]:
    """Returns one mask for each object."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(standing & ~seams, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    kept = [n for n in 1 + np.argsort(-areas[1:])[:_MAX_FACES] if areas[n] >= _MIN_FACE]
    renumbered = np.zeros(len(areas), np.uint8)
    renumbered[kept] = 1 + np.arange(len(kept))
    numbers = renumbered[numbers]
    masks = [cv2.compare(numbers, n + 1, cv2.CMP_EQ) for n in range(len(kept))]
    faces = [_Face(mask, points, colours, support) for mask in masks]

    owners = np.arange(len(faces) + 1, dtype=np.uint8)
    for (i, one), (j, other) in combinations(enumerate(faces, 1), 2):
        if _are_one(one, other, faces, support.distance):
            owners[owners == owners[j]] = owners[i]
    numbers = owners[numbers]
    for _ in range(4):  # the seams go back to the faces beside them
        numbers |= cv2.dilate(numbers, disc(1)) & standing & cv2.compare(numbers, 0, cv2.CMP_EQ)
    return [cv2.compare(numbers, int(n), cv2.CMP_EQ) for n in np.unique(owners[1:])]


def _are_one(one: _Face, other: _Face, faces: list[_Face], distance: float) -> bool:
    is_level = abs(one.top - other.top) < _LEVEL * distance
    if one.borders(other):
        apart = np.linalg.norm(one.centre - other.centre)
        behind = max(one, other, key=lambda face: face.centre[2])
        if is_level and apart < behind.span and behind.is_hollow():
            return True  # a vessel's inside and its outside
        return bool(max(min(one.span, other.span), float(apart)) < _SMALL_PART * behind.centre[2])
    # They may be the two ends of one object, whose middle a taller object hides.
    return (
        is_level
        and one.colours @ other.colours > 0.3
        and any(
            f.top > max(one.top, other.top) and f.borders(one) and f.borders(other) for f in faces
        )
    )


def _creases(points: np.ndarray, standing: np.ndarray) -> np.ndarray:
    weight = (standing > 0).astype(np.float32)
    total = cv2.GaussianBlur(weight, (5, 5), 1) + 1e-6
    smooth = (cv2.GaussianBlur(points * weight[..., None], (5, 5), 1) / total[..., None]).reshape(
        -1, 3
    )
    flat, width = standing.ravel(), standing.shape[1]
    pixels = np.flatnonzero(flat)
    creases = np.zeros_like(flat)
    for stride in (3, 3 * width, 2 * width + 2, 2 * width - 2):
        sides = np.clip([pixels - stride, pixels + stride], 0, len(flat) - 1)
        slopes = smooth.take(sides, axis=0) - smooth.take(pixels, axis=0)
        slopes /= np.sqrt(np.einsum("sij,sij->si", slopes, slopes) + 1e-12)[..., None]
        bend = slopes[0] + slopes[1]  # points toward the camera in a valley
        folded = (bend[:, 2] < 0) & (np.einsum("ij,ij->i", bend, bend) > _CREASE)
        creases[pixels[folded & flat[sides].all(axis=0)]] = 255
    return creases.reshape(standing.shape)
