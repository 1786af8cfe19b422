"""Dense disparity. The whole image is matched coarsely, and only the object finely."""

import math

import cv2
import numpy as np

from icub_recognition.tracking.depth.alignment import Alignment
from icub_recognition.views import Box

_MAX_REACH = 128  # at the fine resolution


class AlignedPair:
    """Disparities count from `start` toward the camera, in fine pixels; unknown is negative."""

    def __init__(
        self,
        left: np.ndarray,
        right: np.ndarray,
        alignment: Alignment,
        start: float,
        sign: int,
        reach: float,
    ) -> None:
        height, width = left.shape
        x = np.arange(width, dtype=np.float32)[None] - np.float32(start)
        y = np.arange(height, dtype=np.float32)[:, None]
        rows = y + alignment.row_offset(x, y, left.shape)
        columns = np.repeat(x, height, axis=0)
        right = cv2.remap(right, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        # Seen in a mirror, swapped eyes are the right way round.
        self._sign, self._reach = sign, min(reach, _MAX_REACH)
        self._left, self._right = left[:, ::sign], right[:, ::sign]

    def coarse(self) -> np.ndarray:
        half = self._left.shape[1] // 2, self._left.shape[0] // 2
        left, right = (cv2.resize(eye, half) for eye in (self._left, self._right))
        disparity = _match(left, right, Box.around(left), self._reach / 2, speckle=25)
        return 2 * disparity[:, :: self._sign]

    def fine(self, window: Box, most: float) -> np.ndarray:
        """Returns disparities up to `most`, and unknown outside `window`."""
        disparity = np.full(self._left.shape, -1, np.float32)
        if self._sign < 0:
            window = window._replace(x=self._left.shape[1] - window.x - window.width)
        if min(window.width, window.height) >= 8:
            reach = min(most + 1, self._reach)
            disparity[window.slices] = _match(self._left, self._right, window, reach, speckle=40)
        return disparity[:, :: self._sign]


def _match(
    left: np.ndarray, right: np.ndarray, window: Box, reach: float, speckle: int
) -> np.ndarray:
    count = 16 * max(math.ceil(reach / 16), 1)
    # SGBM gives no result in a strip at its left edge, so the window is widened by that strip.
    rows, columns = window.slices[0], np.arange(window.x - count, window.x + window.width)
    left, right = (eye[rows].take(columns, axis=1, mode="clip") for eye in (left, right))
    matcher = cv2.StereoSGBM.create(
        minDisparity=0, numDisparities=count, blockSize=3, P1=72, P2=288, disp12MaxDiff=1,
        preFilterCap=31, uniquenessRatio=10, speckleWindowSize=speckle, speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )  # fmt: skip
    return matcher.compute(left, right)[:, count:] / np.float32(16)
