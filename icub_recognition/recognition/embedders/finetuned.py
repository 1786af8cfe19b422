"""The embedder for `network:=FILE`: one fine-tuned network for both the detail and the shape."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import RECIPE, NetworkFile, finetuned
from icub_recognition.recognition.confidence import Cues
from icub_recognition.recognition.embedders.colours import COLOUR_COLUMNS, embed_colours
from icub_recognition.recognition.embedders.framing import Framed, run_on_views
from icub_recognition.recognition.embedders.interface import Blocks, Calibration, Embedder

# Cosines below which two sets of views show different objects.
_SAME_FEATURES, _SAME_COLOURS = 0.4, 0.675
_SAME_KIND = 0.35


class FineTunedEmbedder(Embedder):
    def __init__(self, file: Path, device: str) -> None:
        weights = Cues(**NetworkFile.read(file).confidence)
        self._spec = finetuned(file)
        self._network = load_runner(self._spec, None, device)
        self.id = f"{self._network.name}, recipe {RECIPE}"
        width = self._network.run(*self._spec.examples())[0].shape[1]
        middle = width + COLOUR_COLUMNS
        shape, colours = slice(middle, middle + width), slice(width, middle)
        self.blocks = Blocks(detail=slice(0, middle), shape=shape, colours=colours, kind=shape)
        same_object = [(shape, _SAME_FEATURES), (colours, _SAME_COLOURS)]
        self.calibration = Calibration(weights, _SAME_KIND, same_object)

    def detail(self, views: Sequence[Framed]) -> np.ndarray:
        return self.detail_and_shape(views)[:, self.blocks.detail]

    def detail_and_shape(self, views: Sequence[Framed]) -> np.ndarray:
        features = run_on_views(self._network.run, self._spec, views)
        detail = np.hstack([math.sqrt(2) * features, embed_colours(views)]) / math.sqrt(3)
        return np.hstack([detail, features])
