"""What an embedder provides, and what the rest of recognition may assume about its features."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icub_recognition.recognition.confidence import Cues
from icub_recognition.recognition.embedders.framing import (
    AUGMENTATIONS,
    Framed,
    augment,
    frame_view,
)
from icub_recognition.views import PackedView, View


class Blocks(NamedTuple):
    """The columns of a row of features, by the purpose that they serve.

    A row is `detail` followed by `shape`, and each of the two has unit length.
    """

    detail: slice  # instance features, which separate look-alikes; also computed for augmentations
    shape: slice  # category features, which separate kinds of object and change little with pose
    colours: slice  # the part of `detail` that is a colour histogram
    kind: slice  # the part of `shape` that decides whether an object is of a known kind
    patches: slice | None = None  # DINOv2's pooled patches, which the search needs
    textures: slice | None = None  # the part of `detail` that comes from an early layer


class Calibration(NamedTuple):
    """The fitted numbers that depend on the networks.

    `icub-recognition calibrate` fits the first. `make bench ONLY=takes` measures the last.
    """

    confidence: Cues  # the weights of a logistic model
    same_kind: float  # the similarity of `kind` above which an unknown object gets a category
    # For some blocks, the cosine below which two sets of views show different objects.
    same_object: Sequence[tuple[slice, float]]


class Embedder(ABC):
    """Turns views into rows of features. It is safe to use from several threads.

    A row must depend on its own view alone, because rows are cached and learnt in any order.
    """

    id: str  # names all that affects the rows; cached features are stored under it
    blocks: Blocks
    calibration: Calibration

    @abstractmethod
    def detail(self, views: Sequence[Framed]) -> np.ndarray:
        """Returns the detail block of each view, as (views, columns)."""

    @abstractmethod
    def detail_and_shape(self, views: Sequence[Framed]) -> np.ndarray:
        """Returns the whole row of each view, as (views, blocks.shape.stop)."""

    def embed(self, views: Sequence[View]) -> np.ndarray:
        """Returns the whole row of each view, as (views, blocks.shape.stop)."""
        return self.detail_and_shape([frame_view(view) for view in views])

    def embed_augmentations(self, view: PackedView) -> np.ndarray:
        """Returns (AUGMENTATIONS, blocks.detail.stop). The shape gains nothing from them."""
        return self.detail(augment(view))

    def parse_rows(self, data: bytes, augmented: bool) -> np.ndarray | None:
        """Returns stored float16 rows, or None if their size or length shows them to be damaged."""
        blocks = self.blocks
        shape = (AUGMENTATIONS, blocks.detail.stop) if augmented else (1, blocks.shape.stop)
        if len(data) != 2 * math.prod(shape):
            return None
        rows = np.frombuffer(data, np.float16).reshape(shape)
        squared_lengths = np.einsum("ij,ij->i", rows, rows, dtype=np.float32)
        is_sound = np.abs(squared_lengths - (1 if augmented else 2)) < 0.002
        return rows if is_sound.all() else None
