"""The `table` scene: everything that stands on the supporting plane, split into objects."""

import math

import cv2
import numpy as np

from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.tracking.segmenters.interface import Observation, Segment
from icub_recognition.tracking.segmenters.masks import disc
from icub_recognition.tracking.segmenters.planes import Support, find_support
from icub_recognition.tracking.segmenters.splitting import split_objects
from icub_recognition.views import Box, resize

MAX_OBJECTS = 20
_DEFAULT_RANGE = 6.0  # metres
_MIN_AREA = 100  # fine pixels
_GROUND = 0.06  # an object that reaches this low stands on the table; a share of the distance


class TableSegmenter:
    needs_depth = True

    def segment(self, observation: Observation) -> list[Segment]:
        assert observation.depth
        allowed = observation.usable_depth(_DEFAULT_RANGE)
        found = _find_on_table(observation.image, observation.depth, allowed)
        if found is None:
            observation.notes.append("No table is in view.")
        return found or []


def _find_on_table(image: np.ndarray, depth: DepthMap, allowed: np.ndarray) -> list[Segment] | None:
    """Returns the objects, the most central first, or None if there is no table."""
    coarse = depth.rays[::2, ::2] * (depth.coarse * (allowed > 0))[..., None]
    support = find_support(coarse, thickness=0.008 if depth.from_depth_camera else 0.02)
    if support is None:
        return None
    above = cv2.morphologyEx(support.above(coarse), cv2.MORPH_OPEN, disc(1))
    if not above.any():
        return []
    region = cv2.dilate(above, disc(2)) & allowed
    region = cv2.resize(region, depth.calibration.size, interpolation=cv2.INTER_NEAREST)
    window = Box(*cv2.boundingRect(region)).grown(4).inside(region)
    z = depth.fine(window, 0.9 * float(depth.coarse[above > 0].min()))
    points = depth.rays[window.slices] * z[window.slices][..., None]
    standing = support.above(points) & region[window.slices]
    standing = cv2.morphologyEx(standing, cv2.MORPH_OPEN, disc(1))
    colours = resize(image, depth.calibration.size)[window.slices]

    segments = []
    for part in split_objects(standing, points, colours, support):
        # Stereo leaves larger scraps at the outlines than a depth camera does.
        if cv2.countNonZero(part) >= _MIN_AREA * (1 if depth.from_depth_camera else 2):
            mask = np.zeros(z.shape, np.uint8)
            mask[window.slices] = part
            segments.append(Segment.of(mask, z, depth.rays))
    segments = _resting([b for b in segments if max(b.size) <= support.largest_object], support)
    middle = Box.around(z).centre
    return sorted(segments, key=lambda segment: math.dist(segment.box.centre, middle))[:MAX_OBJECTS]


def _resting(segments: list[Segment], support: Support) -> list[Segment]:
    """Keeps what stands on the table or on another object, and drops an arm above the table."""
    bottoms = {segment: float(support.heights(segment.points).min()) for segment in segments}
    resting: list[Segment] = []
    for segment in sorted(segments, key=bottoms.__getitem__):
        x, y, width, height = segment.box
        foot = Box(x + width // 4, y + height // 2, width // 2 + 1, height // 2 + 4)
        if bottoms[segment] < _GROUND * support.distance or any(
            foot.intersection(lower.box).area for lower in resting
        ):
            resting.append(segment)
    return resting
