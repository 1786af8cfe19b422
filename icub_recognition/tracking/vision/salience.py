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


class Salience:
    """How a mask stands out from its picture. Each measure runs from 0 to 1."""

    def __init__(self, mask: Mask, picture: ScenePicture) -> None:
        self._mask = mask
        small, grid = mask.coarse.view(np.uint8), picture.patches
        covered, near = coverage([small, cv2.dilate(small, disc(10))], grid)
        patches = grid.reshape(-1, grid.shape[2])
        pooled = covered**2 @ patches
        likeness = patches @ pooled / np.linalg.norm(pooled)  # of each patch to the mask
        self._beside = np.sort(likeness * (covered < 0.05) * (near > 0))
        self._farther = np.sort(likeness * (near == 0))

    def prominence(self) -> float:
        """High for a whole thing that is large and near the middle."""
        coarse = self._mask.coarse
        offset = np.argwhere(coarse).mean(axis=0) / coarse.shape - 0.5
        size = min(self._mask.area / coarse.size / _LARGE, 1) ** 0.2
        return float(self.wholeness() * np.exp(-2 * offset @ offset) * size)

    def wholeness(self) -> float:
        """Low for a part of a thing, and for a piece of the background."""
        mask = self._mask
        is_distinct = np.interp(self._beside[-5:].mean(), [_UNLIKE, _ALIKE], [1, 0.3])
        is_inside = max(1 - 2.5 * edge_share(mask.coarse.view(np.uint8)), 0.05)
        return float(mask.quality * mask.stability * is_distinct * is_inside)

    def unlike_backdrop(self) -> float:
        """Low for a gap between fingers, which is unlike all that is beside it."""
        likeness = self._farther[-_BACKDROP:].mean()
        return float(np.interp(likeness, [_UNLIKE_BACKDROP, _LIKE_BACKDROP], [1, 0.3]))
