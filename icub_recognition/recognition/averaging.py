"""Naming tracked objects: the networks run only when there is something new, and looks add up."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from icub_recognition.camera.frame import SECOND, time_jumped
from icub_recognition.recognition.classifier import Answer, Classifier
from icub_recognition.recognition.recognizer import Recognizer
from icub_recognition.views import TrackedObject, View

Describe = Callable[[list[View]], Iterable[np.ndarray]]
# Between two looks at an object. Even a sure answer must notice a swap within half a second.
_WHEN_UNSURE, _WHEN_SURE, _WHEN_STILL = 0.15 * SECOND, 0.38 * SECOND, 2 * SECOND
_SURE, _NOT_IT = 0.8, 0.01  # confidences
_STILL = 0.01  # mean difference of two thumbnails
_KEPT_UNSEEN = 2 * SECOND
_QUICK = 0.06 * SECOND  # between frames; a slower camera leaves time for a look


class _Track:
    def __init__(self) -> None:
        self.seen = 0
        self._looks: deque[tuple[int, np.ndarray]] = deque()  # stamp and features
        self._thumbnail = np.zeros(0)
        self._answer = Answer()
        self._answered_by: Classifier | None = None
        self._is_confirmed = False  # the last look alone said what the looks before it had

    @property
    def last_look(self) -> int | None:
        return self._looks[-1][0] if self._looks else None

    def is_due(self, view: View, stamp: int) -> bool:
        if self.last_look is None:
            return False
        confidence, waited = self._answer.confidence, stamp - self.last_look
        is_sure = self._is_confirmed and max(confidence, 1 - confidence) > _SURE
        if waited < (_WHEN_SURE if is_sure else _WHEN_UNSURE):
            return False
        return waited > _WHEN_STILL or np.abs(view.thumbnail() - self._thumbnail).mean() > _STILL

    def add_look(self, view: View, features: np.ndarray, stamp: int, alone: Answer) -> None:
        self._is_confirmed = bool(self._looks) and alone.object_id == self._answer.object_id
        if not self._is_confirmed and not _NOT_IT < alone.confidence < _SURE:
            self._looks.clear()  # it is plainly another object now
        self._looks.append((stamp, features))
        self._thumbnail, self._answered_by = view.thumbnail(), None

    def answer(self, classifier: Classifier, window: float) -> Answer:
        """From the looks of the last `window` nanoseconds; the newer, the more they count."""
        if classifier is not self._answered_by:
            newest = self._looks[-1][0]
            while newest - self._looks[0][0] >= window:
                self._looks.popleft()
            stamps, rows = zip(*self._looks, strict=True)
            weights = 1 - (newest - np.array(stamps)) / window
            self._answer = classifier.answer(np.array(rows), weights, self._answer.object_id)
            self._answered_by = classifier
        return self._answer


class _Look(NamedTuple):
    track: _Track
    view: View
    features: np.ndarray
    stamp: int


def _add(looks: list[_Look], classifier: Classifier) -> None:
    for track, view, features, stamp in looks:
        track.add_look(view, features, stamp, classifier.answer(features[None]))


class StreamRecognizer:
    """With `background`, a quick camera's frames do not wait for further looks at a track."""

    def __init__(
        self,
        recognizer: Recognizer,
        window: float,
        describe: Describe | None = None,
        background: Executor | None = None,
    ) -> None:
        self._describe = describe or recognizer.extractor.describe
        self.window = window
        self._recognizer, self._background = recognizer, background
        self._tracks: dict[int, _Track] = {}
        self._stamp: int | None = None
        self._looking: Future[list[_Look]] | None = None

    def process(
        self, stamp: int, objects: Sequence[TrackedObject]
    ) -> list[tuple[TrackedObject, Answer]]:
        """The objects with their answers, less what was taught as background."""
        classifier = self._recognizer.classifier
        if not classifier.objects:
            return [(tracked, Answer()) for tracked in objects]
        is_quick = self._stamp is not None and stamp - self._stamp < _QUICK
        tracks = self._tracks_of(objects, stamp)
        pairs = [(track, tracked.view) for track, tracked in zip(tracks, objects, strict=True)]
        if self._looking and self._looking.done():
            _add(self._looking.result(), classifier)
            self._looking = None
        # All new objects, and one of the others, so that a full table does not stall the stream.
        batch = [(track, view) for track, view in pairs if track.last_look is None]
        due = [pair for pair in pairs if not self._looking and pair[0].is_due(pair[1], stamp)]
        oldest = sorted(due, key=lambda pair: pair[0].last_look or 0)[:1]
        if oldest and is_quick and self._background:
            self._looking = self._background.submit(self._look, oldest, stamp)
        else:
            batch += oldest
        _add(self._look(batch, stamp), classifier)
        answers = [track.answer(classifier, self.window * SECOND + 1) for track in tracks]
        return [pair for pair in zip(objects, answers, strict=True) if not pair[1].is_background]

    def _look(self, pairs: list[tuple[_Track, View]], stamp: int) -> list[_Look]:
        rows = self._describe([view for _, view in pairs]) if pairs else []
        return [_Look(*pair, row, stamp) for pair, row in zip(pairs, rows, strict=True)]

    def _tracks_of(self, objects: Sequence[TrackedObject], stamp: int) -> list[_Track]:
        if time_jumped(self._stamp, stamp):
            self._tracks.clear()
        self._stamp = stamp
        # A detector that does not track sends id 0, and gets an answer for each frame alone.
        tracks = [
            self._tracks.setdefault(tracked.track_id, _Track()) if tracked.track_id else _Track()
            for tracked in objects
        ]
        for track in tracks:
            track.seen = stamp
        self._tracks = {n: t for n, t in self._tracks.items() if stamp - t.seen < _KEPT_UNSEEN}
        return tracks
