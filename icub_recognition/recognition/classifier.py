"""From features to an answer: which object a view is most like, and whether it is that object."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition.confidence import MIN_CONFIDENCE, Cues
from icub_recognition.recognition.embedders.colours import lost_contrast, new_strong_colours
from icub_recognition.recognition.embedders.interface import Blocks, Calibration
from icub_recognition.recognition.logistic import sigmoid
from icub_recognition.recognition.rlsc import balanced_moments, balanced_rlsc, predict
from icub_recognition.recognition.sameness import unit
from icub_recognition.views import FoundAs

MAX_CANDIDATES = 5
# Detail scores are scaled by (number of views) ** -this, which helps objects with few views.
_FEW_VIEWS_EXPONENT = 0.1
_SHAPE_RIDGE = 0.2
_SHAPE_WEIGHT, _COLOUR_WEIGHT = 8, 3
_DETAIL_TOLERANCE = 0.4  # a log distance
_OTHER_KIND, _SIBLING = 0.4, 0.6  # similarities of kind
_MANY_OBJECTS = 50  # the model of confidence was fitted with no more
_HYSTERESIS_IN_SCORE, _HYSTERESIS_IN_LOGIT = 0.05, 0.4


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
    nearest_view: int | None = None  # the id of the best candidate's most similar view


class Embedding(NamedTuple):
    row: np.ndarray
    has_mask: bool
    gains: np.ndarray | None = None  # by which its red, green and blue were relit
    improvement: float = 0  # of its detail's distance, by that relighting


class Terms(NamedTuple):
    """An object's score is their sum. Each is (rows, objects)."""

    detail: np.ndarray
    shape: np.ndarray
    nearest_shape: np.ndarray
    nearest_colours: np.ndarray


