"""How the picture has moved since the previous frame. All coordinates are fine pixels."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from icub_recognition.camera.frame import time_jumped

_NOTICEABLE = 0.1  # a change of colour, as a share of the picture's brightness
_FEW_PIXELS = 4  # at half the fine resolution; a pen has more


@dataclass(frozen=True, eq=False)
class Motion:
    flow: np.ndarray | None = None  # (height, width, 2) from the earlier picture; None if still
    is_break: bool = False  # nothing carries over: the first frame, a jump in time, another size

    def carry(self, points: np.ndarray) -> np.ndarray:
        """Returns where (..., n, 2) float32 points of the earlier picture are now."""
        return points if self.flow is None else points + sample(self.flow, points)

    @cached_property
    def camera(self) -> np.ndarray:
        """The homography that most of the picture follows."""
        if self.flow is None:
            return np.eye(3)
        points = pixel_grid(self.flow.shape[:2])[4::16, 4::16].reshape(-1, 2)
        homography = None
        if len(points) >= 40:
            homography, _ = cv2.findHomography(points, self.carry(points), cv2.LMEDS)
        return np.eye(3) if homography is None else homography


class MotionEstimator:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._stamp: int | None = None
        self._small = self._grey = np.empty(0)

    def update(self, stamp: int, image: np.ndarray, is_detailed: bool) -> Motion:
        """While frames are still, they are compared with the first of them, so a creep adds up.

        Detailed flow takes four times as long, and also follows small objects.
        """
        small, previous = thumbnail(image), self._grey
        is_break = time_jumped(self._stamp, stamp) or small.shape != self._small.shape
        self._stamp = stamp
        if not is_break and cv2.countNonZero(differences(small, self._small)) < _FEW_PIXELS:
            return Motion()
        self._small, self._grey = small, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        if is_break or min(image.shape[:2]) < 32:  # the flow needs a few patches each way
            return Motion(is_break=True)
        self._flow.setFinestScale(1 if is_detailed else 2)
        return Motion(self._flow.calc(previous, self._grey, None))


class Travel:
    """Adds up the motion since one frame."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._start = self._places = pixel_grid(shape)

    def add(self, motion: Motion) -> None:
        self._places = motion.carry(self._places)

    def total(self) -> Motion:
        return Motion(None if self._places is self._start else self._places - self._start)


def thumbnail(image: np.ndarray) -> np.ndarray:
    """Halves the picture and smooths away the sensor's noise."""
    return cv2.blur(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), (2, 2))


def differences(now: np.ndarray, before: np.ndarray, slack: int = 0) -> np.ndarray:
    """Marks where two thumbnails differ, apart from exposure and a shift of `slack` pixels."""
    brightness, earlier_brightness = (max(np.mean(cv2.mean(one)[:3]), 1) for one in (now, before))
    before = cv2.convertScaleAbs(before, alpha=brightness / earlier_brightness)
    square = np.ones((2 * slack + 1,) * 2, np.uint8)
    excess = cv2.subtract(now, cv2.dilate(before, square)) | cv2.subtract(
        cv2.erode(before, square), now
    )
    return ~cv2.inRange(excess, (0, 0, 0), (max(_NOTICEABLE * brightness, 5),) * 3)


def sample(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    places = points if points.ndim == 3 else points[None]
    values = cv2.remap(field, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(points.shape)


@cache
def pixel_grid(shape: tuple[int, ...]) -> np.ndarray:
    """Returns each pixel's own (x, y)."""
    return np.stack(list(np.indices(shape, np.float32)[::-1]), axis=2)
