"""Runs one slow search at a time, and brings its findings up to date with the camera."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import Error
from icub_recognition.tracking.following import Finding, Follower
from icub_recognition.tracking.motion import Travel
from icub_recognition.tracking.observation import Observation

Search = Callable[[], list[Finding]]
_RETRY = SECOND


class _Running(NamedTuple):
    future: "Future[list[Finding]]"
    image: np.ndarray
    travel: Travel | None  # None if the stream has had a break since


class SearchSlot:
    """Call `advance` once for each frame, and then `start` and `collect` in any order."""

    def __init__(self) -> None:
        self.problem = ""  # why the last search failed
        self._running: _Running | None = None
        self._started: int | None = None

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def advance(self, observation: Observation) -> None:
        if observation.motion.is_break:
            self._started = None
            self._running = self._running and self._running._replace(travel=None)
        elif self._running and self._running.travel:
            self._running.travel.add(observation.motion)

    def is_free(self, observation: Observation, period: float) -> bool:
        """Whether no search runs, and the last one began `period` ago by the stream's time."""
        if self._running:
            return False
        least = _RETRY if self.problem else period
        return self._started is None or observation.frame.stamp - self._started >= least

    def start(self, observation: Observation, search: Search) -> None:
        image, self._started = observation.image, observation.frame.stamp
        self._running = _Running(observation.tools.run(search), image, Travel(image.shape[:2]))

    def collect(self, observation: Observation) -> list[Follower] | None:
        """Returns None unless a search has just ended well."""
        if not self._running or not self._running.future.done():
            return None
        (future, image, travel), self._running = self._running, None
        try:
            findings, self.problem = future.result(), ""
        except Error as error:
            self.problem = str(error)
            return None
        if travel is None:
            return None
        followers = [follower for one in findings if (follower := Follower.of(image, one))]
        motion = travel.total()
        for follower in followers:
            follower.advance(observation.image, motion)
        return followers
