"""Links the objects of successive frames into tracks, by position and colours."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from icub_recognition.camera.frame import SECOND, time_jumped
from icub_recognition.views import Box, TrackedObject

_TIMEOUT = 0.6 * SECOND  # how long a track outlives its object
_KEPT_HISTOGRAMS = 30
_SAME_COLOURS = 0.55  # the similarity that two views of one object, moments apart, exceed


class _Track:
    def __init__(self, number: int, box: Box, stamp: int) -> None:
        self.id, self.box, self.seen = number, box, stamp
        self.histograms: deque[np.ndarray] = deque(maxlen=_KEPT_HISTOGRAMS)

    def cost(self, box: Box, colours: np.ndarray) -> float:
        """Returns infinity if this cannot be the same object."""
        reach = max(*self.box[2:], *box[2:])
        moved = math.dist(self.box.centre, box.centre) / reach
        similarity = float(np.max(np.array(self.histograms) @ colours))
        return (
            moved + 2 * (1 - similarity) if moved < 1.5 and similarity > _SAME_COLOURS else math.inf
        )


class Tracks:
    def __init__(self, first_id: int) -> None:
        self._ids = count(first_id)
        self._tracks: list[_Track] = []
        self._stamp: int | None = None

    def update(self, stamp: int, objects: Sequence[TrackedObject]) -> list[TrackedObject]:
        """Returns the objects with their track ids."""
        boxes, colours = [one.box for one in objects], [one.view.colours() for one in objects]
        if time_jumped(self._stamp, stamp):
            self._tracks = []
        # Only frames without the object count toward the timeout, so a slow camera keeps its tracks.
        last = self._stamp or 0
        self._tracks = [track for track in self._tracks if last - track.seen <= _TIMEOUT]
        self._stamp = stamp

        costs = sorted(
            (track.cost(box, colours[i]), i, j)
            for i, box in enumerate(boxes)
            for j, track in enumerate(self._tracks)
        )
        matched: dict[int, _Track] = {}
        for cost, i, j in costs:
            if cost < math.inf and i not in matched and self._tracks[j] not in matched.values():
                matched[i] = self._tracks[j]
        for i, box in enumerate(boxes):
            if i not in matched:
                matched[i] = _Track(next(self._ids), box, stamp)
                self._tracks.append(matched[i])
            matched[i].box, matched[i].seen = box, stamp
            matched[i].histograms.append(colours[i])
        return [replace(one, track_id=matched[i].id) for i, one in enumerate(objects)]
