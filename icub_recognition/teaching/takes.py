"""A take: one showing of one object, of which the views that add something are kept."""

import math
import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from icub_recognition.camera.frame import time_jumped
from icub_recognition.errors import InputError
from icub_recognition.labels import counted
from icub_recognition.views import SAME_COLOURS, Box, PackedView, TrackedObject

MAX_DURATION = 300.0  # seconds
MAX_VIEWS = 300
FEW_VIEWS = 8
_NEW_VIEW = 0.04  # mean difference of two thumbnails
_SMALL = 56  # pixels
# Seconds:
_VIEW_INTERVAL = 0.1
_WAIT_FOR_OBJECT = 2.0
_WAIT_FOR_NEW_VIEW = 3.0
_HINT_AFTER = 0.8
_RECENT = 5.0


@dataclass(frozen=True)
class TakeRequest:
    label: str  # already cleaned
    category: str = ""
    duration: float = 0  # 0 ends the take when new views have stopped coming
    track_id: int = 0  # 0 for the most prominent object

    def __post_init__(self) -> None:
        if not 0 <= self.duration <= MAX_DURATION:
            raise InputError(
                f"The duration must be 0 to {MAX_DURATION:g} s, not {self.duration:g}."
            )


class Take:
    """`now` is in seconds on any steady clock, so a take ends even if the camera stops."""

    def __init__(self, request: TakeRequest, now: float, longest: float = math.inf) -> None:
        self.id = str(uuid.uuid4())
        self.request = request
        self.track_id = request.track_id
        self.views: list[PackedView] = []
        self.first_box = Box(0, 0, 0, 0)
        self.first_stamp = self.last_stamp = 0
        self._frames_seen = 0  # with the object or without
        self._began = self._object_seen = self._view_kept = now
        self._duration = request.duration or longest
        self._thumbnails: list[np.ndarray] = []
        self._latest: TrackedObject | None = None
        self._stamp: int | None = None
        self._stream_broke = False

    def offer(
        self, stamp: int, objects: Sequence[TrackedObject], now: float
    ) -> TrackedObject | None:
        """Returns the take's object if it is in this frame."""
        self._frames_seen += 1
        self._stream_broke |= time_jumped(self._stamp, stamp)
        self._stamp = stamp
        tracked = self._find(objects)
        if tracked is None:
            return None
        if self._latest is None:
            self.first_box, self.first_stamp = tracked.box, stamp
        self._latest, self.last_stamp, self._object_seen = tracked, stamp, now
        if not self.views or self._has_room(now):
            thumbnail = tracked.view.thumbnail()
            if all(np.abs(thumbnail - kept).mean() > _NEW_VIEW for kept in self._thumbnails):
                self._thumbnails.append(thumbnail)
                self.views.append(tracked.view.pack())
                self._view_kept = now
        return tracked

    def is_over(self, now: float) -> bool:
        if not self.views and now - self._began >= _WAIT_FOR_OBJECT:
            return True
        has_run_dry = now - self._view_kept >= _WAIT_FOR_NEW_VIEW
        return self.progress(now) >= 1 or (has_run_dry and not self.request.duration)

    def progress(self, now: float) -> float:
        return min((now - self._began) / self._duration, 1)

    def hint(self, now: float) -> str:
        if self._latest is None or now - self._object_seen > _HINT_AFTER:
            return "hold it in view"
        if max(self._latest.box[2:]) < _SMALL:
            return "come closer"
        return "turn it round" if now - self._view_kept > _HINT_AFTER else ""

    def why_empty(self) -> str:
        if not self._frames_seen:
            cause = "No frames are coming from the tracker (see `icub-recognition doctor`)"
        elif self.request.track_id:
            cause = f"No object with the track id {self.request.track_id} is in view"
        else:
            cause = "No object is in view"
        return f"{cause}, so nothing was learnt."

    def summary(self, resembles: str) -> str:
        count, label = len(self.views), self.request.label
        if not label:
            return "I will pay no attention to it."
        text = f"I learnt {label} from {counted(count, 'view')}."
        if count < FEW_VIEWS:
            text += " With so few, please show it again and turn it round."
        return text + (f" It looks a lot like {resembles}." if resembles else "")

    def _has_room(self, now: float) -> bool:
        """A long take spreads its views out, so that its end counts as well."""
        spread = self._duration / MAX_VIEWS if math.isfinite(self._duration) else 0
        return now - self._view_kept >= max(_VIEW_INTERVAL, spread) and len(self.views) < MAX_VIEWS

    def _find(self, objects: Sequence[TrackedObject]) -> TrackedObject | None:
        if not objects:
            return None
        if not self.track_id:
            self.track_id = objects[0].track_id
        elif self._stream_broke and self._latest:
            # A gap in the stream ends every track, though the teacher may have kept on showing.
            colours = self._latest.view.colours()
            alike = [one for one in objects if one.view.colours() @ colours > SAME_COLOURS]
            if len(alike) == 1:
                self.track_id = alike[0].track_id
        self._stream_broke = False
        return next((one for one in objects if one.track_id == self.track_id), None)


class RecentViews:
    """The last seconds of each track, from which a correction is an ordinary take."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, Sequence[TrackedObject], float]] = deque(maxlen=30)

    def add(self, stamp: int, objects: Sequence[TrackedObject], now: float) -> None:
        if objects and (not self._frames or now - self._frames[-1][2] >= _VIEW_INTERVAL):
            self._frames.append((stamp, objects, now))

    def take(self, request: TakeRequest, now: float) -> Take:
        """Of the most prominent object that was last seen."""
        frames = [frame for frame in self._frames if now - frame[2] <= _RECENT]
        if not frames:
            raise InputError("I have seen no object in the last few seconds.")
        take = Take(replace(request, track_id=frames[-1][1][0].track_id), now)
        for frame in frames:
            take.offer(*frame)
        return take
