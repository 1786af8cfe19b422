"""Naming what was taught and no more, and the calibration of `confidence`."""

from collections.abc import Sequence

import numpy as np

from benchmarks import data
from benchmarks.cases import Case, all_cases
from benchmarks.common import answers, remembering_features, row, share, taught
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.calibrating import Trial, fit, run_trial
from icub_recognition.recognition.confidence import MIN_CONFIDENCE, Cues
from icub_recognition.recognition.embedders.pretrained import PretrainedEmbedder
from icub_recognition.recognition.logistic import sigmoid

# Each data set counts once, but hots, which alone has real household siblings, counts more.
# Twins that a person could not tell apart count little, or nothing would ever be named.
_IMPORTANCE = {"hots": 5, "videos": 2}
_TWINS = {"look-alikes": 0.15, "every second taught": 0.15}


def trial_of(case: Case) -> Trial:
    with case.teach() as recognizer:
        return run_trial(recognizer, case.shown)


def fit_on(pairs: Sequence[tuple[Case, Trial]]) -> Cues:
    data_sets = [case.data_set for case, _ in pairs]
    importances = [
        _IMPORTANCE.get(case.data_set, 1)
        * _TWINS.get(case.name, 1)
        / data_sets.count(case.data_set)
        for case, _ in pairs
    ]
    return fit([trial for _, trial in pairs], importances)


def figures(trial: Trial, weights: Cues) -> tuple[float, float, float]:
    """Returns the shares of taught views named rightly and of untaught ones unknown, and the ECE."""
    confidence = sigmoid(trial.cues @ weights)
    is_named, is_taught = confidence >= MIN_CONFIDENCE, trial.is_taught
    bins = np.minimum(10 * confidence, 9).astype(int)
    error = np.abs(np.bincount(bins, confidence - trial.is_right)).sum() / len(bins)
    unknown = np.mean(~is_named[~is_taught]) if not is_taught.all() else np.nan
    return np.mean((is_named & trial.is_right)[is_taught]), unknown, error


def report(pairs: Sequence[tuple[Case, Trial]]) -> None:
    print(f"Fitted on all: {fit_on(pairs)}")
    row(
        "named rightly, untaught unknown, calibration error",
        "as shipped",
        "fitted without that set",
    )
    for case, trial in pairs:
        held_out = fit_on([pair for pair in pairs if pair[0].data_set != case.data_set])
        both = (figures(trial, w) for w in (PretrainedEmbedder.calibration.confidence, held_out))
        row(f"{case.data_set}: {case.name}", *("{:.0%}, {:.0%}, {:.2f}".format(*f) for f in both))


@remembering_features()
def run() -> None:
    report([(case, trial_of(case)) for case in all_cases()])
    _categories()
    _few_beside_many()


def _categories() -> None:
    with Recognizer() as recognizer:
        for name, paths in data.eth(lambda view: view.rank <= 5).items():
            recognizer.learn(name, data.images(paths), category=paths[0].parents[1].name)
        results = answers(recognizer, data.eth(lambda view: view.rank > 5, by="category"))
    print(
        f"Objects 6 to 10 get the right category in {share(a.category == c for c, a in results)} of views."
    )


def _few_beside_many() -> None:
    """A few cartons with five views, beside one label that holds 500 views of the others."""
    train, test = data.cartons("train"), data.cartons("test")
    few = list(train)[::4]
    many = [path for label, path in data.flat(train) if label not in few][:500]
    for count in (5, 500):
        groups = {label: train[label][:5] for label in few} | {"rest": many[:: 500 // count]}
        with taught(groups) as recognizer:
            results = answers(recognizer, {label: test[label] for label in few})
        print(f"5 views beside {count}: {share(a.label == c for c, a in results)} right.")
