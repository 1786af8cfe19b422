"""From features to an answer: which object a view is most like, and whether it is that object."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition.embedders.interface import Blocks, Calibration
from icub_recognition.recognition.rlsc import balanced_moments, balanced_rlsc, predict
from icub_recognition.recognition.sameness import unit
from icub_recognition.views import FoundAs

MAX_CANDIDATES = 5
# Detail scores are scaled by (number of views) ** -this, which helps objects with few views.
_FEW_VIEWS_EXPONENT = 0.1
_DETAIL_TOLERANCE = 0.08
_SHAPE_RIDGE = 0.2
_SHAPE_WEIGHT = 8
_SAME_KIND = 0.7  # the share of the threshold for a known object at which its category is given
_HYSTERESIS_IN_SCORE, _HYSTERESIS_IN_SIMILARITY = 0.05, 0.03


class Candidate(NamedTuple):
    label: str
    score: float


@dataclass(frozen=True)
class Answer:
    label: str | None = None  # None when the object is unknown
    category: str | None = None  # may be known when the label is not
    confidence: float = 0.0  # the probability that the best candidate is the object
    candidates: tuple[Candidate, ...] = ()  # best first
    is_background: bool = False  # it was taught as "nothing"
    object_id: int | None = None  # of the named object; it stays the same through renames


class TaughtViews:
    """The features of each object's views, and the RLSC on their shape block."""

    def __init__(
        self, groups: Sequence[np.ndarray], blocks: Blocks, previous: "TaughtViews | None" = None
    ) -> None:
        """`groups` has one (views, columns) array for each object.

        Arrays that are also in `previous`, as the very same objects, are not summed again.
        """
        self.groups, self.blocks = groups, blocks
        self._moments: np.ndarray | float = 0.0
        if not groups:
            return
        old_groups = previous.groups if previous else []
        added, removed = (
            self._shapes_only_in(groups, old_groups),
            self._shapes_only_in(old_groups, groups),
        )
        old_moments = previous._moments if previous else 0.0
        self._moments = old_moments + balanced_moments(added) - balanced_moments(removed)
        self._shapes = np.vstack([rows[:, blocks.shape] for rows in groups], dtype=np.float32)
        self._starts = np.cumsum([0, *map(len, groups)])[:-1]
        shapes = np.split(self._shapes, self._starts[1:])
        self._weights = balanced_rlsc(shapes, self._moments, _SHAPE_RIDGE)

    def shape_scores(self, shapes: np.ndarray) -> np.ndarray:
        # Squaring suppresses low shape scores, so that the detail decides among similar objects.
        return _SHAPE_WEIGHT * np.maximum(predict(self._weights, shapes), 0) ** 2

    def nearest(self, shapes: np.ndarray) -> np.ndarray:
        """Returns (shapes, objects): the cosine to each object's most similar view."""
        return np.maximum.reduceat(shapes @ self._shapes.T, self._starts, axis=1)

    def _shapes_only_in(self, groups: Sequence, others: Sequence) -> list[np.ndarray]:
        shared = set(map(id, others))
        return [rows[:, self.blocks.shape] for rows in groups if id(rows) not in shared]


