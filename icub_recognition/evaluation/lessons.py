"""Learning from a recording: all of it, the spans that a CSV marks, or the takes that a bag holds."""

import logging
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from icub_recognition.camera.frame import SECOND, Frame, from_time
from icub_recognition.errors import InputError
from icub_recognition.evaluation.replay import timed
from icub_recognition.evaluation.spans import Span
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, counted
from icub_recognition.recognition import Recognizer
from icub_recognition.teaching.takes import Take, TakeRequest
from icub_recognition.tracking.tracker import Tracker
from icub_recognition.views import Box, TrackedObject

_log = logging.getLogger(__name__)


class Lesson:
    """Gathers the views of the most prominent object, over all its showings."""

    def __init__(self, label: str, category: str = "", span: Span | None = None) -> None:
        self.request = TakeRequest(label, clean_category(category))
        self.id, self._span = str(uuid.uuid4()), span
        self._takes: dict[int, Take] = {}
        self._frames: Counter[int] = Counter()

    def wants(self, time: float, stamp: int) -> bool:
        return self._span is None or self._span.holds(time)

    def watch(self, stamp: int, objects: Sequence[TrackedObject]) -> None:
        for tracked in objects[:1]:
            if tracked.track_id not in self._takes:
                self._takes[tracked.track_id] = Take(self.request, stamp / SECOND)
            self._takes[tracked.track_id].offer(stamp, [tracked], stamp / SECOND)
            self._frames[tracked.track_id] += 1

    def teach(self, recognizer: Recognizer) -> int:
        """Returns the number of views learnt."""
        label = self.request.label
        if not self._takes:
            raise InputError(
                f"No object was found in any frame of {label!r}, so it was not learnt."
            )
        # A track that is over in a moment was a slip of the tracker, not a showing.
        least = min(max(self._frames.values(), default=0) / 10, 10)
        views = [
            v for n, take in self._takes.items() if self._frames[n] >= least for v in take.views
        ]
        recognizer.commit(self.id, label, self.request.category, views)
        recognizer.finish_learning()
        return len(views)


class RecordedLesson(Lesson):
    """A take that a bag announces. It keeps its id, so a memory learns it only once."""

    def __init__(self, take: Any) -> None:
        super().__init__(take.label and clean_label(take.label), take.category)
        self.id = take.id
        self._box = Box.from_roi(take.box)
        self._start, self._end = from_time(take.start), from_time(take.end)

    def wants(self, time: float, stamp: int) -> bool:
        return self._start <= stamp <= self._end

    def watch(self, stamp: int, objects: Sequence[TrackedObject]) -> None:
        if objects and not self._takes:
            first = max(objects, key=lambda tracked: tracked.box.iou(self._box)).track_id
            self._takes[first] = Take(replace(self.request, track_id=first), stamp / SECOND)
        for take in self._takes.values():  # which finds its object after a gap, as it did live
            take.offer(stamp, objects, stamp / SECOND)


def give_lessons(
    lessons: Sequence[Lesson], frames: Iterable[Frame], tracker: Tracker, recognizer: Recognizer
) -> None:
    for time, frame in timed(frames):
        if wanting := [lesson for lesson in lessons if lesson.wants(time, frame.stamp)]:
            objects = tracker.process(frame).objects
            for lesson in wanting:
                lesson.watch(frame.stamp, objects)
    for lesson in lessons:
        name = (
            "the background" if lesson.request.label == BACKGROUND else repr(lesson.request.label)
        )
        _log.info("Learnt %s of %s.", counted(lesson.teach(recognizer), "view"), name)
