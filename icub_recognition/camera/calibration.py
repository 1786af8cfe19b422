"""A camera's geometry, as sensor_msgs/CameraInfo defines it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

Size = tuple[int, int]  # width, height
_DISTORTION_LENGTHS = (5, 8, 12, 14)
_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala_brandt")
_PLAIN_MODELS = ("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "brown_conrady")
_OFF_CENTRE = 0.16  # of the image's size; no lens is mounted further from the middle
_LONGEST_BASELINE = 2.0  # metres


def _is_fisheye(model: str, distortion: tuple[float, ...]) -> bool:
    if model in _FISHEYE_MODELS or model in _PLAIN_MODELS or not any(distortion):
        return model in _FISHEYE_MODELS
    if model or len(distortion) == 4:
        cause = f"is {model!r}" if model else "is missing, and four terms may be a fisheye's or not"
        raise ValueError(f"its distortion_model {cause}; name plumb_bob or equidistant")
    return False


def _flat(values: ArrayLike) -> tuple[float, ...]:
    return tuple(np.asarray(values, float).ravel().tolist())


@dataclass(frozen=True)
class Calibration:
    """Its fields are tuples, so that the maps derived from it can be cached by value."""

    size: Size
    k: tuple[float, ...]
    d: tuple[float, ...]
    r: tuple[float, ...]
    p: tuple[float, ...]

    @classmethod
    def of(
        cls,
        size: Size,
        k: ArrayLike,
        d: ArrayLike = (),
        r: ArrayLike = (),
        p: ArrayLike = (),
        model: str = "",
    ) -> "Calibration":
        """Raises ValueError if the numbers describe no camera. R and P may be absent or zero."""
        matrix = np.reshape(k, (3, 3)).astype(float)
        fisheye = _is_fisheye(model.strip().lower(), _flat(d))
        distortion = _flat(d)[: 4 if fisheye else _DISTORTION_LENGTHS[-1]]
        length = 4 if fisheye else next(n for n in _DISTORTION_LENGTHS if n >= len(distortion))
        distortion += (0.0,) * (length - len(distortion))
        rotation = np.reshape(r, (3, 3)) if np.any(r) else np.eye(3)
        projection = np.reshape(p, (3, 4)) if np.any(p) else np.c_[matrix, np.zeros(3)]
        numbers = _flat(matrix), distortion, _flat(rotation), _flat(projection)
        focals = matrix[0, 0], matrix[1, 1], projection[0, 0], projection[1, 1]
        if min(*size, *focals) <= 0 or not np.isfinite(np.concatenate(numbers)).all():
            raise ValueError("the image size and the focal lengths must be positive numbers")
        return cls(size, *numbers)

    @classmethod
    def from_info(
        cls, info: Any, image_size: Size = (0, 0), is_rectified: bool = False
    ) -> "Calibration | None":
        """Reads a ROS 1 or ROS 2 CameraInfo. Returns None for an uncalibrated camera.

        Raises ValueError if its numbers cannot be trusted. A missing size or K is made up for.
        """
        k, d, r, p = (getattr(info, n if hasattr(info, "k") else n.upper()) for n in "kdrp")
        if not (k[0] or p[0]):
            return None
        if not k[0] and np.any(d) and not is_rectified:
            raise ValueError("it has a distortion but no camera matrix")
        k = k if k[0] else np.reshape(p, (3, 4))[:, :3]
        size = (info.width, info.height) if info.width and info.height else image_size
        full = cls.of(size, k, () if is_rectified else d, r, p, info.distortion_model)
        if image_size != (0, 0):  # without it, this is our own message, which may be of a crop
            full.checked()
        roi, binning = info.roi, (max(info.binning_x, 1), max(info.binning_y, 1))
        width, height = roi.width or size[0], roi.height or size[1]
        shift = np.array([[1, 0, -roi.x_offset], [0, 1, -roi.y_offset], [0, 0, 1]], float)
        cropped = full._transformed(shift, (width, height))
        return cropped.resized((max(width // binning[0], 1), max(height // binning[1], 1)))

    def checked(self) -> "Calibration":
        """Raises ValueError if it cannot be that of a whole image of its size."""
        (width, height), focal, centre = self.size, self.k[0], self.matrix[:2, 2]
        if np.abs(centre / self.size - 0.5).max() > _OFF_CENTRE:
            place = "({:.0f}, {:.0f})".format(*centre)
            raise ValueError(f"its principal point {place} does not fit {width}×{height} pixels")
        if focal < width / 10:
            raise ValueError(f"its focal length of {focal:g} cannot be in pixels")
        if abs(self.offset) > _LONGEST_BASELINE:
            raise ValueError(f"its baseline of {abs(self.offset):g} cannot be in metres")
        return self

    @property
    def model(self) -> str:
        return {4: "equidistant", 5: "plumb_bob"}.get(len(self.d), "rational_polynomial")

    @property
    def fisheye(self) -> bool:
        return self.model == "equidistant"

    @property
    def matrix(self) -> np.ndarray:
        return np.reshape(self.k, (3, 3))

    @property
    def rotation(self) -> np.ndarray:
        return np.reshape(self.r, (3, 3))

    @property
    def projection(self) -> np.ndarray:
        return np.reshape(self.p, (3, 4))

    @property
    def offset(self) -> float:
        """This camera's place along the baseline, in metres to the right of the first."""
        return -self.p[3] / self.p[0]

    def rectified(self) -> "Calibration":
        """Returns the geometry of this camera's rectified image."""
        return Calibration.of(self.size, self.projection[:, :3], p=self.p)

    def resized(self, size: Size) -> "Calibration":
        return self if size == self.size else _resized(self, size)

    def _transformed(self, pixels: np.ndarray, size: Size) -> "Calibration":
        k, p = _flat(pixels @ self.matrix), _flat(pixels @ self.projection)
        return replace(self, size=size, k=k, p=p)

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """Returns the viewing ray (x, y, 1) through each pixel."""
        lens = cv2.fisheye if self.fisheye else cv2
        points = np.asarray(pixels, float).reshape(-1, 1, 2)
        flat = lens.undistortPoints(points, self.matrix, np.array(self.d)).reshape(-1, 2)
        return np.c_[flat, np.ones(len(flat))].reshape(*np.shape(pixels)[:-1], 3)

    def rectifying_maps(self) -> tuple[np.ndarray, np.ndarray]:
        lens = cv2.fisheye if self.fisheye else cv2
        return lens.initUndistortRectifyMap(
            self.matrix, np.array(self.d), self.rotation, self.projection[:, :3], self.size,
            cv2.CV_32FC1,
        )  # fmt: skip


@lru_cache(maxsize=16)
def _resized(calibration: Calibration, size: Size) -> Calibration:
    x, y = size[0] / calibration.size[0], size[1] / calibration.size[1]
    scale = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    return calibration._transformed(scale, size)


@lru_cache(maxsize=8)
def ray_grid(calibration: Calibration) -> np.ndarray:
    """Returns the viewing ray of every pixel, as (height, width, 3)."""
    x, y = np.meshgrid(np.arange(calibration.size[0]), np.arange(calibration.size[1]))
    return calibration.rays(np.dstack([x, y])).astype(np.float32)


@lru_cache(maxsize=4)
def typical_calibration(size: Size) -> Calibration:
    """Returns a camera with a 65° field of view. It is good enough for directions, not for metres."""
    focal = 0.8 * size[0]
    return Calibration.of(size, [focal, 0, (size[0] - 1) / 2, 0, focal, (size[1] - 1) / 2, 0, 0, 1])


def size_of(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]


def same_shape(first: Size, second: Size) -> bool:
    """Whether two image sizes have the same aspect ratio."""
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) < 0.01
