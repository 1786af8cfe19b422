"""Top-1 on single images beside the baseline, with weights chosen on the other data sets too."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks import baseline, cases, data
from benchmarks.cases import Case, whole
from benchmarks.common import remembering_features, row
from icub_recognition.views import View

# Factors on the four terms of the score. The product's own are all 1.
_GRID = [np.array(g) for g in product([1], (0.5, 1, 2), (0, 1, 2), (0, 1 / 3, 1, 2))]
_WITHOUT = {
    "the detail's RLSC": [0, 1, 1, 1],
    "the shape's RLSC": [1, 0, 1, 1],
    "the nearest shape": [1, 1, 0, 1],
    "the nearest colours": [1, 1, 1, 0],
}


class Task(NamedTuple):
    case: Case
    terms: np.ndarray  # (shown views, 4, objects)
    truth: np.ndarray
    baseline: float

    def accuracy(self, factors: object = (1, 1, 1, 1)) -> float:
        return float(np.mean((np.array(factors) @ self.terms).argmax(axis=1) == self.truth))

    def error_ratio(self, factors: object = (1, 1, 1, 1)) -> float:
        return (1 - self.accuracy(factors)) / (1 - self.baseline)


def all_cases() -> Iterator[Case]:
    test = whole(data.cartons("test"))
    yield Case("cartons", "cartons", whole(data.cartons("train")), test)
    yield Case("cartons", "cartons-5", whole(data.cartons("train", 5)), test)
    sides = (whole(data.eth(lambda v, level=level: v.is_level == level)) for level in (True, False))
    yield Case("eth80", "eth-views", *sides)
    by_kind = whole(data.eth(lambda view: True, by="category"))
    parts = (
        {k: views[part] for k, views in by_kind.items()} for part in (slice(82), slice(82, None))
    )
    yield Case("eth80", "eth-category", *parts)
    yield next(case for case in cases.hots() if case.name == "all taught")._replace(name="hots")
    first, second = cases.lmo()
    yield Case("lmo", "lmo", first.taught | second.taught, first.shown)


def task_of(case: Case) -> Task:
    taught, shown = ([(n, v) for n, views in s.items() for v in views] for s in case[2:])
    with case.teach() as recognizer, ThreadPoolExecutor(2) as pool:
        rows = np.array([one.row for one in pool.map(recognizer.describe, (v for _, v in shown))])
        terms = np.stack(recognizer.classifier.score_terms(rows), axis=1)
        labels = [known.label for known in recognizer.classifier.objects]
        arguments = []
        for pairs in (taught, shown):
            features = pool.map(_baseline_features, (view for _, view in pairs))
            arguments += [np.array(list(features)), [label for label, _ in pairs]]
    truth = np.array([labels.index(label) for label, _ in shown])
    return Task(
        case._replace(taught={}, shown={}), terms, truth, baseline.best_accuracy(*arguments)
    )


_FEATURES: dict[int, np.ndarray] = {}


def _baseline_features(view: View) -> np.ndarray:
    """Where there is a mask, it gets a square 1.15 times the object's box."""
    square = view.box.square(round(1.15 * max(view.box[2:]))).inside(view.image)
    image = view.image if view.mask is None else view.image[square.slices]
    if (key := hash(image.tobytes())) not in _FEATURES:
        _FEATURES[key] = baseline.features(image)
    return _FEATURES[key]


@remembering_features()
def run() -> None:
    tasks, ratios = list(map(task_of, all_cases())), []
    row("task", "baseline", "ours", "error ratio", "with weights chosen without its data set")
    for task in tasks:
        others = [one for one in tasks if one.case.data_set != task.case.data_set]
        chosen = min(_GRID, key=lambda g, others=others: sum(o.error_ratio(g) for o in others))
        ratios.append((task.error_ratio(), task.error_ratio(chosen)))
        row(task.case.name, f"{task.baseline:.1%}", f"{task.accuracy():.1%}", *ratios[-1])
    row("mean", "", "", *np.mean(ratios, axis=0))
    row("error ratio without", *(task.case.name for task in tasks))
    for name, factors in _WITHOUT.items():
        row(name, *(task.error_ratio(factors) for task in tasks))
