"""Fine-tuning by the paper's Table 3, into a file that the live system loads."""

import hashlib
import logging
import threading
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize
from tqdm import tqdm

from icub_recognition.errors import InputError
from icub_recognition.experiments.datasets import Sample, grouped
from icub_recognition.experiments.methods import Setup
from icub_recognition.networks.backbones import Backbone
from icub_recognition.networks.finetuned import FineTunedNetwork
from icub_recognition.networks.specs import NetworkFile
from icub_recognition.networks.torch_runtime import torch_device
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.calibrating import MOST_SHOWN, MOST_TAUGHT, calibrate
from icub_recognition.views import View, resize

# The usual and the higher dropout: before the head, in fc6 and fc7, and in the side branches.
_DROPOUT_WITH_FC6 = (0.0, 0.5, 0.0), (0.0, 0.65, 0.0)
_DROPOUT_WITHOUT = (0.4, 0.0, 0.7), (0.6, 0.0, 0.8)
_AT_ONCE = 32  # pictures; a larger batch is summed over several passes
_TRAINING = threading.Lock()  # torch has one random generator, and each run must be seeded
_log = logging.getLogger(__name__)


class Hyperparameters(NamedTuple):
    base_rate: float
    head_rate: float
    hidden_rate: float  # of the other layers that are learnt from scratch, if there are any
    epochs: int
    batch: int
    uses_adam: bool  # with no decay; otherwise SGD
    fresh_layers: int = 2  # below the head, or in each of GoogLeNet's side branches
    more_dropout: bool = False
    decay: float = 0.5  # the exponent of SGD's polynomial decay; 0 for a tenth every two epochs


# Networks with fc6 and fc7 follow CaffeNet's column of the table, and all others GoogLeNet's.
PROTOCOLS = {
    (True, "adaptive"): Hyperparameters(1e-3, 1e-2, 0, 6, 256, False),
    (True, "conservative"): Hyperparameters(0, 1e-4, 1e-4, 36, 256, False),
    (False, "adaptive"): Hyperparameters(1e-5, 1e-2, 1e-3, 6, 32, True, more_dropout=True),
    (False, "conservative"): Hyperparameters(0, 1e-2, 1e-3, 6, 32, True, more_dropout=True),
}


@dataclass(frozen=True)
class Tuning:
    setup: Setup
    network: str
    strategy: str
    by: str  # "instance" or "category"
    train: list[Sample]
    validation: list[Sample]
    pretrained: bool = True
    epochs: int | None = None
    changes: tuple[tuple[str, Any], ...] = ()  # to the strategy's Hyperparameters

    @property
    def digest(self) -> str:
        facts = (
            self.network,
            self.strategy,
            self.by,
            self.train,
            self.validation,
            self.pretrained,
            self.epochs,
            *self.changes,
        )
        return hashlib.sha1(repr(facts).encode()).hexdigest()


def finetune(tuning: Tuning, output: Path) -> None:
    """Keeps the best epoch. If it is interrupted, the same call resumes after the last whole one."""
    trainer, resume = _Trainer(tuning), output.with_name(f"{output.name}.resume")
    state: dict[str, Any] = {
        "digest": tuning.digest,
        "epoch": 0,
        "best_accuracy": -1.0,
        "best": trainer.net.state_dict(),
    }
    if resume.exists():
        state = torch.load(resume, trainer.device, weights_only=True)
        if state["digest"] != tuning.digest:
            raise InputError(f"{resume} is from a run with other data or options; delete it first.")
        trainer.net.load_state_dict(state["latest"])
        trainer.optimizer.load_state_dict(state["optimizer"])
        _log.info("Resuming after epoch %d.", state["epoch"])
    for epoch in range(state["epoch"], trainer.epochs):
        accuracy = trainer.run_epoch(epoch)
        _log.info(
            "Epoch %d of %d: %.1f%% on validation.", epoch + 1, trainer.epochs, 100 * accuracy
        )
        if accuracy >= state["best_accuracy"]:
            best = {name: tensor.clone() for name, tensor in trainer.net.state_dict().items()}
            state |= {"best_accuracy": accuracy, "best": best}
        state |= {"epoch": epoch + 1, "latest": trainer.net.state_dict()}
        torch.save(
            state | {"optimizer": trainer.optimizer.state_dict()},
            draft := resume.with_suffix(".draft"),
        )
        draft.replace(resume)
    trainer.net.load_state_dict(state["best"])
    trainer.export(output)
    resume.unlink(missing_ok=True)


