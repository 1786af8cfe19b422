"""What a frame shows around its objects, in metres in the optical frame."""

from typing import NamedTuple

import numpy as np

from icub_recognition.camera.calibration import Calibration


class Surface(NamedTuple):
    """The plane that objects stand on."""

    plane: np.ndarray  # the unit normal, which points up; then the camera's height over it
    outline: np.ndarray  # (n, 3), around its visible part


class DepthSketch(NamedTuple):
    """A small depth image, which shows whether a place is empty."""

    depth: np.ndarray  # float32, 0 where unknown
    lens: Calibration
