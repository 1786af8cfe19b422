"""What experiments compare. A method turns pictures into rows, and learns classes from rows."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from icub_recognition.experiments.kernel_rlsc import MOST_CENTRES, KernelRLSC
from icub_recognition.memory.store import KnownObject
from icub_recognition.networks.specs import RECIPE, finetuned
from icub_recognition.recognition.classifier import Classifier, TaughtViews
from icub_recognition.recognition.detail_rlsc import DETAIL_RIDGE
from icub_recognition.recognition.embedders import Embedder, load_embedder
from icub_recognition.recognition.rlsc import RowSums
from icub_recognition.views import View, resize

Predictor = Callable[[np.ndarray], np.ndarray]
_LOADING = threading.Lock()  # without it, each thread would load a network of its own
# ILSVRC's classes for each category. The paper's list for iCubWorld is in a figure, so the first
# eleven are reconstructed from its text. The rest are for ETH-80.
IMAGENET_CLASSES = {
    "cellphone": [487], "mouse": [673], "mug": [504], "pencilcase": [709], "perfume": [711],
    "remote": [761], "ringbinder": [446], "soapdispenser": [804], "sunglasses": [837],
    "wallet": [893], "sodabottle": [737],
    "apple": [948], "car": [436, 511, 751, 817], "cow": [345], "cup": [504, 968],
    "dog": list(range(151, 269)), "horse": [339],
}  # fmt: skip


class Setup(NamedTuple):
    """The settings `models` and `device`."""

    models: Path | None = None
    device: str = "auto"


class Examples(NamedTuple):
    rows: np.ndarray
    classes: np.ndarray  # indices into the class names


@dataclass(frozen=True)
class Product:
    """This package's recogniser, by its best candidate for a single picture."""

    setup: Setup
    network: Path | None = None
    name: str = "icub_recognition"

    @property
    def identity(self) -> str:
        network = self.network and (
            finetuned(self.network).name,
            self.network,
            self.network.stat().st_mtime_ns,
        )
        return f"{RECIPE} {network} {self.setup.models}"

    def embed(self, pictures: Sequence[np.ndarray], augmented: bool) -> np.ndarray:
        """Returns a row for each picture: its features or those of all its augmentations."""
        embedder, views = self._embedder(), [View.of(picture) for picture in pictures]
        if augmented:
            return np.stack([embedder.embed_augmentations(view.pack()).ravel() for view in views])
        return embedder.embed(views)

    def learn(
        self, names: Sequence[str], taught: Examples, validation: Examples, centres: int
    ) -> Predictor:
        """Each taught row is a picture's features, followed by those of its augmentations."""
        embedder = self._embedder()
        blocks, width = embedder.blocks, embedder.blocks.detail.stop
        sums = RowSums.empty(width)
        for start in range(0, len(taught.rows), 256):
            details = np.delete(taught.rows[start : start + 256], blocks.shape, axis=1)
            classes = taught.classes[start : start + 256].repeat(details.shape[1] // width)
            sums.add(details.reshape(-1, width), classes.tolist())

        objects = [KnownObject(index, name, "", 0) for index, name in enumerate(names)]
        own_rows = taught.rows[:, : blocks.shape.stop]
        views = TaughtViews([own_rows[taught.classes == known.id] for known in objects], blocks)
        weights = sums.solve(range(len(names)), DETAIL_RIDGE)
        classifier = Classifier(objects, views, weights, embedder.calibration, view_ids=[])
        return lambda rows: np.argmax(sum(classifier.score_terms(rows.astype(np.float32))), axis=1)

    def _embedder(self) -> Embedder:
        with _LOADING:
            return load_embedder(*self.setup, self.network)


@dataclass(frozen=True)
class PaperRecipe:
    """A network's features at the paper's layer, and kernel RLSC."""

    setup: Setup
    name: str
    network: str  # a name, or the file that `finetune` wrote
    pretrained: bool = True
    layer = "features"

    @property
    def identity(self) -> str:
        file = Path(self.network)
        changed = file.is_file() and file.stat().st_mtime_ns
        return f"{self.network} {self.pretrained} {self.layer} {changed} {self.setup.models}"

    def embed(self, pictures: Sequence[np.ndarray], augmented: bool) -> np.ndarray:
        from icub_recognition.networks.paper import load_paper_network  # imports torch

        with _LOADING:
            run = load_paper_network(
                self.network, self.pretrained, self.layer == "classes", *self.setup
            )
        crops = [
            cv2.getRectSubPix(resize(p, (256, 256)), (224, 224), (127.5, 127.5)) for p in pictures
        ]
        rows = run(np.stack(crops))
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)

    def learn(
        self, names: Sequence[str], taught: Examples, validation: Examples, centres: int
    ) -> Predictor:
        return KernelRLSC(*taught, validation, centres or MOST_CENTRES).predict


@dataclass(frozen=True)
class OffTheShelf(PaperRecipe):
    """The network's own ImageNet classifier, restricted to the categories in question."""

    layer = "classes"

    def learn(
        self, names: Sequence[str], taught: Examples, validation: Examples, centres: int
    ) -> Predictor:
        return lambda rows: np.argmax(
            [rows[:, IMAGENET_CLASSES[name]].max(axis=1) for name in names], axis=0
        )


@dataclass(frozen=True)
class FineTuned:
    """A network that is fine-tuned on each trial, and answers with its own classifier."""

    setup: Setup
    name: str
    network: str
    strategy: str
    pretrained: bool
    epochs: int | None
    changes: tuple[tuple[str, Any], ...] = ()  # to the strategy's hyperparameters


Method = Product | PaperRecipe
