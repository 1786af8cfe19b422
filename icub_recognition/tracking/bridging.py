"""Carrying a held object over the frames in which stereo fails, as it does in glare and motion."""

from collections import deque

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.blobs import Blob
from icub_recognition.views import Box

_LONGEST = SECOND // 2
_SUDDEN = 1.5  # a factor by which an object's area does not change between frames
_SEARCH = 32  # fine pixels
_STILL_THERE = 0.5  # correlation


class Bridge:
    def __init__(self) -> None:
        self._last: tuple[int, np.ndarray, Blob] | None = None  # of the last ordinary frame
        self._boxes: deque[Box] = deque(maxlen=5)

    def check(self, stamp: int, image: np.ndarray, blobs: list[Blob]) -> list[Blob]:
        """The blobs or, if they are suddenly unlike an object that is plainly still there, that."""
        if self._last and not 0 <= stamp - self._last[0] <= _LONGEST:
            self._last = None
        is_ordinary = bool(blobs) and self._is_ordinary(blobs[0].box)
        self._boxes.extend(blob.box for blob in blobs)
        if is_ordinary:
            self._last = stamp, image, blobs[0]
        elif carried := self._carried(image):
            return [carried]
        return blobs

    def _is_ordinary(self, box: Box) -> bool:
        """Whether it is like at least two of the last few, in size and place."""
        alike = sum(
            1 / _SUDDEN < box.area / other.area < _SUDDEN and box.intersection(other).area > 0
            for other in self._boxes
        )
        return alike >= 2

    def _carried(self, image: np.ndarray) -> Blob | None:
        """It has no points, since its depth is not known."""
        if not self._last or self._last[1].shape != image.shape:
            return None
        _, earlier, blob = self._last
        area = blob.box.grown(_SEARCH).inside(image)
        fit = cv2.matchTemplate(image[area.slices], earlier[blob.box.slices], cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(fit)
        if best < _STILL_THERE or blob.mask is None:
            return None
        box, mask = blob.box._replace(x=area.x + x, y=area.y + y), np.zeros_like(blob.mask)
        mask[box.slices] = blob.mask[blob.box.slices]
        return Blob(box, mask)
