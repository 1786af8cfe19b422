"""Names tracked objects. Each track is embedded only now and then, and its embeddings are averaged."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from icub_recognition.camera.frame import SECOND, time_jumped
from icub_recognition.recognition.classifier import Answer, Classifier
from icub_recognition.recognition.embedders.framing import frame_view
from icub_recognition.recognition.recognizer import Recognizer
from icub_recognition.views import FoundAs, TrackedObject, View

Embed = Callable[[list[View]], Iterable[np.ndarray]]
# The time between two embeddings of a track. Even a sure answer must notice a swap within 0.5 s.
_PERIOD_WHEN_UNSURE = 0.15 * SECOND
_PERIOD_WHEN_SURE = 0.38 * SECOND
_PERIOD_WHEN_STILL = 2 * SECOND  # for each object in view
_PERIOD_OF_WHOLE = 2 * SECOND
_BACKGROUND_BATCH = 4
_SURELY_IT, _SURELY_NOT_IT = 0.8, 0.01  # confidences
_STILL = 0.01  # mean difference of two thumbnails
_TRACK_TIMEOUT = 2 * SECOND
_FAST_CAMERA = 0.06 * SECOND  # between frames; a slower camera leaves time to embed in between


class _Track:
    def __init__(self) -> None:
        self.last_seen = 0
        self.last_whole: tuple[int, np.ndarray] | None = None  # a stamp and an embedding
        self._embeddings: deque[tuple[int, np.ndarray]] = deque()  # with their stamps
        self._thumbnail = np.zeros(0)
        self._answer = Answer()
        self._answered_by: Classifier | None = None
        self._is_confirmed = False  # the newest embedding by itself gives the averaged answer

    @property
    def last_embedded(self) -> int | None:
        return self._embeddings[-1][0] if self._embeddings else None

    def is_due(self, view: View, stamp: int, still_period: float) -> bool:
        """Whether a track that has an embedding needs another."""
        if self.last_embedded is None:
            return False
        confidence, waited = self._answer.confidence, stamp - self.last_embedded
        is_sure = self._is_confirmed and max(confidence, 1 - confidence) > _SURELY_IT
        if waited < (_PERIOD_WHEN_SURE if is_sure else _PERIOD_WHEN_UNSURE):
            return False
        has_changed = np.abs(view.thumbnail() - self._thumbnail).mean() > _STILL
        return has_changed or waited > still_period

    def sure_name(self, stamp: int) -> tuple[int, np.ndarray] | None:
        """Returns the object's id and a recent whole embedding, if there is no doubt about it."""
        object_id, is_sure = self._answer.object_id, self._answer.confidence > _SURELY_IT
        if not (object_id and is_sure and self._is_confirmed and self.last_whole):
            return None
        embedded, row = self.last_whole
        return (object_id, row) if stamp - embedded < _PERIOD_OF_WHOLE else None

    def add(self, view: View, row: np.ndarray, stamp: int, by_itself: Answer) -> None:
        self._is_confirmed = (
            bool(self._embeddings) and by_itself.object_id == self._answer.object_id
        )
        if not self._is_confirmed and not _SURELY_NOT_IT < by_itself.confidence < _SURELY_IT:
            self._embeddings.clear()  # the track clearly shows another object now
        self._embeddings.append((stamp, row))
        self._thumbnail, self._answered_by = view.thumbnail(), None

    def answer(self, classifier: Classifier, window: float, found_as: FoundAs | None) -> Answer:
        """Averages the embeddings of the last `window` nanoseconds. Newer ones count more."""
        if classifier is not self._answered_by:
            newest = self._embeddings[-1][0]
            while newest - self._embeddings[0][0] >= window:
                self._embeddings.popleft()
            stamps, rows = zip(*self._embeddings, strict=True)
            weights = 1 - (newest - np.array(stamps)) / window
            self._answer = classifier.answer(
                np.array(rows), weights, self._answer.object_id, found_as
            )
            self._answered_by = classifier
        return self._answer


class _Embedding(NamedTuple):
    track: _Track
    view: View
    row: np.ndarray
    stamp: int
    is_whole: bool  # if not, its shape block is that of the last whole one


