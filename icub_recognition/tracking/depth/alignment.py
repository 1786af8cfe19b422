"""Aligns the rows of the two eyes in each frame, since no fixed calibration holds for eyes that move."""

from dataclasses import dataclass

import cv2
import numpy as np

_MIN_MATCHES = 12


@dataclass(frozen=True, eq=False)
class Alignment:
    points: np.ndarray  # corners of the left image that were found in the right one
    disparities: np.ndarray  # left x minus right x
    drift: np.ndarray  # right y minus left y, as a + bu + cv + duv over the image
    misalignment: float  # the median size of that drift, in pixels

    def row_offset(self, x: np.ndarray, y: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        u, v = x / shape[1] - 0.5, y / shape[0] - 0.5
        a, b, c, d = self.drift.tolist()
        return (a + b * u) + v * (c + d * u)


def align(left: np.ndarray, right: np.ndarray) -> Alignment | None:
    """Takes two grey images of one size. Returns None if too few of their corners match."""
    matches = _match_corners(left, right)
    if matches is None:
        return None
    points, found = matches
    rows = found[:, 1] - points[:, 1]
    u, v = found[:, 0] / left.shape[1] - 0.5, points[:, 1] / left.shape[0] - 0.5
    terms = np.c_[np.ones_like(u), u, v, u * v]
    # A weak prior toward a plain shift keeps the fit stable when the corners are close together.
    prior = np.diag([0, 0.005, 0.005, 0.01])
    agrees = np.abs(rows - np.median(rows)) < 5
    for tolerance in (2.0, 1.0, 0.7):
        if agrees.sum() < _MIN_MATCHES:
            return None
        known = terms[agrees]
        drift = np.linalg.solve(known.T @ known + prior, known.T @ rows[agrees])
        agrees = np.abs(terms @ drift - rows) < tolerance
    if agrees.sum() < _MIN_MATCHES:
        return None
    disparities = points[agrees, 0] - found[agrees, 0]
    return Alignment(points[agrees], disparities, drift, float(np.median(np.abs(rows[agrees]))))


def _match_corners(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Matches corners by their descriptors at half size, and refines them by optical flow."""
    (corners, codes), (other_corners, other_codes) = _describe(left), _describe(right)
    if min(len(corners), len(other_corners)) < _MIN_MATCHES:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(codes, other_codes)
    points = corners[[match.queryIdx for match in matches]]
    guesses = other_corners[[match.trainIdx for match in matches]]
    found, followed, _ = cv2.calcOpticalFlowPyrLK(
        left, right, points, guesses.copy(), winSize=(9, 9), maxLevel=0,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.05),
    )  # fmt: skip
    good = (followed.ravel() > 0) & (np.abs(found - guesses).max(axis=1) < 3)
    return (points[good], found[good]) if good.sum() >= _MIN_MATCHES else None


def _describe(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    half = cv2.pyrDown(image)
    # The corners are spaced out. Otherwise a boldly printed object would get them all.
    keypoints = cv2.GFTTDetector.create(200, 0.003, 4).detect(half)
    keypoints, codes = cv2.ORB.create(edgeThreshold=6, patchSize=17).compute(half, keypoints)
    return 2 * np.array([keypoint.pt for keypoint in keypoints], np.float32), codes
