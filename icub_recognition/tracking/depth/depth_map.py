"""Distances over the left or colour image, in the form that the segmenters use."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from icub_recognition.camera.calibration import (
    Calibration,
    Size,
    ray_grid,
    size_of,
    typical_calibration,
)
from icub_recognition.camera.frame import Frame
from icub_recognition.views import Box

FINE_WIDTH = 320  # objects are found at half of this width (coarse), and cut out at this one (fine)


@dataclass(frozen=True, eq=False)
class DepthMap:
    """Depth is float32 metres along the optical axis, with 0 where it is unknown."""

    coarse: np.ndarray  # (height / 2, width / 2) of the fine resolution
    # Returns (height, width) fine depth. It is valid inside the given box, beyond the given distance.
    fine: Callable[[Box, float], np.ndarray]
    calibration: Calibration  # at the fine resolution
    metric_up_to: float  # larger distances are only estimates, and are never published
    # Takes a pixel of the left eye and its distance, and returns that point's pixel in the right eye.
    in_right_eye: Callable[[np.ndarray, float], np.ndarray] | None = None
    from_depth_camera: bool = True  # False for stereo, which blurs the outlines
    notes: tuple[str, ...] = ()

    @property
    def rays(self) -> np.ndarray:
        return ray_grid(self.calibration)


def fine_size(image: np.ndarray) -> Size:
    height, width = image.shape[:2]
    scale = FINE_WIDTH / max(width, height) / 2
    return 2 * max(round(width * scale), 8), 2 * max(round(height * scale), 8)


def calibration_of(frame: Frame) -> Calibration:
    return frame.calibration or typical_calibration(size_of(frame.image))


def from_depth_image(frame: Frame, depth: np.ndarray) -> DepthMap:
    size = fine_size(frame.image)
    fine = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    notes = () if frame.calibration else ("There is no camera_info, so there are no positions.",)
    return DepthMap(
        coarse=np.ascontiguousarray(fine[::2, ::2]),
        fine=lambda *_: fine,
        calibration=calibration_of(frame).resized(size),
        metric_up_to=np.inf if frame.calibration else 0,
        notes=notes,
    )
