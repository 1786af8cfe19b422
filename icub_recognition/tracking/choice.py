"""The object that someone chose by a click or a box, in any scene."""

from collections import deque
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import numpy as np

from icub_recognition.errors import InputError
from icub_recognition.tracking.following import Finding
from icub_recognition.tracking.masks import overlap
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.placing import Placer
from icub_recognition.tracking.pursuit import Pursuit
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.vision.chosen import chosen_mask
from icub_recognition.tracking.vision.recutting import describe
from icub_recognition.views import Box

_SAME_PLACE = 0.5  # overlap


class Choice:
    def __init__(self) -> None:
        self._pursuit, self._placer = Pursuit(), Placer()
        self._requests: deque[tuple[Box, Future[int]]] = deque()
        self._answer: Future[int] | None = None  # of the request that is being worked on

    def request(self, box: Box) -> "Future[int]":
        """May be called from any thread. `box` is in the frame's pixels, and a click has no area.

        The future gets the object's track id, or an InputError. It can be cancelled.
        """
        self._requests.append((box, future := Future[int]()))
        return future

    def add_to(self, segments: list[Segment], observation: Observation) -> list[Segment]:
        """The chosen object takes the place of those that it overlaps, or else comes last."""
        pursuit = self._pursuit
        while self._requests and self._requests[0][1].cancelled():
            self._requests.popleft()
        if not (self._requests or pursuit.target or pursuit.slot.is_running):
            return segments
        pursuit.advance(observation)
        if self._requests and not self._answer:
            if pursuit.look(observation, partial(_search, observation, self._requests[0][0])):
                self._answer = self._requests.popleft()[1]
        elif not self._answer:
            pursuit.look(observation)
        if not (
            placed := self._placer.place(observation, [pursuit.visible] if pursuit.visible else [])
        ):
            return segments
        same = [one for one in segments if _is_at(one, placed[0])]
        if not same or same[0].is_incidental:
            return [
                *(one for one in segments if one not in same),
                replace(placed[0], is_incidental=True),
            ]
        return [placed[0] if one is same[0] else one for one in segments if one not in same[1:]]

    def answer(self, track_ids: dict[int, int]) -> None:
        """Call it after each frame, with the track id of each follower in that frame."""
        pursuit = self._pursuit
        if not self._answer or pursuit.slot.is_running:
            return
        answer, self._answer = self._answer, None
        if not answer.set_running_or_notify_cancel():
            pursuit.target = None
        elif pursuit.slot.problem:
            answer.set_exception(InputError(pursuit.slot.problem))
        elif pursuit.target and pursuit.target.id in track_ids:
            answer.set_result(track_ids[pursuit.target.id])
        else:
            answer.set_exception(
                InputError("No object is at that place, within the tracker's range.")
            )


def _search(observation: Observation, box: Box) -> list[Finding]:
    image = observation.frame.image
    if not box._replace(width=box.width or 1, height=box.height or 1).inside(image).area:
        raise InputError(f"That place is outside the picture of {image.shape[1]}×{image.shape[0]}.")
    networks = observation.tools.networks()
    mask = chosen_mask(networks, image, box)
    return [] if mask is None else [describe(networks, image, mask)]


def _is_at(segment: Segment, chosen: Segment) -> bool:
    return segment.mask is None or overlap(segment.mask, np.asarray(chosen.mask)) > _SAME_PLACE