class Judgement(NamedTuple):
    order: np.ndarray  # indices of the objects, the best first
    scores: np.ndarray
    cues: Cues  # for the best
    nearest_view: int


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
        self._colours = unit(np.vstack([rows[:, blocks.colours] for rows in groups]))
        self._starts = np.cumsum([0, *map(len, groups)])[:-1]
        shapes = np.split(self._shapes, self._starts[1:])
        self._weights = balanced_rlsc(shapes, self._moments, _SHAPE_RIDGE)

    def shape_scores(self, shapes: np.ndarray) -> np.ndarray:
        # Squaring suppresses low shape scores, so that the detail decides among similar objects.
        return _SHAPE_WEIGHT * np.maximum(predict(self._weights, shapes), 0) ** 2

    def nearest_shape(self, shapes: np.ndarray) -> np.ndarray:
        """Returns (shapes, objects): the cosine to each object's most similar view."""
        return np.maximum.reduceat(shapes @ self._shapes.T, self._starts, axis=1)

    def nearest_colours(self, colours: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(unit(colours) @ self._colours.T, self._starts, axis=1)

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
        view_ids: Sequence[Sequence[int]],
    ) -> None:
        """`views`, `detail_weights` and `view_ids` have an entry for each object, in its order."""
        self.objects, self.view_ids, self._views = list(objects), view_ids, views
        self._blocks, self._calibration = views.blocks, calibration
        if objects:
            counts = np.array([len(rows) for rows in views.groups], np.float32)
            scales = counts**-_FEW_VIEWS_EXPONENT
            self._detail_weights = detail_weights * (scales / scales.mean())[:, None]

    def taught_rows(self) -> list[tuple[KnownObject, np.ndarray]]:
        """Returns each object with the features of its views, in the order of their ids."""
        return list(zip(self.objects, self._views.groups, strict=True))

    def score_terms(self, rows: np.ndarray) -> Terms:
        shapes = rows[:, self._blocks.shape]
        return Terms(
            predict(self._detail_weights, rows[:, self._blocks.detail]),
            self._views.shape_scores(shapes),
            self._views.nearest_shape(shapes),
            _COLOUR_WEIGHT * self._views.nearest_colours(rows[:, self._blocks.colours]),
        )

    def closest_in_any_light(self, row: np.ndarray) -> tuple[float, np.ndarray]:
        """Returns the best object's similarity of shape and its views, with the colours left out."""
        terms = self.score_terms(row[None])
        best = int((terms.detail + terms.shape + terms.nearest_shape).argmax())
        return float(terms.nearest_shape[0, best]), self._views.groups[best]

    def detail_distance(self, row: np.ndarray, views: np.ndarray) -> float:
        return float(log_distances(row[None], views, self._blocks.detail)[0])

    def fits_as_well(self, row: np.ndarray, earlier: np.ndarray, object_id: int) -> bool:
        """Whether a row's detail names the object, and is as close to its views as an earlier row's."""
        if not self.objects:
            return False
        best = int(predict(self._detail_weights, row[None, self._blocks.detail]).argmax())
        now, before = log_distances(
            np.array([row, earlier]), self._views.groups[best], self._blocks.detail
        )
        return self.objects[best].id == object_id and bool(now < before + _DETAIL_TOLERANCE)

    def judge(
        self,
        embeddings: Sequence[Embedding],
        weights: np.ndarray | None = None,
        previous_id: int | None = None,
    ) -> Judgement:
        """Ranks the objects for one or more views of one thing, which `weights` averages."""
        rows, blocks = np.array([one.row for one in embeddings]), self._blocks
        terms = Terms(*np.average(self.score_terms(rows), 1, weights))
        is_previous = np.array([known.id == previous_id for known in self.objects])
        scores = np.sum(terms, axis=0) + _HYSTERESIS_IN_SCORE * is_previous
        order = np.argsort(-scores, kind="stable")
        best, views = order[0], self._views.groups[order[0]]

        def mean(values: ArrayLike) -> float:
            return float(np.average(np.asarray(values), weights=weights))

        def lead(values: np.ndarray, most: float) -> float:
            return min(values[best] - np.delete(values, best).max(initial=-math.inf), most)

        def distance(block: slice | None) -> float:
            return mean(log_distances(rows, views, block)) if block else 0

        kinds, known_kinds = unit(rows[:, blocks.kind]), unit(views[:, blocks.kind])
        kind = (
            mean((kinds @ known_kinds.T).max(axis=1) + kinds @ unit(known_kinds.mean(axis=0))) / 2
        )
        colours = rows[:, blocks.colours], views[:, blocks.colours]
        cues = Cues(
            detail_distance=distance(blocks.detail),
            texture_distance=distance(blocks.textures),
            patch_distance=distance(blocks.patches),
            kind_similarity=kind,
            high_similarity=max(kind - _SIBLING, 0),
            new_colours=mean(new_strong_colours(*colours)) * max(kind - _OTHER_KIND, 0),
            lost_contrast=mean(lost_contrast(*colours)),
            detail_margin=lead(terms.detail, 0.5),
            shape_score=math.sqrt(terms.shape[best] / _SHAPE_WEIGHT),
            margin=math.log(lead(scores, 1) + 0.05),
            objects=math.log(min(len(scores), _MANY_OBJECTS)),
            is_alone=len(scores) == 1,
            has_mask=mean([one.has_mask for one in embeddings]),
            relit=mean([one.improvement for one in embeddings]),
            bias=1,
        )
        return Judgement(order, scores, cues, self.view_ids[best][int((views @ rows[-1]).argmax())])

    def logit(self, embedding: Embedding) -> float:
        return float(np.dot(self.judge([embedding]).cues, self._calibration.confidence))

    def answer(
        self,
        embeddings: Sequence[Embedding],
        min_confidence: float = MIN_CONFIDENCE,
        weights: np.ndarray | None = None,
        previous_id: int | None = None,
        found_as: FoundAs | None = None,
    ) -> Answer:
        """The object with `previous_id` gets a small bonus, so that a track's name does not flicker.

        `found_as` is evidence from elsewhere. It raises the confidence in that object.
        """
        if not self.objects:
            return Answer()
        order, scores, cues, nearest_view = self.judge(embeddings, weights, previous_id)
        best = self.objects[order[0]]
        logit = np.dot(cues, self._calibration.confidence)
        confidence = float(sigmoid(logit + _HYSTERESIS_IN_LOGIT * (best.id == previous_id)))
        if found_as and found_as.object_id == best.id:
            confidence = max(confidence, found_as.confidence)
        is_known = confidence >= min_confidence

        named = (index for index in order if self.objects[index].label)
        candidates = tuple(
            Candidate(self.objects[index].label, float(scores[index]))
            for index in islice(named, MAX_CANDIDATES)
        )
        if not best.label:
            return Answer(candidates=candidates, is_background=is_known)
        is_same_kind = is_known or cues.kind_similarity > self._calibration.same_kind
        category = best.category if is_same_kind else ""
        answer = Answer(None, category or None, confidence, candidates, nearest_view=nearest_view)
        return replace(answer, label=best.label, object_id=best.id) if is_known else answer


def log_distances(rows: np.ndarray, views: np.ndarray, block: slice) -> np.ndarray:
    """Returns, for each row, the log of its cosine distance from the nearest view."""
    return np.log(1.005 - (unit(rows[:, block]) @ unit(views[:, block]).T).max(axis=1))
