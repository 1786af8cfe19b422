"""From features to an answer: which object it is most like, and whether it is that object."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition.features import (
    COLOURS,
    DETAIL_COLUMNS,
    FAMILIAR,
    KIND,
    SHAPE_COLUMNS,
)
from icub_recognition.recognition.rlsc import balanced_moments, balanced_rlsc, predict
from icub_recognition.recognition.sameness import unit

MAX_CANDIDATES = 5
_LIFT = 0.1  # of objects with few views; more would let them take over those with many
_SHAPE_RIDGE = 0.2
_SHAPE_WEIGHT = 8
_SAME_KIND = 0.7  # of the likeness that a known object needs
_FAVOUR_IN_SCORE, _FAVOUR_IN_LIKENESS = 0.05, 0.03


class Candidate(NamedTuple):
    label: str
    score: float


@dataclass(frozen=True)
class Answer:
    label: str | None = None  # None when unknown
    category: str | None = None  # may be known when the label is not
    confidence: float = 0.0  # the probability that the best candidate is the object
    candidates: tuple[Candidate, ...] = ()  # best first
    is_background: bool = False  # it was taught as "nothing"
    object_id: int | None = None  # of the named object; it stays the same through renames


class TaughtViews:
    """The features of each object's views, and the shape RLSC, which is solved from them."""

    def __init__(self, groups: Sequence[np.ndarray], before: "TaughtViews | None" = None) -> None:
        """The very same arrays that `before` had are not summed again."""
        self.groups = groups
        self._moments: np.ndarray | float = 0.0
        if not groups:
            return
        old = before.groups if before else []
        self._moments = before._moments if before else 0.0
        for these, others, sign in ((groups, old, 1), (old, groups, -1)):
            shared = set(map(id, others))
            changed = [rows[:, SHAPE_COLUMNS] for rows in these if id(rows) not in shared]
            self._moments = self._moments + sign * balanced_moments(changed)
        self._shapes = np.vstack([rows[:, SHAPE_COLUMNS] for rows in groups], dtype=np.float32)
        self._starts = np.cumsum([0, *map(len, groups)])[:-1]
        shapes = np.split(self._shapes, self._starts[1:])
        self._weights = balanced_rlsc(shapes, self._moments, _SHAPE_RIDGE)

    def shape_scores(self, shapes: np.ndarray) -> np.ndarray:
        # Squared, the shape speaks only when it is sure, and leaves look-alikes to the detail.
        return _SHAPE_WEIGHT * np.maximum(predict(self._weights, shapes), 0) ** 2

    def nearest(self, shapes: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(shapes @ self._shapes.T, self._starts, axis=1)


class Classifier:
    """What was known at one moment. It never changes, so any thread may use it."""

    def __init__(
        self,
        objects: Sequence[KnownObject],
        views: TaughtViews,
        detail_weights: np.ndarray,
        familiar: float = FAMILIAR,
    ) -> None:
        """Each object comes with its group of views, and with its row of the detail RLSC."""
        self.objects, self._views, self._familiar = list(objects), views, familiar
        if objects:
            lift = np.array([len(rows) for rows in views.groups], np.float32) ** -_LIFT
            self._detail_weights = detail_weights * (lift / lift.mean())[:, None]

    def taught_rows(self) -> list[tuple[KnownObject, np.ndarray]]:
        """Returns each object with the features of its views, in the order of their ids."""
        return list(zip(self.objects, self._views.groups, strict=True))

    def score_terms(self, looks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Looks × objects: by the detail, by the shape, and by the nearest view's shape."""
        shapes = looks[:, SHAPE_COLUMNS]
        detail = predict(self._detail_weights, looks[:, DETAIL_COLUMNS])
        return detail, self._views.shape_scores(shapes), self._views.nearest(shapes)

    def answer(
        self, looks: np.ndarray, weights: np.ndarray | None = None, favoured: int | None = None
    ) -> Answer:
        """For the features of one view, or the weighted mean over several views of one object.

        The object with the id `favoured` gets a small bonus, so that a track's name does not flicker.
        """
        if not self.objects:
            return Answer()
        is_favoured = np.array([known.id == favoured for known in self.objects])
        scores = (
            np.average(sum(self.score_terms(looks)), 0, weights) + _FAVOUR_IN_SCORE * is_favoured
        )
        order = np.argsort(-scores, kind="stable")[: MAX_CANDIDATES + 1]
        best = self.objects[order[0]]
        likeness, handicap = np.average(_likeness(looks, self._views.groups[order[0]]), 1, weights)
        needed = self._familiar + handicap
        margin = scores[order[0]] - scores[order[1]] if len(order) > 1 else math.inf
        confidence = _sigmoid(23 * (likeness - needed)) * _sigmoid(6.8 * margin - 0.4)
        is_known = bool(likeness + _FAVOUR_IN_LIKENESS * is_favoured[order[0]] > needed)

        ranked = [Candidate(self.objects[i].label, float(scores[i])) for i in order]
        candidates = tuple(one for one in ranked if one.label)[:MAX_CANDIDATES]
        if not best.label:
            return Answer(candidates=candidates, is_background=is_known)
        category = best.category if likeness > _SAME_KIND * self._familiar else None
        if not is_known:
            return Answer(None, category or None, confidence, candidates)
        return Answer(best.label, category or None, confidence, candidates, object_id=best.id)


def calibrate_familiar(
    taught: Mapping[str, np.ndarray], held_out: Mapping[str, np.ndarray]
) -> float:
    """For another network: a likeness that most known views reach, and most strangers do not.

    Each class's held-out views are strangers to the class after it.
    """
    names = [name for name in taught if name in held_out]
    known, strangers = (
        np.concatenate(
            [
                np.subtract(*_likeness(held_out[a], taught[b]))
                for a, b in zip(names, others, strict=True)
            ]
        )
        for others in (names, names[1:] + names[:1])
    )
    low, high = np.percentile(strangers, 90), np.percentile(known, 10)
    return float(min((low + high) / 2, high))


def _likeness(looks: np.ndarray, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each look: how like the object of these views it is, and how much more than usual it needs."""
    kinds, known_kinds = unit(looks[:, KIND]), unit(views[:, KIND])
    typical = known_kinds.mean(axis=0)
    likeness = ((kinds @ known_kinds.T).max(axis=1) + kinds @ unit(typical)) / 2
    # An apple looks the same from all sides, so what differs from it even a little is not it.
    # A few views do not show that yet.
    sameness = 0.85 + (np.linalg.norm(typical) - 0.85) * (len(views) - 1) / (len(views) + 2)
    # A blue mug is of the red mug's kind, but is not the red mug.
    colours = (unit(looks[:, COLOURS]) @ unit(views[:, COLOURS]).T).max(axis=1)
    handicap = 1.2 * max(sameness - 0.905, 0) + 1.5 * np.maximum(0.8 - colours, 0) ** 2
    return likeness, handicap


def _sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2
