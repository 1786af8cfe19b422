"""Learning from a recording: all of it, the spans that a CSV marks, or the takes that a bag holds."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from icub_recognition.camera.frame import Frame, from_time
from icub_recognition.errors import InputError, TeachingError
from icub_recognition.evaluation.replay import log_new_notes, timed
from icub_recognition.evaluation.spans import Span
from icub_recognition.labels import clean_category, clean_label, counted
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.teaching.lessons import Lesson, Lessons
from icub_recognition.teaching.takes import Take, TakeRequest
from icub_recognition.views import Box, TrackedObject

_log = logging.getLogger(__name__)


class ReplayedTake:
    """A take of the most prominent object, or the one at `roi`, in a recording or a span of it."""

    # Nobody watches which object is chosen, so a recording that returns to a thing is ambiguous.
    most_swaps = 1

    def __init__(
        self, label: str, category: str = "", span: Span | None = None, roi: Box | None = None
    ) -> None:
        self.take = Take(TakeRequest(label, clean_category(category)), 0)
        self._span, self._roi = span, roi or (span.box if span else None)
        self._choice: Future[int] | None = None

    def prepare(self, tracker: Tracker) -> None:
        """Is called before each frame that the take wants."""
        if self._roi and not self._choice:
            self._choice = tracker.detector.choice.request(self._roi)

    def wants(self, time: float, stamp: int) -> bool:
        return self._span is None or self._span.holds(time)

    def watch(self, time: float, stamp: int, objects: Sequence[TrackedObject]) -> None:
        if self._choice and self._choice.done():
            self.take.request = replace(self.take.request, track_id=self._choice.result())
        self.take.offer(stamp, objects, time)

    def teach(self, recognizer: Recognizer) -> str:
        """Returns what was learnt, as a sentence."""
        take, request = self.take, self.take.request
        name = repr(request.label) if request.label else "the background"
        if recognizer.store.views_of_take(take.id):
            return f"The memory has had this take of {name} already."
        if not take.views:
            raise InputError(f"No object was found in any frame of {name}, so it was not learnt.")
        lesson = Lesson(take.id, request.label, request.category, take.views, take.frames)
        try:
            kept = Lessons(recognizer).learn(replace(lesson, most_swaps=self.most_swaps)).kept
        except TeachingError as error:
            raise InputError(
                f"Cannot learn {name}. {error} --video shows what the tracker found; choose a "
                "part with --frames or an object with --roi, or hide the robot's body with ignore_mask:=FILE."
            ) from error
        recognizer.finish_learning()
        sentence = f"Learnt {counted(sum(kept), 'view')} of {name}."
        if not all(kept):
            sentence += f" Left out {kept.count(False)} that seemed to show something else."
        return sentence


class AnnouncedTake(ReplayedTake):
    """A take that a bag announces. It keeps its id, so a memory learns it only once."""

    most_swaps = Lesson.most_swaps

    def __init__(self, announced: Any) -> None:
        super().__init__(announced.label and clean_label(announced.label), announced.category)
        self.take.id = announced.id or self.take.id
        self._box = Box.from_roi(announced.box)
        self._start, self._end = from_time(announced.start), from_time(announced.end)

    def wants(self, time: float, stamp: int) -> bool:
        return self._start <= stamp <= self._end

    def watch(self, time: float, stamp: int, objects: Sequence[TrackedObject]) -> None:
        # A take begins with the first object that it is offered.
        super().watch(time, stamp, sorted(objects, key=lambda one: -one.box.iou(self._box)))


def give_lessons(
    takes: Sequence[ReplayedTake], frames: Iterable[Frame], tracker: Tracker, recognizer: Recognizer
) -> None:
    logged: set[str] = set()
    for time, frame in timed(frames):
        if wanting := [take for take in takes if take.wants(time, frame.stamp)]:
            for take in wanting:
                take.prepare(tracker)
            sighting = tracker.process(frame)
            log_new_notes(sighting.notes, frame, logged)
            for take in wanting:
                take.watch(time, frame.stamp, sighting.objects)
    for take in takes:
        _log.info("%s", take.teach(recognizer))
