"""Fits the model of `confidence` to an embedder, from trials with taught and untaught objects."""

import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from icub_recognition.errors import InputError
from icub_recognition.memory.changes import NewTake
from icub_recognition.recognition.confidence import Cues
from icub_recognition.recognition.logistic import logistic_regression
from icub_recognition.recognition.recognizer import Recognizer
from icub_recognition.views import View

Views = Mapping[str, Sequence[View]]  # by label
MOST_OBJECTS, MOST_TAUGHT, MOST_SHOWN = 24, 5, 8  # views of each object, in `calibrate`
_RIDGE = 0.003  # for each unit of importance


class Trial(NamedTuple):
    """Each array has an entry for each view that was shown."""

    cues: np.ndarray
    is_right: np.ndarray  # its best candidate is the object
    is_taught: np.ndarray


def teach_all(recognizer: Recognizer, taught: Views) -> None:
    for label, views in taught.items():
        recognizer.commit(NewTake(str(uuid.uuid4()), label, "", [view.pack() for view in views]))
    recognizer.finish_learning()


def run_trial(recognizer: Recognizer, shown: Views) -> Trial:
    labels = np.array([label for label, views in shown.items() for _ in views])
    with ThreadPoolExecutor(2) as pool:
        embeddings = pool.map(recognizer.describe, (v for views in shown.values() for v in views))
        judged = [recognizer.classifier.judge([embedding]) for embedding in embeddings]
    best = [recognizer.classifier.objects[one.order[0]].label for one in judged]
    return Trial(
        np.array([one.cues for one in judged]), labels == best, np.isin(labels, recognizer.labels)
    )


def fit(trials: Sequence[Trial], importances: Sequence[float]) -> Cues:
    """A trial's importance is shared among its views."""
    pairs = zip(trials, np.divide(importances, sum(importances)), strict=True)
    shares = np.hstack(
        [np.full(len(trial.cues), share / len(trial.cues)) for trial, share in pairs]
    )
    cues, targets = np.vstack([t.cues for t in trials]), np.hstack([t.is_right for t in trials])
    return Cues(*logistic_regression(cues, targets, _RIDGE, shares).round(2).tolist())


def calibrate(recognizer: Recognizer, taught: Views, shown: Views) -> Cues:
    """Teaches an empty recognizer all the objects, and then each half of them by itself."""
    labels = [label for label in taught if shown.get(label)]
    if len(labels) < 2:
        raise InputError("The calibration needs two objects or more, with two pictures of each.")
    labels = labels[:: (len(labels) - 1) // MOST_OBJECTS + 1]
    shown = {label: shown[label] for label in labels}
    teach_all(recognizer, {label: taught[label] for label in labels})
    trials = [run_trial(recognizer, shown)]
    for untaught in (labels[::2], labels[1::2]):
        for label in untaught:
            recognizer.forget(label)
        trials.append(run_trial(recognizer, shown))
        for label in untaught:
            recognizer.restore(label)
    return fit(trials, [1, 1, 1])
