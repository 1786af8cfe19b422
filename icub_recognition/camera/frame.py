"""The images that a camera took at one moment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from icub_recognition.camera.calibration import Calibration
from icub_recognition.views import Box

SECOND = 1_000_000_000  # stamps are whole nanoseconds, so that they survive unchanged
_LONGEST_GAP = 3 * SECOND


@dataclass(frozen=True, eq=False)
class Frame:
    stamp: int
    image: np.ndarray  # RGB: the left eye, or the only one
    right: np.ndarray | None = None  # RGB or grey
    depth: np.ndarray | None = None  # metres, 0 where unknown; aligned to `image`, at any size
    calibration: Calibration | None = None
    right_calibration: Calibration | None = None
    frame_id: str = "camera"
    notes: tuple[str, ...] = ()  # what the user should know about this input
    number: int = 0  # its index in a recording, counting dropped frames too
    pose: np.ndarray | None = None  # 4×4, of the optical frame in `world_frame`, in a recording
    boxes: tuple[Box, ...] | None = None  # from another detector, in place of a segmenter's


def from_time(time: Any) -> int:
    """Returns the stamp of a Time message, whether rclpy or a bag reader made it."""
    return time.sec * SECOND + time.nanosec


def time_jumped(previous: int | None, stamp: int) -> bool:
    """Whether time went backward or far forward, as when a bag loops or a camera stalls."""
    return previous is not None and not 0 <= stamp - previous <= _LONGEST_GAP
