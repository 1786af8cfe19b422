"""A take is one showing of one object. This gathers its views; `lessons.py` judges and learns them."""

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from icub_recognition.errors import InputError
from icub_recognition.views import Box, PackedView, TrackedObject

MAX_DURATION = 300.0  # seconds
MAX_VIEWS = 300
VIEW_INTERVAL = 0.1  # seconds between two views, at least
_NEW_VIEW = 0.04  # mean difference of two thumbnails
_SWAPPED_IN = 4  # views in a row that are left out; fewer may be a glitch
_SMALL = 56  # pixels
# Seconds:
_WAIT_FOR_OBJECT = 2.0
_WAIT_FOR_NEW_VIEW = 3.0
_HINT_AFTER = 0.8


@dataclass(frozen=True)
class TakeRequest:
    label: str  # already cleaned
    category: str = ""
    duration: float = 0  # 0 ends the take when new views have stopped coming
    track_id: int = 0  # 0 for the most prominent object
    object_id: int | None = None  # the object to add to, even if it has been renamed

    def __post_init__(self) -> None:
        if not 0 <= self.duration <= MAX_DURATION:
            raise InputError(
                f"The duration must be 0 to {MAX_DURATION:g} s, not {self.duration:g}."
            )


@dataclass
class Stretch:
    """The frames from one view of a take until the next."""

    first_stamp: int
    last_stamp: int
    first_box: Box
    frames: int = 0


class Take:
    """Follows an object through dropouts and changes of track id, and keeps the views that differ.

    `now` is in seconds on any steady clock, so a take ends even if the camera stops.
    """

    def __init__(self, request: TakeRequest, now: float, longest: float = math.inf) -> None:
        self.id = str(uuid.uuid4())
        self.request = request
        self.track_id = request.track_id  # of the first frame
        self.views: list[PackedView] = []
        self.stretches: list[Stretch] = []  # one for each view
        self.kept: list[bool] = []  # which views show the take's object, as far as that is known
        self._has_seen_frames = self._has_seen_objects = False
        self._began = self._object_seen = self._view_added = now
        self._duration = request.duration or longest
        self._thumbnails: list[np.ndarray] = []
        self._latest: TrackedObject | None = None
        self._bystanders: set[int] = set()  # the tracks that were in view beside the object

    @property
    def frames(self) -> list[int]:
        return [stretch.frames for stretch in self.stretches]

    @property
    def view_count(self) -> int:
        return len(self.views) - self.kept.count(False)

    def offer(
        self, stamp: int, objects: Sequence[TrackedObject], now: float
    ) -> TrackedObject | None:
        """Returns the object that the take follows, if it is in this frame."""
        self._has_seen_frames = True
        self._has_seen_objects |= bool(objects)
        tracked = self._find(objects)
        if tracked is None:
            return None
        if self._latest is None:
            self.track_id = tracked.track_id
        self._latest, self._object_seen = tracked, now
        self._bystanders |= {one.track_id for one in objects} - {0, tracked.track_id}
        if not self.views or self._has_room(now):
            thumbnail = tracked.view.thumbnail()
            if all(np.abs(thumbnail - other).mean() > _NEW_VIEW for other in self._thumbnails):
                self._thumbnails.append(thumbnail)
                self.views.append(tracked.view.pack())
                self.stretches.append(Stretch(stamp, stamp, tracked.box))
                self._view_added = now
        self.stretches[-1].frames += 1
        self.stretches[-1].last_stamp = stamp
        return tracked

    def kept_stretches(self) -> list[Stretch]:
        return [stretch for stretch, kept in zip(self.stretches, self.kept, strict=True) if kept]

    def shows_object(self, stamp: int) -> bool:
        """Whether a frame certainly shows the take's object. Call it once `kept` is complete."""
        next_is_kept = [*self.kept[1:], True]
        for stretch, kept, next_kept in zip(self.stretches, self.kept, next_is_kept, strict=True):
            # Another object may have come in a few frames before its first view.
            last = stretch.last_stamp if next_kept else stretch.first_stamp
            if kept and stretch.first_stamp <= stamp <= last:
                return True
        return False

    def is_over(self, now: float) -> bool:
        if not self.views and now - self._began >= _WAIT_FOR_OBJECT:
            return True
        has_run_dry = now - self._view_added >= _WAIT_FOR_NEW_VIEW
        return self.progress(now) >= 1 or (has_run_dry and not self.request.duration)

    def progress(self, now: float) -> float:
        return min((now - self._began) / self._duration, 1)

    def hint(self, now: float) -> str:
        if self._latest is None or now - self._object_seen > _HINT_AFTER:
            return "hold it in view"
        if self.kept[-_SWAPPED_IN:] == [False] * _SWAPPED_IN:
            return "show the first object again"
        if max(self._latest.box[2:]) < _SMALL:
            return "come closer"
        return "turn it round" if now - self._view_added > _HINT_AFTER else ""

    def why_empty(self) -> str:
        if not self._has_seen_frames:
            cause = "No frames are coming from the tracker (see `icub-recognition doctor`)"
        elif self.request.track_id:
            cause = f"No object with the track id {self.request.track_id} is in view"
        elif self._has_seen_objects:
            cause = "No object is being shown, and none was chosen by a click, track_id or roi"
        else:
            cause = "No object is in view"
        return f"{cause}, so nothing was learnt."

    def _has_room(self, now: float) -> bool:
        """A long take spreads its views out, so that its end counts as well."""
        spread = self._duration / MAX_VIEWS if math.isfinite(self._duration) else 0
        return now - self._view_added >= max(VIEW_INTERVAL, spread) and len(self.views) < MAX_VIEWS

    def _find(self, objects: Sequence[TrackedObject]) -> TrackedObject | None:
        """Picks the likeliest candidate. The features decide later whether it is the same object."""
        shown = [one for one in objects if not one.is_incidental]
        if self._latest is None:
            wanted = self.request.track_id
            asked_for = (one for one in objects if one.track_id == wanted)
            return next(asked_for if wanted else iter(shown), None)
        same_track = [one for one in objects if one.track_id == self._latest.track_id]
        newcomers = [one for one in shown if one.track_id not in self._bystanders]
        return nearest_to(self._latest.box, same_track or newcomers)


def nearest_to(box: Box, objects: Sequence[TrackedObject]) -> TrackedObject | None:
    return min(objects, key=lambda one: math.dist(one.box.centre, box.centre), default=None)
