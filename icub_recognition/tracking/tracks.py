"""Links the objects of successive frames into tracks."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from icub_recognition.camera.frame import SECOND, time_jumped
from icub_recognition.views import Box, TrackedObject

_TIMEOUT = 0.6 * SECOND  # how long a track outlives its object
_TIMEOUT_WHEN_FOLLOWED = 3 * SECOND  # a follower finds its object again behind a passing hand
_KEPT_HISTOGRAMS = 30
_SAME_COLOURS = 0.55  # the similarity that two views of one object, moments apart, exceed


class _Track:
    def __init__(self, number: int) -> None:
        self.id, self.follower_id, self.seen = number, 0, 0
        self._box = Box(0, 0, 1, 1)
        self._histograms: deque[np.ndarray] = deque(maxlen=_KEPT_HISTOGRAMS)

    @property
    def timeout(self) -> float:
        return _TIMEOUT_WHEN_FOLLOWED if self.follower_id else _TIMEOUT

    def add(self, tracked: TrackedObject, stamp: int) -> None:
        self.follower_id, self._box, self.seen = tracked.track_id, tracked.box, stamp
        self._histograms.append(tracked.view.colours)

    def cost(self, tracked: TrackedObject) -> float:
        """Returns infinity if this cannot be the same object."""
        reach = max(*self._box[2:], *tracked.box[2:])
        moved = math.dist(self._box.centre, tracked.box.centre) / reach
        if moved >= 1.5:
            return math.inf
        similarity = float(np.max(np.array(self._histograms) @ tracked.view.colours))
        return moved + 2 * (1 - similarity) if similarity > _SAME_COLOURS else math.inf


class Tracks:
    def __init__(self, first_id: int) -> None:
        self._ids = count(first_id)
        self._tracks: list[_Track] = []
        self._stamp: int | None = None

    def update(self, stamp: int, objects: Sequence[TrackedObject]) -> list[TrackedObject]:
        """Takes objects whose `track_id` is their follower's id or 0, and gives them their tracks'."""
        if time_jumped(self._stamp, stamp):
            self._tracks = []
        # Only frames without the object count toward the timeout, so a slow camera keeps its tracks.
        last = self._stamp or 0
        self._tracks = [track for track in self._tracks if last - track.seen <= track.timeout]
        self._stamp = stamp

        matched = self._match(objects)
        for index, one in enumerate(objects):
            if index not in matched:
                matched[index] = _Track(next(self._ids))
                self._tracks.append(matched[index])
            matched[index].add(one, stamp)
        return [replace(one, track_id=matched[i].id) for i, one in enumerate(objects)]

    def _match(self, objects: Sequence[TrackedObject]) -> dict[int, _Track]:
        """A follower keeps its track. The other objects are matched by position and colours."""
        followed = {track.follower_id: track for track in self._tracks if track.follower_id}
        matched = {i: followed[o.track_id] for i, o in enumerate(objects) if o.track_id in followed}
        free = [track for track in self._tracks if track not in matched.values()]
        costs = sorted(
            (track.cost(one), i, j)
            for i, one in enumerate(objects)
            if i not in matched
            for j, track in enumerate(free)
        )
        for cost, i, j in costs:
            if cost < math.inf and i not in matched and free[j] not in matched.values():
                matched[i] = free[j]
        return matched
