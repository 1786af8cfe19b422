"""One search for the taught objects, on request and in any scene."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.following import Follower
from icub_recognition.tracking.masks import overlap
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.placing import Placer
from icub_recognition.tracking.search_slot import SearchSlot
from icub_recognition.tracking.segment import Segment

_FOLLOWED_FOR = 2 * SECOND
_VISIBLE = 0.55  # a follower's match
_SAME_PLACE = 0.5  # overlap


class SearchDone(NamedTuple):
    number: int = 0  # of the newest request that has been answered
    problem: str = ""


class Lookout:
    def __init__(self) -> None:
        self.wanted = 0  # set it to a new number to ask for a search, from any thread
        self.done = SearchDone()
        self._slot, self._placer = SearchSlot(), Placer()
        self._started, self._ended = 0, 0  # a request's number, and a stamp
        self._followers: list[Follower] = []

    def give_up(self, problem: str) -> None:
        self.done = SearchDone(self.wanted, problem)

    def add_to(self, segments: list[Segment], observation: Observation) -> list[Segment]:
        """What the scene has found already keeps its place, and gains the search's evidence."""
        if not 0 <= observation.frame.stamp - self._ended < _FOLLOWED_FOR:
            self._followers = []
        if self.wanted == self.done.number and not self._followers:
            return segments
        self._advance(observation)
        segments, visible = list(segments), [f for f in self._followers if f.match > _VISIBLE]
        for found in self._placer.place(observation, visible):
            same = (n for n, one in enumerate(segments) if _is_at(one, found))
            if (index := next(same, None)) is None:
                segments.append(found)
            else:
                segments[index] = replace(segments[index], found_as=found.found_as)
        return segments

    def _advance(self, observation: Observation) -> None:
        slot = self._slot
        slot.advance(observation)
        for follower in self._followers:
            follower.advance(observation.image, observation.motion)
        if self.wanted != self.done.number and not slot.is_running:
            assert observation.tools.taught
            self._started = self.wanted
            slot.start(observation, partial(observation.tools.taught.find, observation.frame.image))
        if (found := slot.collect(observation)) is not None:
            self._followers, self._ended = found, observation.frame.stamp
            self.done = SearchDone(self._started)
        elif slot.problem and not slot.is_running and self.wanted != self.done.number:
            self.give_up(slot.problem)


def _is_at(segment: Segment, found: Segment) -> bool:
    if segment.mask is None or found.mask is None:
        return segment.box.iou(found.box) > _SAME_PLACE
    return segment.box.iou(found.box) > 0.3 and overlap(segment.mask, found.mask) > _SAME_PLACE
