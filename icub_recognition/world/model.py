"""What each camera sees now, and where the taught objects were last seen."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.camera.surroundings import DepthSketch, Surface
from icub_recognition.recognition import Answer
from icub_recognition.views import Box, TrackedObject
from icub_recognition.world.emptiness import FLAT, Emptiness
from icub_recognition.world.solids import Gatherer, Solid

MOST_PLACES = 10  # that are remembered for one object
_EMPTY_FOR, _EMPTY_FOR_FLAT = SECOND // 2, 5 * SECOND  # a flat one must be missed by a search too
_LEVEL = np.cos(np.radians(20))  # a steeper surface is a wall


class Scan(NamedTuple):
    """One frame of one camera."""

    camera: str
    stamp: int
    frame_id: str
    pose: np.ndarray | None  # 4×4, of the optical frame in the world's, if that is known
    objects: Sequence[tuple[TrackedObject, Answer]]
    surface: Surface | None = None
    sketch: DepthSketch | None = None


@dataclass(frozen=True, eq=False)
class Location:
    """One object at one moment."""

    object_id: int | None
    confidence: float
    stamp: int
    box: Box
    frame_id: str  # the world's or, where TF was lacking, the camera's
    solid: Solid | None  # None without depth
    is_fixed: bool  # it has a solid in the world's frame
    camera: str = ""
    track_id: int = 0


@dataclass(eq=False)
class _Place:
    latest: Location
    gatherer: Gatherer = field(default_factory=Gatherer)
    empty_since: dict[str, int] = field(default_factory=dict)  # by camera


class World:
    def __init__(self, frame_id: str = "", remembered: Iterable[Location] = ()) -> None:
        self.frame_id = frame_id
        self.changes = 0  # counts up whenever a named object comes, goes or is dropped
        self._in_view: dict[str, list[_Place]] = {}  # by camera
        self._remembered: dict[int | None, list[_Place]] = defaultdict(list)  # by object id
        for location in remembered:
            self._remembered[location.object_id].append(_Place(location))

    def observe(self, scan: Scan) -> list[Location]:
        """Returns the location of each of the scan's objects."""
        before = self._in_view.get(scan.camera, [])
        by_track = {one.latest.track_id: one for one in before if one.latest.track_id}
        now = [
            self._follow(by_track.get(t.track_id), t, answer, scan) for t, answer in scan.objects
        ]
        self._in_view[scan.camera] = now
        for place in before:
            if place not in now:
                self._remember(place)
        for place in now:
            self._drop_same_as(place.latest)
        if scan.sketch and scan.pose is not None:
            self._drop_empty(scan, Emptiness(scan.sketch, scan.pose))
        return [place.latest for place in now]

    def lose_camera(self, camera: str) -> None:
        for place in self._in_view.pop(camera, []):
            self._remember(place)

    def find(self, object_ids: Collection[int]) -> list[tuple[Location, bool]]:
        """Returns each place of these objects with whether it is in view: those first, then the newest."""
        seen: list[Location] = []
        for places in self._in_view.values():
            own = [one.latest for one in places if one.latest.object_id in object_ids]
            seen += [one for one in own if not any(_is_same(one, other) for other in seen)]
        earlier = [one.latest for number in object_ids for one in self._remembered.get(number, ())]
        seen.sort(key=lambda one: -one.confidence)
        earlier.sort(key=lambda one: -one.stamp)
        return [(one, True) for one in seen] + [(one, False) for one in earlier]

    def fixed_locations(self) -> list[Location]:
        """Returns all that is worth keeping over a restart."""
        places = [*self._remembered.values(), *self._in_view.values()]
        ids = {one.latest.object_id for group in places for one in group} - {None}
        return [one for one, _ in self.find(set(filter(None, ids))) if one.is_fixed]

    def _follow(
        self, place: _Place | None, tracked: TrackedObject, answer: Answer, scan: Scan
    ) -> _Place:
        gatherer = place.gatherer if place else Gatherer()
        solid = _solid_of(tracked, scan, gatherer)
        frame_id = scan.frame_id if scan.pose is None else self.frame_id
        is_fixed = solid is not None and scan.pose is not None
        location = Location(
            answer.object_id, answer.confidence, scan.stamp, tracked.box, frame_id, solid, is_fixed,
            scan.camera, tracked.track_id,
        )  # fmt: skip
        # One that is unknown or has no pose for a moment is remembered as it last was.
        if (
            place
            and place.latest.object_id
            and (not answer.object_id or place.latest.is_fixed > is_fixed)
        ):
            place = None
        self.changes += answer.object_id != (place.latest.object_id if place else None)
        place = place or _Place(location, gatherer)
        place.latest = location
        return place

    def _remember(self, place: _Place) -> None:
        if not (object_id := place.latest.object_id):
            return
        self._drop_same_as(place.latest)
        self._remembered[object_id] = [*self._remembered[object_id][1 - MOST_PLACES :], place]
        self.changes += 1
        for others in self._in_view.values():
            for other in others:
                if other.latest.object_id == object_id:
                    self._drop_same_as(other.latest)

    def _drop_same_as(self, newer: Location) -> None:
        """Without a pose in the world, two of a kind cannot be told from one that has moved."""
        if places := self._remembered.get(newer.object_id):
            places[:] = [p for p in places if p.latest.is_fixed and not _is_same(p.latest, newer)]

    def _drop_empty(self, scan: Scan, emptiness: Emptiness) -> None:
        pairs = [
            (place, place.latest.solid)
            for places in self._remembered.values()
            for place in places
            if place.latest.is_fixed and place.latest.solid
        ]
        centres = np.reshape([solid.centre for _, solid in pairs], (-1, 3))
        facing = set(emptiness.in_picture(centres).tolist())
        present = [one.latest for one in self._in_view[scan.camera] if one.latest.is_fixed]
        for index, (place, solid) in enumerate(pairs):
            since = place.empty_since.pop(scan.camera, scan.stamp)
            is_flat = solid.is_upright and solid.size[2] < FLAT
            if index not in facing or (is_flat and not scan.surface):
                continue
            there = [one for one in present if one.solid and one.solid.is_at(solid)]
            if any(one.object_id for one in there) or (not there and emptiness.sees_past(solid)):
                place.empty_since[scan.camera] = min(since, scan.stamp)
                if scan.stamp - since >= (_EMPTY_FOR_FLAT if is_flat else _EMPTY_FOR):
                    self._remembered[place.latest.object_id].remove(place)
                    self.changes += 1


def _solid_of(tracked: TrackedObject, scan: Scan, gatherer: Gatherer) -> Solid | None:
    if tracked.position is None or tracked.size is None:
        return None
    camera = np.eye(4) if scan.pose is None else scan.pose
    if tracked.footprint and scan.surface:
        normal = scan.surface.plane[:3]
        if scan.pose is None:  # the camera may have moved, so earlier views are of no use
            return Gatherer().add(tracked.footprint, normal, camera)
        if camera[2, :3] @ normal > _LEVEL:
            return gatherer.add(tracked.footprint, normal, camera)
    return Solid.of_visible(tracked.position, tracked.size).in_frame(camera)


def _is_same(one: Location, other: Location) -> bool:
    if one.object_id != other.object_id or not (one.is_fixed and other.is_fixed):
        return False
    assert one.solid and other.solid
    is_same_track = one.track_id and (one.camera, one.track_id) == (other.camera, other.track_id)
    return bool(is_same_track) or one.solid.is_at(other.solid)
