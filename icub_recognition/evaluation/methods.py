"""What experiments compare. A method turns pictures into rows, and learns classes from rows."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.evaluation.kernel_rlsc import MOST_CENTRES, KernelRLSC
from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition.classifier import Classifier, TaughtViews
from icub_recognition.recognition.detail_rlsc import DETAIL_RIDGE
from icub_recognition.recognition.features import DETAIL_COLUMNS, SHAPE_COLUMNS, load_extractor
from icub_recognition.recognition.rlsc import RowSums
from icub_recognition.recognition.runtime import torch_device
from icub_recognition.recognition.specs import RECIPE
from icub_recognition.views import View, resize

Predictor = Callable[[np.ndarray], np.ndarray]
_LOADING = threading.Lock()  # or each thread would load a network of its own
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
    """The settings of these names."""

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
        network = self.network and (self.network, self.network.stat().st_mtime_ns)
        return f"{RECIPE} {network} {self.setup.models}"

    def describe(self, pictures: Sequence[np.ndarray], taught: bool) -> np.ndarray:
        """A picture that is taught has its variants' rows after its own."""
        with _LOADING:
            extractor = load_extractor(*self.setup, self.network)
        views = [View.of(picture) for picture in pictures]
        if taught:
            return np.stack([extractor.variants(view.pack()).ravel() for view in views])
        return extractor.describe(views)

    def learn(
        self, names: Sequence[str], taught: Examples, validation: Examples, centres: int
    ) -> Predictor:
        rows, width = taught.rows[:, : SHAPE_COLUMNS.stop], DETAIL_COLUMNS.stop

        sums = RowSums.empty(width)
        for start in range(0, len(rows), 256):
            block = np.delete(taught.rows[start : start + 256], SHAPE_COLUMNS, axis=1)
            classes = taught.classes[start : start + 256].repeat(block.shape[1] // width)
            sums.add(block.reshape(-1, width), classes.tolist())

        objects = [KnownObject(index, name, "", 0) for index, name in enumerate(names)]
        views = TaughtViews([rows[taught.classes == known.id] for known in objects])
        classifier = Classifier(objects, views, sums.solve(range(len(names)), DETAIL_RIDGE))
        return lambda looks: np.argmax(
            sum(classifier.score_terms(looks.astype(np.float32))), axis=1
        )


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

    def describe(self, pictures: Sequence[np.ndarray], taught: bool) -> np.ndarray:
        with _LOADING:
            run = _load_network(self.network, self.pretrained, self.layer, self.setup)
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


Method = Product | PaperRecipe


@lru_cache(maxsize=1)
def _load_network(
    name: str, pretrained: bool, layer: str, setup: Setup
) -> Callable[[np.ndarray], np.ndarray]:
    import torch

    from icub_recognition.recognition.backbones import Backbone, TunedNetwork

    torch.manual_seed(0)
    torch.set_num_threads(1)  # tasks run side by side, and give the same numbers anywhere
    is_tuned = Path(name).is_file()
    backbone = (
        TunedNetwork.load(Path(name)).backbone
        if is_tuned
        else Backbone(name, pretrained, setup.models)
    )
    if layer == "features" and not is_tuned:
        backbone.stop_at_fc6()
    device = torch_device(setup.device)
    network = torch.nn.Sequential(backbone, *[backbone.head] * (layer == "classes")).to(device)

    def run(pictures: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return network(torch.from_numpy(pictures).to(device)).cpu().numpy()

    return run
