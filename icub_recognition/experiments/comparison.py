"""Chooses the methods that an experiment compares, and the trials that each one runs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from icub_recognition.experiments import splits
from icub_recognition.experiments.catalogue import tuning_and_testing
from icub_recognition.experiments.datasets import DataSet
from icub_recognition.experiments.methods import (
    FineTuned,
    Method,
    OffTheShelf,
    PaperRecipe,
    Product,
    Setup,
)
from icub_recognition.experiments.runner import Trial
from icub_recognition.experiments.sweeps import SWEEPS


def contenders(
    experiment: str, data: DataSet, trials: list[Trial], networks: list[str],
    pretrained: bool, epochs: int | None, cache: Path, setup: Setup, with_tuned: bool = False,
) -> Iterator[tuple[Method | FineTuned, list[Trial]]]:  # fmt: skip
    taught, untaught = (
        [trial for trial in trials if bool(trial.train) == kind] for kind in (True, False)
    )
    for network in networks:
        name = network if pretrained else f"{network} (random weights)"
        tuned = FineTuned(setup, name, network, "adaptive", pretrained, epochs)
        if experiment in SWEEPS:
            yield from SWEEPS[experiment](tuned, trials)
            continue
        for strategy in ("adaptive", "conservative") if with_tuned else ():
            yield replace(tuned, name=f"{name}, {strategy} fine-tuning", strategy=strategy), taught
        yield OffTheShelf(setup, name, network, pretrained), untaught
        yield PaperRecipe(setup, f"{name} + RLSC", network, pretrained), taught
        if experiment == "finetuned-features":
            for task, file in _fine_tuned(data, network, pretrained, epochs, cache, setup):
                yield PaperRecipe(setup, f"{name} tuned for {task} + RLSC", str(file)), taught
    if experiment not in SWEEPS:
        yield Product(setup), taught


def _fine_tuned(
    data: DataSet, network: str, pretrained: bool, epochs: int | None, cache: Path, setup: Setup
) -> Iterator[tuple[str, Path]]:
    """The paper's "iCWT id" and "iCWT cat". Its other two sets need ImageNet's images."""
    from icub_recognition.experiments.finetuning import Tuning, finetune

    samples = tuning_and_testing(data)[0]
    for task, by, (train, validation) in (
        ("identification", "instance", splits.with_validation(samples, Random(0))),
        ("categorization", "category", next(splits.by_instance(samples, 1))[:2]),
    ):
        tuning = Tuning(setup, network, "adaptive", by, train, validation, pretrained, epochs)
        file = cache / f"{tuning.digest}.safetensors"
        if not file.exists():
            finetune(tuning, file)
        yield task, file
