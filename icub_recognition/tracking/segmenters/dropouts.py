"""Keeps a held object's mask over the frames in which stereo fails, in glare or fast motion."""

from collections import deque

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.segmenters.interface import Segment
from icub_recognition.views import Box

_LONGEST_DROPOUT = SECOND // 2
_AREA_JUMP = 1.5  # a factor by which an object's area does not change between frames
_SEARCH_RADIUS = 32  # fine pixels
_MIN_CORRELATION = 0.5


class DropoutFiller:
    def __init__(self) -> None:
        self._last: tuple[int, np.ndarray, Segment] | None = None  # of the last plausible frame
        self._boxes: deque[Box] = deque(maxlen=5)

    def fill(self, stamp: int, image: np.ndarray, segments: list[Segment]) -> list[Segment]:
        """Returns the new segments, or the previous one where stereo failed for this frame."""
        if self._last and not 0 <= stamp - self._last[0] <= _LONGEST_DROPOUT:
            self._last = None
        is_plausible = bool(segments) and self._is_plausible(segments[0].box)
        self._boxes.extend(segment.box for segment in segments)
        if is_plausible:
            self._last = stamp, image, segments[0]
        elif carried := self._carried(image):
            return [carried]
        return segments

    def _is_plausible(self, box: Box) -> bool:
        """Whether the box has about the size and place of at least two of the last few."""
        alike = sum(
            1 / _AREA_JUMP < box.area / other.area < _AREA_JUMP and box.intersection(other).area > 0
            for other in self._boxes
        )
        return alike >= 2

    def _carried(self, image: np.ndarray) -> Segment | None:
        """Moves the previous mask by template matching. It has no points, as its depth is unknown."""
        if not self._last or self._last[1].shape != image.shape:
            return None
        _, earlier, segment = self._last
        area = segment.box.grown(_SEARCH_RADIUS).inside(image)
        fit = cv2.matchTemplate(
            image[area.slices], earlier[segment.box.slices], cv2.TM_CCOEFF_NORMED
        )
        _, best, _, (x, y) = cv2.minMaxLoc(fit)
        if best < _MIN_CORRELATION or segment.mask is None:
            return None
        box, mask = segment.box._replace(x=area.x + x, y=area.y + y), np.zeros_like(segment.mask)
        mask[box.slices] = segment.mask[segment.box.slices]
        return Segment(box, mask)
