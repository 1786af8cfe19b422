"""How much a mask looks like the subject of its picture."""

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.networks.patches import coverage
from icub_recognition.tracking.masks import disc, edge_share
from icub_recognition.tracking.vision.networks import ScenePicture

_LARGE = 0.15  # of the picture
_UNLIKE, _ALIKE = 0.55, 0.85  # similarities of patches
_UNLIKE_BACKDROP, _LIKE_BACKDROP = 0.5, 0.7
_BACKDROP = 30  # patches; fewer may be the object's other end


def prominence(mask: Mask, picture: ScenePicture) -> float:
    """From 0 to 1. It is high for a whole thing that is large and near the middle."""
    offset = np.argwhere(mask.coarse).mean(axis=0) / picture.shape - 0.5
    size = min(mask.area / mask.coarse.size / _LARGE, 1) ** 0.2
    return float(wholeness(mask, picture) * np.exp(-2 * offset @ offset) * size)


def wholeness(mask: Mask, picture: ScenePicture) -> float:
    """From 0 to 1. It is low for a part of a thing, and for a piece of the background."""
    likeness, is_outside, is_near = _likeness(mask, picture)
    beside = np.sort(likeness * is_outside * is_near)
    is_distinct = np.interp(beside[-5:].mean(), [_UNLIKE, _ALIKE], [1, 0.3])
    is_inside = max(1 - 2.5 * edge_share(mask.coarse.view(np.uint8)), 0.05)
    return float(mask.quality * mask.stability * is_distinct * is_inside)


def unlike_backdrop(mask: Mask, picture: ScenePicture) -> float:
    """From 0 to 1. It is low for a gap between fingers, which is unlike all that is beside it."""
    likeness, _, is_near = _likeness(mask, picture)
    farther = np.sort(likeness * ~is_near)[-_BACKDROP:]
    return float(np.interp(farther.mean(), [_UNLIKE_BACKDROP, _LIKE_BACKDROP], [1, 0.3]))


def _likeness(mask: Mask, picture: ScenePicture) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each patch: its similarity to the mask, whether it is outside it, and whether near it."""
    small, grid = mask.coarse.view(np.uint8), picture.patches
    covered, near = coverage([small, cv2.dilate(small, disc(10))], grid)
    patches = grid.reshape(-1, grid.shape[2])
    pooled = covered**2 @ patches
    return patches @ pooled / np.linalg.norm(pooled), covered < 0.05, near > 0
