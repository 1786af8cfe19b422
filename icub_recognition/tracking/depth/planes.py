"""The surface that objects stand on."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.camera.surroundings import Surface
from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.tracking.masks import disc
from icub_recognition.views import without_specks

_HYPOTHESES = 96
_SAMPLES = 1200
_MIN_SHARE = 0.04  # of the view
_BROAD = 0.2  # square metres; the face of an object is smaller
_PILE = 0.2  # metres
_CELL = 0.012  # of the surface's map, as a share of its distance


@dataclass(frozen=True, eq=False)
class Support:
    pose: np.ndarray  # 3 × 4, from the camera to (cell column, cell row, height in metres)
    extent: np.ndarray  # the surface's map, 255 within its outline
    noise: float  # metres
    distance: float
    # Fitted again without the band in which it passes through a wall, for measuring objects.
    exact_plane: np.ndarray

    @property
    def largest_object(self) -> float:
        return 0.6 * max(self.distance, 1)

    def as_surface(self) -> Surface:
        rims, _ = cv2.findContours(self.extent, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        hull = cv2.convexHull(np.vstack(rims)).reshape(-1, 2) if rims else np.zeros((0, 2))
        to_camera = np.linalg.inv(np.vstack([self.pose, [0, 0, 0, 1]]))
        outline, plane = hull @ to_camera[:3, :2].T + to_camera[:3, 3], self.exact_plane
        return Surface(plane, outline - np.outer(outline @ plane[:3] + plane[3], plane[:3]))

    def heights(self, points: np.ndarray) -> np.ndarray:
        return points @ self.pose[2, :3] + self.pose[2, 3]

    def above(self, points: np.ndarray) -> np.ndarray:
        """Returns the mask of the points that are over the surface, by more than its noise."""
        local = cv2.transform(points, self.pose)
        over = cv2.remap(self.extent, local[..., :2].copy(), None, cv2.INTER_NEAREST)
        lowest = 0.007 * self.distance + 3 * self.noise
        seen = cv2.compare(points[..., 2], 0, cv2.CMP_GT)
        return over & seen & cv2.inRange(local[..., 2], lowest, self.largest_object)


class _Plane(NamedTuple):
    coefficients: np.ndarray  # its normal toward the camera, then the camera's height over it
    area: float  # square metres that are visible
    distance: float


def thickness_of(depth: DepthMap) -> float:
    """Returns the depth's noise, as a share of the distance."""
    return 0.008 if depth.from_depth_camera else 0.02


def coarse_points(depth: DepthMap, allowed: np.ndarray) -> np.ndarray:
    return depth.rays[::2, ::2] * (depth.coarse * (allowed > 0))[..., None]


def find_support(points: np.ndarray, depth: DepthMap) -> Support | None:
    """Returns the nearest broad plane, which is the table and not the floor or a wall.

    The camera may be at any roll. `points` are the depth's `coarse_points`.
    """
    thickness, focal = thickness_of(depth), depth.calibration.k[0] / 2
    z = points[..., 2]
    known = np.flatnonzero(z > 0)
    if len(known) < _MIN_SHARE * z.size:
        return None
    random = np.random.default_rng(0)  # the same frame must give the same objects
    sample = points.reshape(-1, 3)[known[random.integers(len(known), size=_SAMPLES)]]
    pixels_per_sample, pixel_area = len(known) / _SAMPLES, focal**-2
    least = _MIN_SHARE * z.size / pixels_per_sample
    planes = []
    for _ in range(3):
        plane = _dominant_plane(sample, thickness, random) if len(sample) >= least else None
        if plane is None or (on_it := _is_on(plane, sample, thickness)).sum() < least:
            break
        members, sample = sample[on_it], sample[~_is_on(plane, sample, 2 * thickness)]
        # A pixel's area on a plane grows with the cube of its distance.
        area = np.sum(members[:, 2] ** 3) / max(plane[3], 0.01) * pixels_per_sample * pixel_area
        planes.append(_Plane(plane, float(area), float(np.median(members[:, 2]))))
    largest = max((plane.area for plane in planes), default=0)
    broad = [plane for plane in planes if plane.area >= min(_BROAD, largest)]
    bare = [plane for plane in broad if not any(_lies_on(plane, other) for other in broad)]
    nearest = min(bare, key=lambda plane: plane.distance, default=None)
    return nearest and _outline(nearest.coefficients, points, thickness)


def _lies_on(plane: _Plane, other: _Plane) -> bool:
    """Whether it is parallel to the other and a little above it, like the tops of books."""
    upper, lower = plane.coefficients, other.coefficients
    return bool(upper[:3] @ lower[:3] > 0.97 and 0 < lower[3] - upper[3] < _PILE)


def _is_on(plane: np.ndarray, points: np.ndarray, thickness: float) -> np.ndarray:
    return np.abs(points @ plane[:3] + plane[3]) < thickness * points[..., 2]


def _dominant_plane(
    points: np.ndarray, thickness: float, random: np.random.Generator
) -> np.ndarray | None:
    """Fits a plane by RANSAC. Returns its coefficients."""
    a, b, c = points[random.integers(len(points), size=(3, _HYPOTHESES))]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(lengths, 1e-9)[:, None]
    heights = -np.einsum("ij,ij->i", normals, a)
    agree = np.abs(normals @ points.T + heights[:, None]) < thickness * points[:, 2]
    inliers = agree[np.argmax(agree.sum(axis=1) * (lengths > 1e-9))]
    for _ in range(2):
        if inliers.sum() < 3:
            return None
        plane = _fitted_plane(points[inliers])
        inliers = _is_on(plane, points, thickness)
    return plane


def _fitted_plane(points: np.ndarray) -> np.ndarray:
    centre, normal = points.mean(axis=0), np.linalg.eigh(np.cov(points.T))[1][:, 0]
    return (np.r_[normal, -normal @ centre] * -np.sign(normal @ centre)).astype(np.float32)


def _outline(plane: np.ndarray, points: np.ndarray, thickness: float) -> Support | None:
    on_it = _is_on(plane, points, thickness)
    # Opening drops the thin band in which the plane passes through a wall.
    opened = cv2.morphologyEx(on_it.astype(np.uint8), cv2.MORPH_OPEN, disc(2))
    surface = without_specks(opened)
    members = np.compress((on_it & (surface > 0)).ravel(), points.reshape(-1, 3), axis=0)
    if len(members) < 3:
        return None
    distance = float(np.median(members[:, 2]))
    axes = np.linalg.svd(plane[None, :3])[2][1:] / (_CELL * distance)
    cells = members @ axes.T
    corner = np.array([column.min() for column in cells.T])
    hull = cv2.convexHull(np.round(cells - corner).astype(np.int32))
    extent = np.zeros(hull.max(axis=(0, 1))[::-1] + 1, np.uint8)
    cv2.fillConvexPoly(extent, hull, 255)
    # It is shrunk, so that a wall at the table's edge is not on the table.
    extent = cv2.erode(extent, disc(2), borderValue=0)
    noise = float(np.std(members @ plane[:3]))
    exact = _fitted_plane(members[:: len(members) // _SAMPLES + 1])
    return Support(np.vstack([np.c_[axes, -corner], plane]), extent, noise, distance, exact)
