"""Finding the two images of one moment, in the same way live and in replay."""

import math
from collections import deque
from statistics import median
from typing import Any, NamedTuple

from icub_recognition.camera.frame import SECOND, from_time


class StampedImage(NamedTuple):
    """An image message that is not decoded yet."""

    message: Any
    stamp: int  # the camera's or, where that is zero, the time of arrival
    is_stamped: bool

    @classmethod
    def of(cls, message: Any, arrival: int) -> "StampedImage":
        stamp = from_time(message.header.stamp)
        return cls(message, stamp or arrival, stamp != 0)


class _Queue:
    def __init__(self) -> None:
        self.waiting: deque[tuple[StampedImage, int]] = deque(maxlen=15)
        self.latest: int | None = None
        self._intervals: deque[int] = deque(maxlen=9)

    @property
    def period(self) -> float:
        return median(self._intervals) if self._intervals else math.inf

    def add(self, shot: StampedImage, arrival: int) -> None:
        if self.latest is not None and shot.stamp < self.latest:
            self.waiting.clear()
        elif self.latest is not None and shot.stamp > self.latest:
            self._intervals.append(shot.stamp - self.latest)
        self.latest = shot.stamp
        self.waiting.append((shot, arrival))

    def drop_through(self, index: int) -> None:
        for _ in range(index + 1):
            self.waiting.popleft()


class Pairer:
    def __init__(self) -> None:
        self._queues = _Queue(), _Queue()

    @property
    def lag(self) -> float | None:
        """Seconds from the newest stamp of the first stream to that of the second."""
        first, second = (queue.latest for queue in self._queues)
        return None if first is None or second is None else (second - first) / SECOND

    def add(self, side: int, message: Any, arrival: int) -> list[tuple[StampedImage, StampedImage]]:
        """Returns the pairs that this image completes, the oldest first."""
        self._queues[side].add(StampedImage.of(message, arrival), arrival)
        return list(iter(self._pop_pair, None))

    def _pop_pair(self) -> tuple[StampedImage, StampedImage] | None:
        first, second = self._queues
        period = min(first.period, second.period)
        for i, (one, one_arrival) in enumerate(first.waiting):
            for j, (other, other_arrival) in enumerate(second.waiting):
                if one.is_stamped and other.is_stamped:
                    tolerance = period / 2 if math.isfinite(period) else 0.005 * SECOND
                    together = abs(one.stamp - other.stamp) <= tolerance
                else:
                    # They pair in order of arrival, but a lost image must not shift one eye by a frame.
                    together = abs(one_arrival - other_arrival) <= max(0.75 * period, 0.02 * SECOND)
                if together:
                    first.drop_through(i)
                    second.drop_through(j)
                    return one, other
        return None
