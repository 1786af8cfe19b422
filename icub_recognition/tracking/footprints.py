"""Where each object stands on the supporting surface, and how high it is."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.camera.surroundings import Surface
from icub_recognition.tracking.depth.planes import Support
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.views import Box, Footprint, TrackedObject

_PERIOD = 0.09 * SECOND
# Metres:
_CLEAR_OF_SURFACE = 0.004
_LARGEST_GAP = 0.15  # below what is visible of an object; the rest may be hidden
_OUTLINE_TOLERANCE = 0.001


class Grounding:
    """Measures the surface and the footprints. Between times, a footprint moves with its object."""

    def __init__(self) -> None:
        self._stamp = 0
        self._measured: dict[int, TrackedObject] = {}  # by the id of its follower
        self._surface: Surface | None = None

    def add_footprints(
        self, objects: list[TrackedObject], segments: list[Segment], observation: Observation
    ) -> tuple[list[TrackedObject], Surface | None]:
        frame = observation.frame
        is_known = objects and all(
            one.track_id and one.track_id in self._measured for one in objects
        )
        if is_known and 0 < frame.stamp - self._stamp < _PERIOD:
            return [_carried(one, self._measured[one.track_id]) for one in objects], self._surface

        is_held = observation.settings.scene in ("auto", "held", "centre") and frame.boxes is None
        standing = [
            index
            for index, one in enumerate(objects)
            if one.position is not None and (one.is_incidental or not is_held)
        ]
        support = observation.support if standing or not is_held else None
        found = (
            _find_footprints([segments[index] for index in standing], support) if support else []
        )
        footprints = dict(zip(standing, found, strict=False))
        objects = [replace(one, footprint=footprints.get(n)) for n, one in enumerate(objects)]
        self._stamp, self._measured = frame.stamp, {one.track_id: one for one in objects}
        self._surface = support.as_surface() if support else None
        return objects, self._surface


def _carried(now: TrackedObject, before: TrackedObject) -> TrackedObject:
    if not before.footprint or now.position is None or before.position is None:
        return now
    outline = before.footprint.outline + (now.position - before.position)
    return replace(now, footprint=before.footprint._replace(outline=outline))


def _find_footprints(segments: Sequence[Segment], support: Support) -> list[Footprint | None]:
    """An object on another one stands on that one's top. One in the air gets None."""
    normal, offset = support.exact_plane[:3], support.exact_plane[3]
    axes = np.linalg.svd(normal[None])[2][1:]
    columns = [_Column.of(segment, support, axes) for segment in segments]
    footprints: list[Footprint | None] = []
    for segment, column in zip(segments, columns, strict=True):
        if column is None:
            footprints.append(None)
            continue
        base = max((other.top for other in columns if other and column.lies_on(other)), default=0)
        if column.bottom - base > max(_LARGEST_GAP, np.ptp(column.hull, axis=0).max()):
            footprints.append(None)
            continue
        outline = column.hull @ axes + (base - offset) * normal
        footprints.append(Footprint(outline, column.top - base, _is_cut_off(segment)))
    return footprints


class _Column:
    """An object's convex hull as seen from above, with its lowest and highest point."""

    def __init__(self, places: np.ndarray, heights: np.ndarray) -> None:
        hull = cv2.convexHull(places.astype(np.float32))
        self.hull = cv2.approxPolyDP(hull, _OUTLINE_TOLERANCE, closed=True).reshape(-1, 2)
        self.bottom, self.top = np.percentile(heights, [1, 99]).clip(0).tolist()

    @classmethod
    def of(cls, segment: Segment, support: Support, axes: np.ndarray) -> "_Column | None":
        if len(points := segment.inliers) < 3:
            return None
        heights = points @ support.exact_plane[:3] + support.exact_plane[3]
        # A mask's rim takes in some of the surface, which lies far behind the object's top.
        is_raised = heights > _CLEAR_OF_SURFACE + 2 * support.noise
        kept = is_raised if is_raised.mean() > 0.3 else slice(None)
        return cls(points[kept] @ axes.T, heights[kept])

    def lies_on(self, other: "_Column") -> bool:
        is_higher = other is not self and other.top - 0.01 < self.bottom and other.top < self.top
        return is_higher and cv2.pointPolygonTest(other.hull, self.hull.mean(0).tolist(), False) > 0


def _is_cut_off(segment: Segment) -> bool:
    assert segment.depth
    picture = Box(0, 0, *segment.depth.calibration.size)
    return segment.box.grown(1).intersection(picture) != segment.box.grown(1)
