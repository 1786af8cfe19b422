"""Depth from two eyes: calibrated, uncalibrated, moving or swapped."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.camera.calibration import Calibration, Size, ray_grid, size_of
from icub_recognition.camera.frame import Frame
from icub_recognition.tracking.depth.alignment import Alignment, align
from icub_recognition.tracking.depth.depth_map import DepthMap, calibration_of
from icub_recognition.tracking.depth.matching import AlignedPair
from icub_recognition.views import Box, resize

# Without a calibration, distances are estimated as for an iCub in a room. They are never published.
_TYPICAL_BASELINE = 0.068
_TYPICAL_BACKGROUND = 4.0
_LEAST_METRIC_DISPARITY = 8  # at the fine resolution; below it, an error of 0.4 pixels is over 5%
_MARGIN = 6  # disparities searched beyond the background
Rig = tuple[Calibration, Calibration]


class _Scale(NamedTuple):
    """How disparity, left x minus right x, turns into distance."""

    gain: float  # the focal length in pixels times the baseline in metres
    at_infinity: float
    farthest: float  # the disparity of the background
    sign: int  # -1 for swapped eyes
    is_metric: bool


class Stereo:
    def __init__(self) -> None:
        self._swap_votes = 0

    def estimate(self, frame: Frame, image: np.ndarray, min_range: float) -> DepthMap | None:
        """`image` is the left eye at the fine resolution."""
        assert frame.right is not None
        size = size_of(image)
        lens, rig = calibration_of(frame).resized(size), _rig(frame, size)
        left = _grey(image)
        right = _with_exposure_of(left, _grey(resize(frame.right, size)))
        if rig:
            left, right = _rectify(left, rig[0]), _rectify(right, rig[1])
        alignment = align(left, right)
        if alignment is None:
            return None
        scale = (rig and _calibrated_scale(alignment, rig)) or self._typical_scale(alignment, lens)
        start = scale.farthest - scale.sign * _MARGIN
        reach = scale.gain / max(min_range, 0.1) + _MARGIN
        pair = AlignedPair(left, right, alignment, start, scale.sign, reach)
        gain, bias = np.float32(scale.gain), np.float32(scale.sign * (start - scale.at_infinity))

        def metres(disparity: np.ndarray) -> np.ndarray:
            z = (gain / np.maximum(disparity + bias, gain / np.float32(50))) * (disparity >= 0)
            return _unrectify(z, rig[0].resized(size_of(z))) if rig else z

        def fine(box: Box, near: float) -> np.ndarray:
            window = _rectified_box(box, rig[0]) if rig else box
            return metres(pair.fine(window, float(gain / near - bias)))

        def in_right_eye(pixel: np.ndarray, distance: float) -> np.ndarray:
            if rig:
                ray = rig[0].projection[:, :3] @ rig[0].rotation @ rig[0].rays(pixel)
                pixel, distance = ray[:2] / ray[2], distance * ray[2]
            x = pixel[0] - scale.at_infinity - scale.sign * scale.gain / distance
            found = np.array([x, pixel[1] + alignment.row_offset(x, pixel[1], left.shape)])
            return _raw_pixel(found, rig[1]) if rig else found

        metric_up_to = scale.gain / _LEAST_METRIC_DISPARITY if scale.is_metric else 0
        notes = tuple(_notes(scale, rig))
        return DepthMap(metres(pair.coarse()), fine, lens, metric_up_to, in_right_eye, False, notes)

    def _typical_scale(self, alignment: Alignment, lens: Calibration) -> _Scale:
        sign, gain = self._guess_sign(alignment, lens.size), lens.k[0] * _TYPICAL_BASELINE
        farthest = sign * float(np.percentile(sign * alignment.disparities, 5))
        return _Scale(gain, farthest - sign * gain / _TYPICAL_BACKGROUND, farthest, sign, False)

    def _guess_sign(self, alignment: Alignment, size: Size) -> int:
        """Returns -1 if the eyes seem to be swapped, by a vote over the last frames.

        Swapped eyes make all disparities negative, and most negative for a near object in the
        middle. Verging eyes also make them negative, but least negative in the middle.
        """
        central = (np.abs(alignment.points / size - 0.5) < 0.25).all(axis=1)
        if central.any() and not central.all():
            middle, rim = alignment.disparities[central], alignment.disparities[~central]
            swapped = np.percentile(alignment.disparities, 90) < 2 and middle.mean() < rim.mean()
            self._swap_votes = int(np.clip(self._swap_votes + (1 if swapped else -1), -15, 15))
        return -1 if self._swap_votes > 0 else 1


def _rig(frame: Frame, size: Size) -> Rig | None:
    left, right = frame.calibration, frame.right_calibration
    if left is None or right is None or left.offset == right.offset:
        return None
    return left.resized(size), right.resized(size)


def _calibrated_scale(alignment: Alignment, rig: Rig) -> _Scale | None:
    """Returns None if the images contradict the calibration."""
    left, right = rig
    at_infinity = left.p[2] - right.p[2]
    low, high = np.percentile(alignment.disparities - at_infinity, [10, 90])
    if alignment.misalignment > 0.8 or (low < -1 and high > 1):
        return None
    gain = left.p[0] * abs(right.offset - left.offset)
    return _Scale(gain, at_infinity, at_infinity, 1 if low + high >= 0 else -1, True)


def _notes(scale: _Scale, rig: Rig | None) -> Iterator[str]:
    if not scale.is_metric:
        cause = "The calibration does not fit the images" if rig else "The eyes have no baseline"
        yield f"{cause}, so there are no positions."
    if scale.sign < 0:
        yield "The eyes are swapped, which is corrected."
    elif rig and scale.is_metric and rig[1].offset < rig[0].offset:
        yield "The calibration's baseline has the wrong sign, which is corrected."


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def _with_exposure_of(model: np.ndarray, image: np.ndarray) -> np.ndarray:
    (mean, spread), (own_mean, own_spread) = cv2.meanStdDev(model), cv2.meanStdDev(image)
    gain = spread.item() / max(own_spread.item(), 1)
    return cv2.addWeighted(image, gain, image, 0, mean.item() - gain * own_mean.item())


_rectifying_maps = lru_cache(maxsize=4)(Calibration.rectifying_maps)


def _rectify(image: np.ndarray, lens: Calibration) -> np.ndarray:
    x, y = _rectifying_maps(lens)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _raw_pixel(rectified: np.ndarray, lens: Calibration) -> np.ndarray:
    column, row = np.clip(np.round(rectified), 0, np.array(lens.size) - 1).astype(int)
    return np.array([axis[row, column] for axis in _rectifying_maps(lens)])


@lru_cache(maxsize=4)
def _unrectifying_maps(lens: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """Returns each raw pixel's place in the rectified image, and the factor between their depths."""
    turned = (ray_grid(lens) @ (lens.projection[:, :3] @ lens.rotation).T).astype(np.float32)
    return turned[..., :2] / turned[..., 2:], 1 / turned[..., 2]


def _unrectify(z: np.ndarray, lens: Calibration) -> np.ndarray:
    pixels, scale = _unrectifying_maps(lens)
    return cv2.remap(z, pixels, None, cv2.INTER_NEAREST) * scale


def _rectified_box(box: Box, lens: Calibration) -> Box:
    pixels = _unrectifying_maps(lens)[0][box.slices].reshape(-1, 2)
    return Box(*cv2.boundingRect(pixels)).intersection(Box(0, 0, *lens.size))
