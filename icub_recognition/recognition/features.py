"""What the classifiers see of a view. Each row depends on its own view alone."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.recognition.framing import GRID, Framed, frame_view, vary
from icub_recognition.recognition.runtime import Runner, load_runner
from icub_recognition.recognition.specs import DETAIL, RECIPE, SHAPE, Spec
from icub_recognition.views import PackedView, View, resize

_VARIANT_TURNS = (30, 30, 30, 30, 180, 180)  # the most that each is turned, in degrees
_COLOUR_BINS = (11, 11, 4)  # red against green, yellow against blue, brightness
# The columns of a row: the detail, then the shape. Each of these two has unit length.
PATTERNS, TEXTURES, COLOURS = slice(0, 960), slice(960, 1780), slice(1780, 2264)
KIND, PARTS = slice(2264, 2648), slice(2648, 3032)  # DINOv2's class token and pooled patches
DETAIL_COLUMNS, SHAPE_COLUMNS = slice(0, COLOURS.stop), slice(KIND.start, PARTS.stop)


class Extractor:
    """Safe to use from several threads."""

    def __init__(self, models: Path | None, device: str) -> None:
        self._detail = load_runner(DETAIL, models, device)
        self._shape = load_runner(SHAPE, models, device)
        self.name = f"{self._detail.name} + {self._shape.name}, recipe {RECIPE}"

    def detail(self, views: Sequence[Framed]) -> np.ndarray:
        """Cheap, and what tells look-alikes apart."""
        colours = np.stack([_colours(view) for view in views])
        return np.hstack([_run(self._detail, DETAIL, views), colours]) / np.float32(np.sqrt(3))

    def shape(self, views: Sequence[Framed]) -> np.ndarray:
        """Five times the cost, and what tells kinds of thing apart."""
        return _run(self._shape, SHAPE, views) / np.float32(np.sqrt(2))

    def describe(self, views: Sequence[View]) -> np.ndarray:
        """Each row is the detail, then the shape."""
        framed = [frame_view(view) for view in views]
        return np.hstack([self.detail(framed), self.shape(framed)])

    def variants(self, packed: PackedView) -> np.ndarray:
        view, random = packed.unpack(), np.random.default_rng(zlib.crc32(packed.jpeg))
        return self.detail([vary(view, degrees, random) for degrees in _VARIANT_TURNS])


@lru_cache(maxsize=1)
def load_extractor(models: Path | None, device: str) -> Extractor:
    """Recognizers in one process share their networks."""
    return Extractor(models, device)


def _run(runner: Runner, spec: Spec, views: Sequence[Framed]) -> np.ndarray:
    images = [resize(view.image, (spec.side, spec.side)) for view in views]
    grid = spec.grid, spec.grid
    weights = [cv2.resize(view.weights, grid, interpolation=cv2.INTER_AREA) for view in views]
    return runner.run(np.stack(images), np.stack(weights))


def _colours(view: Framed) -> np.ndarray:
    """A histogram of the object's colours, in which each pixel is shared among its nearest bins."""
    red, green, blue = resize(view.image, (GRID, GRID)).reshape(-1, 3).T.astype(np.float32)
    total = red + green + blue + 25
    places = 5 + 7 * (red - green) / total, 5 + 4 * (red + green - 2 * blue) / total, total / 263
    first, second, third = (
        np.maximum(
            1 - np.abs(np.clip(place, 0, n - 1) - np.arange(n, dtype=np.float32)[:, None]), 0
        )
        for place, n in zip(places, _COLOUR_BINS, strict=True)
    )
    rest = (second[:, None] * third).reshape(-1, GRID * GRID)
    counts = (first * view.weights.ravel() ** 2) @ rest.T
    return np.sqrt(counts.ravel() / counts.sum())
