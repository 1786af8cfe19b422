"""The embedder for `network:=FILE`: one fine-tuned network for both the detail and the shape."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import RECIPE, NetworkFile, finetuned
from icub_recognition.recognition.embedders.colours import COLOUR_COLUMNS, embed_colours
from icub_recognition.recognition.embedders.framing import Framed, run_on_views
from icub_recognition.recognition.embedders.interface import Blocks, Calibration, Embedder

# Cosines below which two sets of views show different objects. A take turns its object further
# than the validation pictures do, so the threshold that `finetune` fits is capped.
_SAME_FEATURES, _SAME_COLOURS = 0.5, 0.675


class FineTunedEmbedder(Embedder):
    def __init__(self, file: Path, device: str) -> None:
        known = NetworkFile.read(file).known_threshold
        self._spec = finetuned(file)
        self._network = load_runner(self._spec, None, device)
        self.id = f"{self._network.name}, recipe {RECIPE}"
        width = self._network.run(*self._spec.examples())[0].shape[1]
        middle = width + COLOUR_COLUMNS
        shape, colours = slice(middle, middle + width), slice(width, middle)
        self.blocks = Blocks(detail=slice(0, middle), shape=shape, colours=colours, kind=shape)
        same_object = [(shape, min(known, _SAME_FEATURES)), (colours, _SAME_COLOURS)]
        self.calibration = Calibration(known, same_object)

    def detail(self, views: Sequence[Framed]) -> np.ndarray:
        return self.detail_and_shape(views)[:, self.blocks.detail]

    def detail_and_shape(self, views: Sequence[Framed]) -> np.ndarray:
        features = run_on_views(self._network.run, self._spec, views)
        detail = np.hstack([math.sqrt(2) * features, embed_colours(views)]) / math.sqrt(3)
        return np.hstack([detail, features])