def tuned_accuracies(tuning: Tuning, tests: dict[str, list[Sample]]) -> dict[str, float]:
    """Fine-tunes, and tests the network's own classifier as it was after its best epoch."""
    with _TRAINING:
        trainer, best = _Trainer(tuning), -1.0
        for epoch in range(trainer.epochs):
            if (accuracy := trainer.run_epoch(epoch)) >= best:
                best, weights = accuracy, deepcopy(trainer.net.state_dict())
        if trainer.epochs:
            trainer.net.load_state_dict(weights)
        return {panel: trainer.accuracy(samples) for panel, samples in tests.items() if samples}


class _Trainer:
    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._classes = {name: index for index, name in enumerate(grouped(tuning.train, tuning.by))}
        if len(self._classes) < 2:
            raise InputError("Fine-tuning needs at least two classes.")
        self.device = torch_device(tuning.setup.device)
        torch.manual_seed(0)
        self.net = Backbone(tuning.network, tuning.pretrained, tuning.setup.models)
        protocol = PROTOCOLS[bool(self.net.hidden_layers()), tuning.strategy]
        self._protocol = protocol._replace(**dict(tuning.changes))
        self.epochs = self._protocol.epochs if tuning.epochs is None else tuning.epochs
        groups = self._prepare_layers()
        self.net.to(self.device)
        self._rates = [group["lr"] for group in groups]
        self.optimizer: torch.optim.Optimizer = (
            torch.optim.Adam(groups, weight_decay=2e-4)
            if self._protocol.uses_adam
            else torch.optim.SGD(groups, momentum=0.9, weight_decay=5e-4)
        )

    def run_epoch(self, epoch: int) -> float:
        """Returns the accuracy on the validation data."""
        torch.manual_seed(epoch)
        random, size = np.random.default_rng(epoch), self._protocol.batch
        samples = [self._tuning.train[i] for i in random.permutation(len(self._tuning.train))]
        self.net.train()
        for layer in self.net.modules():  # the paper's networks have no statistics that could drift
            if isinstance(layer, nn.modules.batchnorm._BatchNorm):
                layer.eval()
        for start in tqdm(range(0, len(samples), size), f"epoch {epoch + 1}", leave=False):
            factor = self._rate_factor(epoch + start / len(samples))
            for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
                group["lr"] = rate * factor
            self.optimizer.zero_grad()
            batch = samples[start : start + size]
            for images, classes in self._batches(batch, random):
                (self._loss(images, classes) * len(classes) / len(batch)).backward()
            self.optimizer.step()
        return self.accuracy(self._tuning.validation)

    def accuracy(self, samples: list[Sample]) -> float:
        self.net.eval()
        with torch.no_grad():
            right = [self.net.head(self.net(x)).argmax(1) == y for x, y in self._batches(samples)]
        return float(torch.cat(right).float().mean())

    def _rate_factor(self, epochs_done: float) -> float:
        if self._protocol.uses_adam:
            return 1
        if not self._protocol.decay:
            return 0.1 ** (epochs_done // 2)
        return (1 - epochs_done / self.epochs) ** self._protocol.decay

    def export(self, output: Path) -> None:
        """Writes the network, with its model of `confidence` fitted on the validation pictures."""
        some = self._tuning.train[:: len(self._tuning.train) // 500 + 1]
        with torch.no_grad():
            centre = torch.cat(
                [normalize(self.net.eval()(x)) for x, _ in self._batches(some)]
            ).mean(0)
        for branch in ("aux1", "aux2"):
            if hasattr(self.net.backbone, branch):  # GoogLeNet's go back to their usual shape
                getattr(self.net.backbone, branch).fc2 = nn.Linear(1024, 1000)
        network = FineTunedNetwork(self.net.cpu())
        network.centre.copy_(centre)
        draft = output.with_name(f".{output.name}.uncalibrated")
        network.save(draft, NetworkFile(self._tuning.network, {}))

        def views(samples: list[Sample], most: int) -> dict[str, list[View]]:
            groups = grouped(samples, self._tuning.by).items()
            return {
                n: [View.of(s.picture()) for s in g[:: len(g) // (most + 1) + 1]] for n, g in groups
            }

        taught, shown = (
            views(self._tuning.train, MOST_TAUGHT),
            views(self._tuning.validation, MOST_SHOWN),
        )
        models, device = self._tuning.setup
        with Recognizer(models=models, network=draft, device=device) as recognizer:
            weights = calibrate(recognizer, taught, shown)
        network.save(output, NetworkFile(self._tuning.network, weights._asdict()))
        draft.unlink()

    def _prepare_layers(self) -> list[dict]:
        net, protocol, count = self.net, self._protocol, len(self._classes)
        net.head = nn.Linear(net.size, count)
        hidden = net.hidden_layers()[::-1][: protocol.fresh_layers] if protocol.hidden_rate else []
        fresh = [net.backbone.get_submodule(path) for path in reversed(hidden)]
        usual, more = _DROPOUT_WITH_FC6 if net.hidden_layers() else _DROPOUT_WITHOUT
        self._dropout, inner, side = more if protocol.more_dropout else usual
        for name, layer in net.backbone.named_modules():
            if isinstance(layer, nn.Dropout):
                layer.p = side if "aux" in name else inner
            if name in ("aux1", "aux2"):
                layer.fc2 = nn.Linear(1024, count)
                fresh += [layer.fc1, layer.fc2][2 - protocol.fresh_layers :]
        for layer in fresh:
            layer.reset_parameters()
        net.requires_grad_(protocol.base_rate > 0)
        new = {p for layer in (net.head, *fresh) for p in layer.requires_grad_().parameters()}
        groups = [
            (net.head.parameters(), protocol.head_rate),
            ((p for layer in fresh for p in layer.parameters()), protocol.hidden_rate),
            ((p for p in net.parameters() if p not in new), protocol.base_rate),
        ]
        return [{"params": list(parameters), "lr": rate} for parameters, rate in groups if rate]

    def _loss(self, images: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
        output = self.net(images)
        features, *auxiliary = output if isinstance(output, tuple) else [output]
        logits = self.net.head(nn.functional.dropout(features, self._dropout))
        sides = auxiliary if self._protocol.fresh_layers else []
        return cross_entropy(logits, classes) + 0.3 * sum(cross_entropy(a, classes) for a in sides)

    def _batches(
        self, samples: list[Sample], random: np.random.Generator | None = None
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Yields central crops or, with `random`, randomly placed and mirrored ones."""
        for start in range(0, len(samples), _AT_ONCE):
            batch, crops = samples[start : start + _AT_ONCE], []
            for sample in batch:
                x, y, mirrored = random.integers([33, 33, 2]) if random else (16, 16, 0)
                crop = resize(sample.picture(), (256, 256))[y : y + 224, x : x + 224]
                crops.append(crop[:, ::-1] if mirrored else crop)
            classes = [self._classes.get(getattr(sample, self._tuning.by), -1) for sample in batch]
            yield (
                torch.from_numpy(np.stack(crops)).to(self.device),
                torch.tensor(classes, device=self.device),
            )