class Namer:
    """Gets the tracked objects of one camera's frames, in order.

    `window` is the time in seconds over which answers are averaged. With a `background` executor,
    the frames of a fast camera do not wait while a track is embedded again, or while several new
    ones are. Those are left out until they have their answers.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        window: float,
        embed: Embed | None = None,
        background: Executor | None = None,
    ) -> None:
        self.window = window
        self._embed_views = embed or recognizer.embedder.embed
        self._recognizer, self._background = recognizer, background
        self._tracks: dict[int, _Track] = {}
        self._stamp: int | None = None
        self._pending: Future[list[_Embedding]] | None = None

    def process(
        self, stamp: int, objects: Sequence[TrackedObject]
    ) -> list[tuple[TrackedObject, Answer]]:
        """Returns the objects with their answers, without those that were taught as background."""
        classifier = self._recognizer.classifier
        if not classifier.objects:
            return [(tracked, Answer()) for tracked in objects]
        is_fast_camera = self._stamp is not None and stamp - self._stamp < _FAST_CAMERA
        tracks = self._tracks_of(objects, stamp)
        pairs = [(track, tracked.view) for track, tracked in zip(tracks, objects, strict=True)]
        if self._pending and self._pending.done():
            _add_to_tracks(self._pending.result(), classifier)
            self._pending = None

        background = self._background if is_fast_camera else None
        new = [(track, view) for track, view in pairs if track.last_embedded is None]
        # Only one old track is embedded at a time, so that a full table stalls nothing.
        still_period = _PERIOD_WHEN_STILL * len(pairs)
        due = (
            [] if self._pending else [(t, v) for t, v in pairs if t.is_due(v, stamp, still_period)]
        )
        later = sorted(due, key=lambda pair: pair[0].last_embedded or 0)[:1]
        if background and len(new) > 1 and all(tracked.track_id for tracked in objects):
            new, later = [], new[:_BACKGROUND_BATCH]
        if not background:
            new += later
        elif later and not self._pending:
            self._pending = background.submit(self._embed, later, stamp)
        _add_to_tracks(self._embed(new, stamp), classifier)

        named = [
            (tracked, track.answer(classifier, self.window * SECOND + 1, tracked.found_as))
            for tracked, track in zip(objects, tracks, strict=True)
            if track.last_embedded is not None
        ]
        return [pair for pair in named if not pair[1].is_background]

    def _embed(self, pairs: list[tuple[_Track, View]], stamp: int) -> list[_Embedding]:
        return [self._embed_one(track, view, stamp) for track, view in pairs]

    def _embed_one(self, track: _Track, view: View, stamp: int) -> _Embedding:
        """A sure name is only checked, by the detail. That spares the shape's larger network."""
        embedder, classifier = self._recognizer.embedder, self._recognizer.classifier
        if sure := track.sure_name(stamp):
            object_id, row = sure
            checked = row.copy()
            checked[embedder.blocks.detail] = embedder.detail([frame_view(view)])[0]
            if classifier.fits_as_well(checked, row, object_id):
                return _Embedding(track, view, checked, stamp, is_whole=False)
        (row,) = self._embed_views([view])
        return _Embedding(track, view, row, stamp, is_whole=True)

    def _tracks_of(self, objects: Sequence[TrackedObject], stamp: int) -> list[_Track]:
        if time_jumped(self._stamp, stamp):
            self._tracks.clear()
        self._stamp = stamp
        # A detector that does not track sends id 0, and gets an answer for each frame by itself.
        tracks = [
            self._tracks.setdefault(tracked.track_id, _Track()) if tracked.track_id else _Track()
            for tracked in objects
        ]
        for track in tracks:
            track.last_seen = stamp
        self._tracks = {
            track_id: track
            for track_id, track in self._tracks.items()
            if stamp - track.last_seen < _TRACK_TIMEOUT
        }
        return tracks


def _add_to_tracks(embeddings: list[_Embedding], classifier: Classifier) -> None:
    for track, view, row, stamp, is_whole in embeddings:
        if is_whole:
            track.last_whole = stamp, row
        track.add(view, row, stamp, classifier.answer(row[None]))
