"""DINOv2's features for each patch of a picture."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import resize_to_area
from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import DINOV2_SCENE

_PATCH, _LONGEST = 14, 840  # pixels


class PatchNetwork:
    """It is safe to use from several threads."""

    def __init__(self, models: Path | None, device: str) -> None:
        self._run = load_runner(DINOV2_SCENE, models, device).run

    def embed(self, image: np.ndarray, pixels: int) -> np.ndarray:
        """Scales an RGB picture to this area. Returns (rows, columns, 384), of unit length."""
        scaled = resize_to_area(image, pixels, _PATCH, _LONGEST)
        patches = self._run(scaled[None])[0]
        patches = patches / np.linalg.norm(patches, axis=1, keepdims=True)
        return patches.reshape(scaled.shape[0] // _PATCH, scaled.shape[1] // _PATCH, -1)


def coverage(masks: Sequence[np.ndarray], patches: np.ndarray) -> np.ndarray:
    """Returns (masks, rows × columns): the share of each patch that each boolean mask covers."""
    grid = patches.shape[1::-1]
    shares = [cv2.resize(m.astype(np.float32), grid, interpolation=cv2.INTER_AREA) for m in masks]
    return np.reshape(shares, (len(masks), -1))
