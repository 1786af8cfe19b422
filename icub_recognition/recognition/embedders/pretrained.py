"""The default embedder: MobileNetV3 and colours for the detail, and DINOv2 for the shape."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import DINOV2, MOBILENET, RECIPE
from icub_recognition.recognition.confidence import Cues
from icub_recognition.recognition.embedders.colours import embed_colours
from icub_recognition.recognition.embedders.framing import Framed, run_on_views
from icub_recognition.recognition.embedders.interface import Blocks, Calibration, Embedder


class PretrainedEmbedder(Embedder):
    blocks = Blocks(
        detail=slice(0, 2264),
        shape=slice(2264, 3032),
        colours=slice(1780, 2264),
        kind=slice(2264, 2648),  # DINOv2's class token
        patches=slice(2648, 3032),
        textures=slice(960, 1780),
    )
    calibration = Calibration(
        # `make bench ONLY=unknown` fits these on six data sets.
        confidence=Cues(
            detail_distance=-2.65,
            texture_distance=0.4,
            patch_distance=-1.62,
            kind_similarity=5.25,
            high_similarity=-6.68,
            new_colours=-16.33,
            lost_contrast=-6.02,
            detail_margin=3.76,
            shape_score=0.38,
            margin=0.56,
            objects=-0.11,
            is_alone=-0.4,
            has_mask=-0.45,
            relit=-1.86,
            bias=-8.24,
        ),
        same_kind=0.325,
        same_object=[(blocks.kind, 0.594), (blocks.detail, 0.675), (blocks.colours, 0.675)],
    )

    def __init__(self, models: Path | None, device: str) -> None:
        self._mobilenet = load_runner(MOBILENET, models, device)
        self._dinov2 = load_runner(DINOV2, models, device)
        self.id = f"{self._mobilenet.name} + {self._dinov2.name}, recipe {RECIPE}"

    def detail(self, views: Sequence[Framed]) -> np.ndarray:
        features = run_on_views(self._mobilenet.run, MOBILENET, views)
        return np.hstack([features, embed_colours(views)]) / math.sqrt(3)

    def detail_and_shape(self, views: Sequence[Framed]) -> np.ndarray:
        shape = run_on_views(self._dinov2.run, DINOV2, views) / math.sqrt(2)
        return np.hstack([self.detail(views), shape])
