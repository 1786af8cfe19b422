"""The networks that the tracker uses, and what they make of one picture."""

from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import EncodedPicture, MaskPredictor, resize_to_area
from icub_recognition.networks.patches import PatchNetwork
from icub_recognition.tracking.vision.people import People, find_people

WHOLE_PICTURE = 640 * 480  # pixels
_PATCH_PIXELS = 0.42  # DINOv2 sees the picture at this share of SAM's pixels
_LEAST_PATCH_PIXELS = 224 * 224
_BRIGHT, _MOST_GAIN = 200, 8


class Networks:
    """Raises ModelError if they cannot be loaded. It is safe to use from several threads."""

    def __init__(self, models: Path | None, device: str) -> None:
        self.masks, self.patches = MaskPredictor(models, device), PatchNetwork(models, device)


load_networks = lru_cache(maxsize=1)(Networks)


class ScenePicture:
    """An RGB picture of any size. Each network runs on it when its result is first needed."""

    def __init__(self, networks: Networks, image: np.ndarray, pixels: int = WHOLE_PICTURE) -> None:
        self._networks, self._pixels = networks, pixels
        self.image = _brightened(resize_to_area(image, pixels, multiple=32, longest=1024))
        self.shape = self.image.shape[0] // 4, self.image.shape[1] // 4  # of all masks on it

    @cached_property
    def sam(self) -> EncodedPicture:
        return self._networks.masks.encode(self.image, self.image.size // 3)

    @cached_property
    def patches(self) -> np.ndarray:
        """(rows, columns, 384), of unit length."""
        pixels = max(round(_PATCH_PIXELS * self._pixels), _LEAST_PATCH_PIXELS)
        return self._networks.patches.embed(self.image, pixels)

    @cached_property
    def people(self) -> People:
        return find_people(self.patches, self.shape)

    def fitted(self, mask: np.ndarray) -> np.ndarray:
        """Returns a uint8 mask of any size as booleans of `shape`."""
        return cv2.resize(mask, self.shape[::-1], interpolation=cv2.INTER_AREA) > 127


def _brightened(image: np.ndarray) -> np.ndarray:
    """SAM's masks fall apart in a dim picture."""
    gain = _BRIGHT / max(np.percentile(image[::4, ::4].max(axis=2), 99), _BRIGHT / _MOST_GAIN)
    return cv2.convertScaleAbs(image, alpha=gain) if gain > 1 else image
