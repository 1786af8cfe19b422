"""What the classifiers see of a view. Each row depends on its own view alone."""

import math
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.recognition.framing import GRID, Framed, frame_view, vary
from icub_recognition.recognition.runtime import Runner, load_runner
from icub_recognition.recognition.specs import DETAIL, RECIPE, SHAPE, NetworkFile, Spec
from icub_recognition.views import PackedView, View, resize

FAMILIAR = 0.465  # the likeness from which a view is of a known object, for the default networks
_VARIANT_TURNS = (30, 30, 30, 30, 180, 180)  # the most that each is turned, in degrees
VARIANTS = len(_VARIANT_TURNS)
_COLOUR_BINS = (11, 11, 4)  # red against green, yellow against blue, brightness
# The columns of a row: the detail, then the shape. Each of these two has unit length.
PATTERNS, TEXTURES, COLOURS = slice(0, 960), slice(960, 1780), slice(1780, 2264)
KIND, PARTS = slice(2264, 2648), slice(2648, 3032)  # DINOv2's class token and pooled patches
DETAIL_COLUMNS, SHAPE_COLUMNS = slice(0, COLOURS.stop), slice(KIND.start, PARTS.stop)


class Extractor:
    """Safe to use from several threads. `network` is a fine-tuned one, to replace both defaults."""

    def __init__(self, models: Path | None, device: str, network: Path | None = None) -> None:
        self.familiar = NetworkFile.read(network).familiar if network else FAMILIAR
        specs = [DETAIL._replace(model="tuned", file=network)] if network else [DETAIL, SHAPE]
        # The cosines below which two sets of views show different objects; see sameness.py.
        self.sameness = [(KIND, 0.594), (DETAIL_COLUMNS, 0.675), (COLOURS, 0.675)]
        if network:
            self.sameness = [(KIND, min(self.familiar, 0.594)), (COLOURS, 0.675)]
        self._runners = [(spec, load_runner(spec, models, device)) for spec in specs]
        self.name = " + ".join(runner.name for _, runner in self._runners) + f", recipe {RECIPE}"

    def describe(self, views: Sequence[View]) -> np.ndarray:
        return self._rows([frame_view(view) for view in views], self._runners)

    def variants(self, packed: PackedView) -> np.ndarray:
        """The detail alone, which is a sixth of the cost; the shape gains nothing from variants."""
        view, random = packed.unpack(), np.random.default_rng(zlib.crc32(packed.jpeg))
        framed = [vary(view, degrees, random) for degrees in _VARIANT_TURNS]
        return self._rows(framed, self._runners[:1])[:, DETAIL_COLUMNS]

    def parse_rows(self, data: bytes, augmented: bool) -> np.ndarray | None:
        """Returns stored rows, or None if their size or their length shows that they are damaged."""
        shape = (VARIANTS, DETAIL_COLUMNS.stop) if augmented else (1, SHAPE_COLUMNS.stop)
        if len(data) != 2 * math.prod(shape):
            return None
        rows = np.frombuffer(data, np.float16).reshape(shape)
        squares = np.einsum("ij,ij->i", rows, rows, dtype=np.float32)
        return rows if (np.abs(squares - (1 if augmented else 2)) < 0.002).all() else None

    def _rows(self, views: list[Framed], runners: list[tuple[Spec, Runner]]) -> np.ndarray:
        outputs = np.hstack([_run(runner, spec, views) for spec, runner in runners])
        detail = np.hstack([outputs[:, : TEXTURES.stop], [_colours(view) for view in views]])
        return np.hstack([detail / math.sqrt(3), outputs[:, TEXTURES.stop :] / math.sqrt(2)])


@lru_cache(maxsize=1)
def load_extractor(models: Path | None, device: str, network: Path | None) -> Extractor:
    """Recognizers in one process share their networks."""
    return Extractor(models, device, network)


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
