"""The paper's experiments. Each is a function that yields its trials; the runner does the rest."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from icub_recognition.errors import InputError
from icub_recognition.experiments import splits
from icub_recognition.experiments.datasets import CROPS, DataSet, grouped
from icub_recognition.experiments.kernel_rlsc import MOST_CENTRES
from icub_recognition.experiments.methods import IMAGENET_CLASSES
from icub_recognition.experiments.runner import Trial
from icub_recognition.experiments.splits import (
    CATEGORIZED,
    IDENTIFIED,
    Samples,
    drawn,
    on_day,
    papers,
)

Trials = Iterator[Trial]
_FRAMES = (10, 50, 150, 300)
_SEQUENCE = ("instance", "sequence")


class Experiment(NamedTuple):
    section: str
    x_label: str
    trials: Callable[[DataSet, int, Random], Trials]  # given the most trials for each point
    note: str = ""
    has_tuned_curves: bool = False  # the paper's figure also shows fine-tuned classifiers


def _in_imagenet(data: DataSet) -> Samples:
    if samples := [
        sample for sample in on_day(data.samples) if sample.category in IMAGENET_CLASSES
    ]:
        return samples
    raise InputError(f"The data has none of the categories {', '.join(IMAGENET_CLASSES)}.")


def off_the_shelf(data: DataSet, trials: int, random: Random) -> Trials:
    samples = _in_imagenet(data)
    yield Trial("off the shelf", "category", [], [], {"accuracy": samples})
    for train, validation, test in splits.by_instance(samples, trials):
        # The paper teaches nine objects, so validation is cut from their pictures.
        parts = splits.with_validation(train + validation, random)
        yield Trial("transferred", "category", *parts, {"accuracy": test})


def crops(data: DataSet, trials: int, random: Random) -> Trials:
    samples = _in_imagenet(data)
    if not any(sample.box for sample in samples):
        raise InputError("This needs whole frames with their img_info_LR.txt, as in iCubWorld.")
    return (Trial(crop, "category", [], [], {"accuracy": samples}, crop=crop) for crop in CROPS)


def viewpoints(data: DataSet, trials: int, random: Random) -> Trials:
    yield Trial("", "category", [], [], {"": _in_imagenet(data)})


def frames(data: DataSet, trials: int, random: Random) -> Trials:
    samples = on_day(papers(data.samples, CATEGORIZED), both_eyes=True)
    counts = splits.up_to(_FRAMES, samples, *_SEQUENCE)
    for train, validation, test in splits.by_instance(samples, trials):
        for count in sorted({*counts, *([1, 3] if len(counts) < 3 else [])}):
            pool = train if count > 150 else on_day(train)
            chosen = drawn(pool, count, _SEQUENCE, random)
            yield Trial(count, "category", chosen, on_day(validation), {"accuracy": on_day(test)})


def instances(data: DataSet, trials: int, random: Random) -> Trials:
    samples = on_day(papers(data.samples, CATEGORIZED))
    budget = min(900, *map(len, grouped(samples, "instance").values()))  # pictures per category
    for train, validation, test in splits.by_instance(samples, trials):
        objects = [group[0] for group in grouped(train, "instance").values()]
        for count in splits.up_to((1, 3, 5, 7), objects, "category"):
            names = {sample.instance for sample in drawn(objects, count, ["category"], random)}
            chosen = drawn([s for s in train if s.instance in names], budget, ["category"], random)
            yield Trial(count, "category", chosen, validation, {"accuracy": test})


def _by_sequence(samples: Samples) -> dict[str, Samples]:
    return {f"tested on {name}": group for name, group in grouped(samples, "sequence").items()}


def invariance(data: DataSet, trials: int, random: Random) -> Trials:
    for train, validation, test in splits.by_instance(
        on_day(papers(data.samples, CATEGORIZED)), trials
    ):
        pools = grouped(train, "sequence") | {"all": train}
        size = min(len(group) for group in grouped(train, "category", "sequence").values())
        for name, pool in pools.items():
            checked = [sample for sample in validation if name in (sample.sequence, "all")]
            for variant, count in (("small", max(size // 7, 1)), ("large", size)):
                chosen = drawn(pool, count, ["category"], random)
                yield Trial(name, "category", chosen, checked, _by_sequence(test), variant)


def identification(data: DataSet, trials: int, random: Random) -> Trials:
    train, test = splits.own_split(on_day(papers(data.samples, IDENTIFIED)))
    for count in splits.up_to((5, *_FRAMES), train, "instance"):
        parts = splits.with_validation(drawn(train, count, ["instance"], random), random)
        yield Trial(count, "instance", *parts, {"accuracy": test})


def _across_sequences(samples: Samples, counts: tuple[int, ...], random: Random) -> Trials:
    for name, pool in grouped(samples, "sequence").items():
        others = _by_sequence([sample for sample in samples if sample.sequence != name])
        for count in counts:
            parts = splits.with_validation(drawn(pool, count, ["instance"], random), random)
            yield Trial(name, "instance", *parts, others, f"up to {count} frames")


def identification_invariance(data: DataSet, trials: int, random: Random) -> Trials:
    return _across_sequences(on_day(papers(data.samples, IDENTIFIED)), (10, 150), random)


def tuning_and_testing(data: DataSet) -> tuple[Samples, Samples]:
    """The categories that features are fine-tuned on, and the others, which they are tested on."""
    samples = on_day(data.samples)
    names = list(grouped(samples, "category"))
    tuned, tested = list(splits.FINE_TUNED_ON), list(IDENTIFIED)
    if not {*tuned, *tested} <= set(names):
        tuned, tested = names[::2], names[1::2]
    if len(names) < 4:
        raise InputError("This needs at least four categories.")
    return [s for s in samples if s.category in tuned], [s for s in samples if s.category in tested]


def finetuned_features(data: DataSet, trials: int, random: Random) -> Trials:
    return _across_sequences(tuning_and_testing(data)[1], (10,), random)


def washington(data: DataSet, trials: int, random: Random) -> Trials:
    listing = next(data.root.rglob("testinstance_ids.txt"), None)
    if data.name != "Washington RGB-D" or listing is None:
        raise InputError(f"This needs Washington RGB-D, with testinstance_ids.txt, in {data.root}.")
    for block in re.split(r"\*+ *trial \d+ *\*+", listing.read_text())[1 : trials + 1]:
        names = set(block.split())
        train, test = (
            [s for s in data.samples if (s.instance in names) == t] for t in (False, True)
        )
        yield Trial(
            "categorization", "category", *splits.with_validation(train, random), {"accuracy": test}
        )
    train, test = splits.own_split(data.samples)
    yield Trial(
        "identification", "instance", *splits.with_validation(train, random), {"accuracy": test}
    )


def _on_both_days(trial: Trial, data: DataSet) -> Trial:
    (test,) = trial.tests.values()
    wanted = set(grouped(test, *_SEQUENCE))
    later = [
        sample for sample in on_day(data.samples, 1) if (sample.instance, sample.sequence) in wanted
    ]
    return replace(trial, tests={f"{trial.by}, same day": test, f"{trial.by}, another day": later})


def small_and_large(data: DataSet, trials: int, random: Random) -> Trials:
    """The two categorization tasks on which the paper chose its hyperparameters."""
    train, validation, test = next(splits.by_instance(on_day(papers(data.samples, CATEGORIZED)), 1))
    count = min(170, len(train) // len(grouped(train, "category")) // 4 + 1)
    for variant, chosen in (("small", drawn(train, count, ["category"], random)), ("large", train)):
        yield _on_both_days(Trial("", "category", chosen, validation, {"": test}, variant), data)


def nystrom(data: DataSet, trials: int, random: Random) -> Trials:
    for trial in small_and_large(data, trials, random):
        size = len(trial.train)
        for count in np.geomspace(math.sqrt(size), min(size, MOST_CENTRES), 5).round():
            yield replace(trial, x=int(count), centres=int(count))


def days(data: DataSet, trials: int, random: Random) -> Trials:
    if not on_day(data.samples, 1):
        raise InputError("This needs objects that were recorded on two days.")
    for experiment in (frames, identification):
        yield from (_on_both_days(trial, data) for trial in experiment(data, trials, random))


def incremental(data: DataSet, trials: int, random: Random) -> Trials:
    train, test = splits.own_split(on_day(papers(data.samples, IDENTIFIED)))
    for _ in range(min(trials, 3)):
        order = random.sample(names := list(grouped(train, "instance")), len(names))
        for count in sorted(set(np.geomspace(2, len(order), 7).round().astype(int).tolist())):
            known, shown = (
                [s for s in part if s.instance in order[:count]] for part in (train, test)
            )
            parts = splits.with_validation(drawn(known, 50, ["instance"], random), random)
            yield Trial(count, "instance", *parts, {"accuracy": shown})


_RECONSTRUCTED = "The map from iCubWorld's categories to 11 ImageNet classes is reconstructed."
_TABLES = """The paper's Tables 4 and 5, with RLSC (categorization, identification):
  CaffeNet 83.1 ± 2.8, 94.0; GoogLeNet 84.6 ± 2.8, 94.3;
  VGG-16 87.5 ± 2.3, 94.5; ResNet-50 89.4 ± 3.1, 96.0"""
EXPERIMENTS = {
    "off-the-shelf": Experiment("4.1", "", off_the_shelf, _RECONSTRUCTED),
    "crops": Experiment("B.1", "crop", crops, _RECONSTRUCTED),
    "viewpoints": Experiment("B.3", "frame", viewpoints, _RECONSTRUCTED),
    "frames": Experiment("4.2.1", "frames per sequence", frames, has_tuned_curves=True),
    "instances": Experiment("4.2.2", "objects per category", instances, has_tuned_curves=True),
    "invariance": Experiment("4.3", "taught on", invariance),
    "identification": Experiment("5.1", "frames per object", identification, has_tuned_curves=True),
    "identification-invariance": Experiment("5.2", "taught on", identification_invariance),
    "finetuned-features": Experiment("5.2.1", "taught on", finetuned_features),
    "washington": Experiment("6", "", washington, _TABLES, has_tuned_curves=True),
    "nystrom": Experiment("C.1", "Nyström centres", nystrom),
    "learning-rates": Experiment("C.2.2", "base learning rate", small_and_large),
    "tuning-choices": Experiment("C.2.2", "", small_and_large),
    "days": Experiment("E", "frames", days, has_tuned_curves=True),
    "incremental": Experiment("7", "objects taught so far", incremental),
}
