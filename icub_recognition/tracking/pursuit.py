"""Keeps up with one object that is turned in a hand, by cutting it out anew several times a second."""

from functools import partial

import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.following import Finding, Follower
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.search_slot import Search, SearchSlot
from icub_recognition.tracking.tools import Tools
from icub_recognition.tracking.vision.recutting import Appearance, recut

_PERIOD = 0.15 * SECOND
_HIDDEN_FOR = 1.5 * SECOND
_VISIBLE, _UNCHANGED = 0.3, 0.93  # a follower's match


class Pursuit:
    """Its findings have an `Appearance` as their details."""

    def __init__(self) -> None:
        self.slot = SearchSlot()
        self.target: Follower | None = None  # also while it is hidden
        self._is_recutting = self._is_hidden = self._has_moved = False
        self._seen = 0

    @property
    def visible(self) -> Follower | None:
        is_visible = self.target and not self._is_hidden and self.target.match > _VISIBLE
        return self.target if is_visible else None

    def advance(self, observation: Observation) -> None:
        """Call it once for each frame, and then `look`."""
        self.slot.advance(observation)
        motion = observation.motion
        self._has_moved |= motion.flow is not None
        if self.visible:
            self._seen = observation.frame.stamp
        if motion.is_break or observation.frame.stamp - self._seen > _HIDDEN_FOR:
            self.target = None
        if self.target:
            self.target.advance(observation.image, motion)
        self._collect(observation)

    def look(self, observation: Observation, search: Search | None = None) -> bool:
        """Starts the search, whose finding replaces the target, or else cuts the target out anew.

        Returns False if it is too early for either.
        """
        if not self.slot.is_free(observation, 0 if search else _PERIOD):
            return False
        self._is_recutting = search is None
        target = self.target
        if (
            not search
            and target
            and self._has_moved
            and (self._is_hidden or target.match < _UNCHANGED)
        ):
            image, self._has_moved = observation.frame.image, False
            search = partial(_recut, observation.tools, image, target.mask, target.details)
        if search:
            self.slot.start(observation, search)
            self._collect(observation)
        return True

    def _collect(self, observation: Observation) -> None:
        if (found := self.slot.collect(observation)) is None:
            return
        if self._is_recutting and not (found and self.target):
            self._is_hidden = True
            return
        previous, self.target = self.target, next(iter(found), None)
        if previous and self.target and self.target.details.continues(previous.details):
            self.target.id = previous.id
        self._is_hidden, self._seen = False, observation.frame.stamp


def _recut(
    tools: Tools, image: np.ndarray, expected: np.ndarray, appearance: Appearance
) -> list[Finding]:
    return recut(tools.networks(), image, expected, appearance)