class Classifier:
    """What was known at one moment. It never changes, so any thread may use it."""

    def __init__(
        self,
        objects: Sequence[KnownObject],
        views: TaughtViews,
        detail_weights: np.ndarray,
        calibration: Calibration,
    ) -> None:
        """`views` has a group for each object, and `detail_weights` a row, in the same order."""
        self.objects, self._views = list(objects), views
        self._blocks, self._threshold = views.blocks, calibration.known
        if objects:
            counts = np.array([len(rows) for rows in views.groups], np.float32)
            scales = counts**-_FEW_VIEWS_EXPONENT
            self._detail_weights = detail_weights * (scales / scales.mean())[:, None]

    def taught_rows(self) -> list[tuple[KnownObject, np.ndarray]]:
        """Returns each object with the features of its views, in the order of their ids."""
        return list(zip(self.objects, self._views.groups, strict=True))

    def score_terms(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns three (rows, objects) scores: by the detail, the shape, and the nearest view."""
        shapes = rows[:, self._blocks.shape]
        detail = predict(self._detail_weights, rows[:, self._blocks.detail])
        return detail, self._views.shape_scores(shapes), self._views.nearest(shapes)

    def fits_as_well(self, row: np.ndarray, earlier: np.ndarray, object_id: int) -> bool:
        """Whether a row's detail names the object, and is as close to its views as an earlier row's."""
        if not self.objects:
            return False
        details = np.array([row, earlier])[:, self._blocks.detail]
        best = int(predict(self._detail_weights, details[:1]).argmax())
        now, before = (details @ self._views.groups[best][:, self._blocks.detail].T).max(axis=1)
        return self.objects[best].id == object_id and bool(now > before - _DETAIL_TOLERANCE)

    def answer(
        self,
        rows: np.ndarray,
        weights: np.ndarray | None = None,
        previous_id: int | None = None,
        found_as: FoundAs | None = None,
    ) -> Answer:
        """Names one object from the features of one or more views, which `weights` averages.

        The object with `previous_id` gets a small bonus, so that a track's name does not flicker.
        A search judges an object against the rest of its picture, so its `found_as` can vouch for one.
        """
        if not self.objects:
            return Answer()
        is_previous = np.array([known.id == previous_id for known in self.objects])
        scores = np.average(sum(self.score_terms(rows)), 0, weights)
        scores = scores + _HYSTERESIS_IN_SCORE * is_previous
        order = np.argsort(-scores, kind="stable")
        best, best_views = self.objects[order[0]], self._views.groups[order[0]]
        similarity, extra = np.average(_similarity(rows, best_views, self._blocks), 1, weights)
        threshold = self._threshold + extra
        margin = scores[order[0]] - scores[order[1]] if len(order) > 1 else math.inf
        confidence = _sigmoid(23 * (similarity - threshold)) * _sigmoid(6.8 * margin - 0.4)
        is_known = bool(similarity + _HYSTERESIS_IN_SIMILARITY * is_previous[order[0]] > threshold)
        if found_as and found_as.object_id == best.id:
            is_known, confidence = True, max(confidence, found_as.confidence)

        named = (index for index in order if self.objects[index].label)
        candidates = tuple(
            Candidate(self.objects[index].label, float(scores[index]))
            for index in islice(named, MAX_CANDIDATES)
        )
        if not best.label:
            return Answer(candidates=candidates, is_background=is_known)
        category = best.category if similarity > _SAME_KIND * self._threshold else None
        if not is_known:
            return Answer(None, category or None, confidence, candidates)
        return Answer(best.label, category or None, confidence, candidates, object_id=best.id)


def fit_known_threshold(
    taught: Mapping[str, np.ndarray], held_out: Mapping[str, np.ndarray], blocks: Blocks
) -> float:
    """Returns a similarity that most views of taught objects reach, and most others do not.

    Both arguments map a class to its rows. Each class also plays an unknown object for the next.
    """
    names = [name for name in taught if name in held_out]

    def similarities(classes: list[str]) -> np.ndarray:
        pairs = zip(names, classes, strict=True)
        return np.hstack(
            [np.subtract(*_similarity(held_out[a], taught[b], blocks)) for a, b in pairs]
        )

    unknown = np.percentile(similarities(names[1:] + names[:1]), 90)
    known = np.percentile(similarities(names), 10)
    return float(min((unknown + known) / 2, known))


def _similarity(
    rows: np.ndarray, views: np.ndarray, blocks: Blocks
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each row's similarity to an object's views, and an amount to add to the threshold."""
    kinds, known_kinds = unit(rows[:, blocks.kind]), unit(views[:, blocks.kind])
    mean_kind = known_kinds.mean(axis=0)
    similarity = ((kinds @ known_kinds.T).max(axis=1) + kinds @ unit(mean_kind)) / 2
    # An apple looks the same from all sides, so even a small difference means another object.
    # With few views this uniformity is uncertain, so it is pulled toward a typical value.
    uniformity = 0.85 + (np.linalg.norm(mean_kind) - 0.85) * (len(views) - 1) / (len(views) + 2)
    # The threshold also rises for colours that the object never had: a blue mug is not the red one.
    colours = (unit(rows[:, blocks.colours]) @ unit(views[:, blocks.colours]).T).max(axis=1)
    return similarity, 1.2 * max(uniformity - 0.905, 0) + 1.5 * np.maximum(0.8 - colours, 0) ** 2


def _sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2
