"""Where in a picture the taught objects may be, from one pass of DINOv2 over all of it."""

from collections.abc import Sequence

import cv2
import numpy as np

from icub_recognition.networks.patches import PatchNetwork, coverage
from icub_recognition.recognition.sameness import unit

_PIXELS = 532 * 392
_RIDGE = 0.003


class SceneMap:
    """Compares the picture's patches with the pooled patches of the taught views.

    Both are whitened by the picture's own statistics. That suppresses whatever is common in this
    picture, such as its table and its light, and needs no training.
    """

    def __init__(
        self, image: np.ndarray, network: PatchNetwork, taught: Sequence[np.ndarray]
    ) -> None:
        """`taught` has the (views, 384) pooled patches of each object."""
        self._grid = network.embed(image, _PIXELS)
        patches = self._grid.reshape(-1, self._grid.shape[2])
        mean = patches.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(patches.T))
        whitening = (axes / np.sqrt(variances + _RIDGE)).astype(np.float32)

        self._patches = (patches - mean) @ whitening
        self._starts = np.cumsum([0, *map(len, taught)])[:-1]
        views = (unit(np.vstack(taught)) - mean) @ whitening
        self._views, self._means = unit(views), unit(np.add.reduceat(views, self._starts))

    def peaks(self, count: int) -> np.ndarray:
        """Returns the likeliest places as (count or fewer, 2) of (x, y), from 0 to 1."""
        patches = unit(self._patches)
        scores = (patches @ self._means.T + self._nearest_views(patches)).max(axis=1)
        scores = scores.reshape(self._grid.shape[:2])
        rows, columns = np.nonzero(scores >= cv2.dilate(scores, np.ones((3, 3))))
        best = np.argsort(-scores[rows, columns], kind="stable")[:count]
        return (np.c_[columns[best], rows[best]] + 0.5) / self._grid.shape[1::-1]

    def similarities(self, masks: Sequence[np.ndarray]) -> np.ndarray:
        """Returns (masks, objects): the cosine of the patches under each mask to the nearest view."""
        return self._nearest_views(unit(coverage(masks, self._grid) @ self._patches))

    def _nearest_views(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(rows @ self._views.T, self._starts, axis=1)
