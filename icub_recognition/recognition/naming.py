"""Names tracked objects. Each track is embedded only now and then, and its embeddings are averaged."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from icub_recognition.camera.frame import SECOND, time_jumped
from icub_recognition.recognition.classifier import Answer, Classifier, Embedding
from icub_recognition.recognition.recognizer import Recognizer
from icub_recognition.recognition.relighting import with_detail_of
from icub_recognition.recognition.sameness import Limits, distances
from icub_recognition.views import FoundAs, TrackedObject, View

Embed = Callable[[View], Embedding]
# The time between two embeddings of a track. Even a sure answer must notice a swap within 0.5 s.
_PERIOD_WHEN_UNSURE = 0.15 * SECOND
_PERIOD_WHEN_SURE = 0.38 * SECOND
_PERIOD_WHEN_STILL = 2 * SECOND  # for each object in view
_PERIOD_OF_WHOLE = 2 * SECOND
_BACKGROUND_BATCH = 4
_SURELY_IT, _UNLIKELY, _SURELY_NOT_IT = 0.8, 0.05, 0.01  # confidences
_CARRIED_CONFIDENCE = 0.7
_TURNING = 0.9  # the most distance, as in `sameness`, between two looks at one object
_GAP, _LONGEST_CARRY = 0.3 * SECOND, 5 * SECOND
_STILL = 0.01  # mean difference of two thumbnails
_TRACK_TIMEOUT = 2 * SECOND
_FAST_CAMERA = 0.06 * SECOND  # between frames; a slower camera leaves time to embed in between


class _Sample(NamedTuple):
    stamp: int
    embedding: Embedding
    is_whole: bool  # if not, its shape is that of the last whole one


class _Track:
    def __init__(self) -> None:
        self.last_seen = 0
        self._samples: deque[_Sample] = deque()
        self._last_whole: _Sample | None = None
        self._thumbnail = np.zeros(0)
        self._answer = Answer()
        self._answered_by: tuple[Classifier, float] | None = None
        self._is_confirmed = False  # the newest embedding by itself gives the averaged answer
        # Its last sure name, with the stamp. That holds while it turns to a side that was not taught.
        self._carried: tuple[FoundAs, int] | None = None

    @property
    def last_embedded(self) -> int | None:
        return self._samples[-1].stamp if self._samples else None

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

    def sure_name(self, stamp: int) -> tuple[int, Embedding] | None:
        """Returns the object's id and a recent whole embedding, if there is no doubt about it."""
        object_id, whole = self._answer.object_id, self._last_whole
        if not (
            object_id and whole and self._is_confirmed and self._answer.confidence > _SURELY_IT
        ):
            return None
        return (object_id, whole.embedding) if stamp - whole.stamp < _PERIOD_OF_WHOLE else None

    def note_gap(self) -> None:
        """It was out of sight, so it may have been swapped."""
        self._carried = None

    def add(self, view: View, sample: _Sample, by_itself: Answer, limits: Limits) -> None:
        self._is_confirmed = bool(self._samples) and by_itself.object_id == self._answer.object_id
        last = self._samples[-1] if self._samples else sample
        has_jumped = (
            distances(sample.embedding.row[None], last.embedding.row[None], limits) > _TURNING
        )
        if by_itself.object_id and by_itself.confidence > _SURELY_IT:
            self._carried = FoundAs(by_itself.object_id, _CARRIED_CONFIDENCE), sample.stamp
        elif self._carried and (has_jumped or sample.stamp - self._carried[1] > _LONGEST_CARRY):
            self._carried = None
        least = _UNLIKELY if has_jumped else _SURELY_NOT_IT
        if not self._is_confirmed and not least < by_itself.confidence < _SURELY_IT:
            self._samples.clear()  # the track clearly shows something else now
        self._samples.append(sample)
        self._last_whole = sample if sample.is_whole else self._last_whole
        self._thumbnail, self._answered_by = view.thumbnail(), None

    def answer(
        self, classifier: Classifier, min_confidence: float, window: float, found_as: FoundAs | None
    ) -> Answer:
        """Averages the embeddings of the last `window` nanoseconds. Newer ones count more."""
        if self._answered_by != (classifier, min_confidence):
            newest = self._samples[-1].stamp
            while newest - self._samples[0].stamp >= window:
                self._samples.popleft()
            stamps, embeddings, _ = zip(*self._samples, strict=True)
            weights = 1 - (newest - np.array(stamps)) / window
            found_as = found_as or (self._carried[0] if self._carried else None)
            self._answer = classifier.answer(
                embeddings, min_confidence, weights, self._answer.object_id, found_as
            )
            self._answered_by = classifier, min_confidence
        return self._answer


_Embedded = list[tuple[_Track, View, _Sample]]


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
        self.is_behind = False  # the last frame had new objects that it has not answered for yet
        self._describe = embed or recognizer.describe
        self._recognizer, self._background = recognizer, background
        self._tracks: dict[int, _Track] = {}
        self._stamp: int | None = None
        self._pending: Future[_Embedded] | None = None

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
            self._add(self._pending.result(), classifier)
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
        self._add(self._embed(new, stamp), classifier)

        self.is_behind = any(track.last_embedded is None for track in tracks)
        named = [
            (
                tracked,
                track.answer(
                    classifier,
                    self._recognizer.min_confidence,
                    self.window * SECOND + 1,
                    tracked.found_as,
                ),
            )
            for tracked, track in zip(objects, tracks, strict=True)
            if track.last_embedded is not None
        ]
        return [pair for pair in named if not pair[1].is_background]

    def _embed(self, pairs: list[tuple[_Track, View]], stamp: int) -> _Embedded:
        return [(track, view, self._sample(track, view, stamp)) for track, view in pairs]

    def _sample(self, track: _Track, view: View, stamp: int) -> _Sample:
        """A sure name is only checked, by the detail. That spares the shape's larger network."""
        if sure := track.sure_name(stamp):
            object_id, whole = sure
            checked = with_detail_of(self._recognizer.embedder, view, whole)
            if self._recognizer.classifier.fits_as_well(checked.row, whole.row, object_id):
                return _Sample(stamp, checked, is_whole=False)
        return _Sample(stamp, self._describe(view), is_whole=True)

    def _add(self, embedded: _Embedded, classifier: Classifier) -> None:
        recognizer = self._recognizer
        for track, view, sample in embedded:
            by_itself = classifier.answer([sample.embedding], recognizer.min_confidence)
            track.add(view, sample, by_itself, recognizer.embedder.calibration.same_object)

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
            if stamp - track.last_seen > _GAP:
                track.note_gap()
            track.last_seen = stamp
        self._tracks = {
            track_id: track
            for track_id, track in self._tracks.items()
            if stamp - track.last_seen < _TRACK_TIMEOUT
        }
        return tracks
