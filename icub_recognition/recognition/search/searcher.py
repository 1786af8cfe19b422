"""The search: likely places, masks at those places, and a name and a probability for each mask."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.errors import ModelError
from icub_recognition.networks.mask_predictor import MaskPredictor
from icub_recognition.networks.patches import PatchNetwork
from icub_recognition.recognition.classifier import Classifier
from icub_recognition.recognition.embedders import Embedder
from icub_recognition.recognition.search.proposals import propose
from icub_recognition.recognition.search.scene_map import SceneMap
from icub_recognition.recognition.search.scoring import Proposal, gather_cues, rank
from icub_recognition.views import Box, View


@dataclass(frozen=True, eq=False)
class FoundObject:
    object_id: int
    label: str
    category: str | None
    confidence: float  # the probability that this is that object, and that the box fits it
    box: Box  # x, y, width and height in the picture's pixels
    small_mask: np.ndarray = field(repr=False)  # uint8 over the whole picture, at about 640×480
    _picture_size: tuple[int, int] = field(repr=False)

    @cached_property
    def mask(self) -> np.ndarray:
        """(height, width) booleans over the whole picture. It is made when it is first read."""
        mask = np.zeros(self._picture_size[::-1], bool)
        mask[self.box.slices] = (
            cv2.resize(self.small_mask, self._picture_size)[self.box.slices] > 127
        )
        return mask


class Searcher:
    """It is safe to use from several threads."""

    def __init__(self, embedder: Embedder, models: Path | None, device: str) -> None:
        if embedder.blocks.patches is None:
            raise ModelError("The search needs the default networks, so leave out network:=FILE.")
        self._embedder = embedder
        self._masks = MaskPredictor(models, device)
        self._patches = PatchNetwork(models, device)

    def find(
        self, image: np.ndarray, classifier: Classifier, min_confidence: float
    ) -> list[FoundObject]:
        """Returns the taught objects in an RGB picture, best first."""
        return [
            FoundObject(
                known.id,
                known.label,
                known.category or None,
                confidence,
                mask.box_in(image),
                mask.fine,
                image.shape[1::-1],
            )
            for (mask, known, _), confidence in rank(self.proposals(image, classifier))
            if known.label and confidence >= min_confidence
        ]

    def proposals(self, image: np.ndarray, classifier: Classifier) -> list[Proposal]:
        """Returns all the masks that were examined, each with the evidence for its best object."""
        blocks = self._embedder.blocks
        taught = [rows[:, blocks.patches] for _, rows in classifier.taught_rows()]
        scene = SceneMap(image, self._patches, taught)
        masks = [
            mask for mask in propose(image, self._masks.encode(image), scene) if mask.fine.any()
        ]
        if not masks:
            return []
        rows = self._embedder.embed([View.cut(image, m.fine, m.box_in(image)) for m in masks])
        similarities = scene.similarities([mask.coarse for mask in masks])
        return gather_cues(masks, rows, similarities, classifier, blocks)


@lru_cache(maxsize=1)  # so that the recognizers of one process share their networks
def load_searcher(embedder: Embedder, models: Path | None, device: str) -> Searcher:
    return Searcher(embedder, models, device)
