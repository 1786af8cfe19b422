"""Which object of this frame is which object of the last."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import count

import numpy as np

from icub_recognition.camera.frame import SECOND, time_jumped
from icub_recognition.views import SAME_COLOURS, Box

_PATIENCE = 0.6 * SECOND  # how long a track outlives its object
_MEMORY = 30  # looks


class _Track:
    def __init__(self, number: int, box: Box, stamp: int) -> None:
        self.id, self.box, self.seen = number, box, stamp
        self.looks: deque[np.ndarray] = deque(maxlen=_MEMORY)

    def cost(self, box: Box, colours: np.ndarray) -> float:
        """Infinite if this cannot be the same object."""
        reach = max(*self.box[2:], *box[2:])
        moved = math.dist(self.box.centre, box.centre) / reach
        likeness = float(np.max(np.array(self.looks) @ colours))
        return moved + 2 * (1 - likeness) if moved < 1.5 and likeness > SAME_COLOURS else math.inf


class Tracks:
    def __init__(self, first_id: int) -> None:
        self._ids = count(first_id)
        self._tracks: list[_Track] = []
        self._stamp: int | None = None

    def update(self, boxes: Sequence[Box], colours: Sequence[np.ndarray], stamp: int) -> list[int]:
        """The track id of each object."""
        if time_jumped(self._stamp, stamp):
            self._tracks = []
        # Only frames without the object count against it, so a slow camera keeps its tracks.
        last = self._stamp or 0
        self._tracks = [track for track in self._tracks if last - track.seen <= _PATIENCE]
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
            matched[i].looks.append(colours[i])
        return [matched[i].id for i in range(len(boxes))]
