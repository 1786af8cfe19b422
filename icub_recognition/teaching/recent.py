"""The last seconds of what the tracker saw, from which a correction takes its views."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from icub_recognition.errors import InputError
from icub_recognition.teaching.takes import VIEW_INTERVAL, Take, TakeRequest, nearest_to
from icub_recognition.views import TrackedObject

_KEPT_FRAMES = 30
# Seconds:
_RECENT = 5.0
_BREAK = 1.0  # after which a track id may belong to another object


class _Frame(NamedTuple):
    stamp: int
    objects: Sequence[TrackedObject]
    now: float


class Correction(NamedTuple):
    take: Take  # with its newest view first
    followed_takes: list[str]  # the ids of takes of an object that has stayed in view since


class Snapshot:
    """What had just been seen when a correction was said. It stays while the robot asks back."""

    def __init__(self, newest_first: list[_Frame], takes_by_track: dict[int, list[str]]) -> None:
        self._frames, self._takes = newest_first, takes_by_track
        self.objects = sorted(
            newest_first[0].objects, key=lambda one: one.box.centre
        )  # from the left

    def correction(self, request: TakeRequest, tracked: TrackedObject) -> Correction:
        """Follows the track of one of `objects` back in time."""
        take, box = Take(replace(request, track_id=tracked.track_id), 0), tracked.box
        for frame in self._frames:
            same_track = [one for one in frame.objects if one.track_id == tracked.track_id]
            if found := nearest_to(box, same_track):
                take.offer(frame.stamp, [found], self._frames[0].now - frame.now)
                box = found.box
        return Correction(take, self._takes.get(tracked.track_id, []))


class RecentViews:
    def __init__(self) -> None:
        self._frames: deque[_Frame] = deque(maxlen=_KEPT_FRAMES)
        self._last_seen: dict[int, float] = {}  # by track id
        self._takes: dict[int, list[str]] = {}  # by track id

    def add(self, stamp: int, objects: Sequence[TrackedObject], now: float) -> None:
        if not objects:
            return
        unbroken = {track for track, seen in self._last_seen.items() if now - seen <= _BREAK}
        self._last_seen = {track: self._last_seen[track] for track in unbroken}
        self._takes = {track: takes for track, takes in self._takes.items() if track in unbroken}
        # Without a mask, a track is a fixed part of the picture and outlives its object.
        segmented = (one for one in objects if one.track_id and one.view.mask is not None)
        self._last_seen |= {one.track_id: now for one in segmented}
        if not self._frames or now - self._frames[-1].now >= VIEW_INTERVAL:
            self._frames.append(_Frame(stamp, objects, now))

    def note_take(self, take: Take) -> None:
        if take.track_id in self._last_seen:
            self._takes.setdefault(take.track_id, []).append(take.id)

    def snapshot(self, now: float) -> Snapshot:
        frames = [frame for frame in reversed(self._frames) if now - frame.now <= _RECENT]
        if not frames:
            raise InputError("I have seen no object in the last few seconds.")
        return Snapshot(frames, {track: list(takes) for track, takes in self._takes.items()})
