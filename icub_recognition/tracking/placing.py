"""Gives followed masks their 3-D points, and drops those that depth or the settings rule out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.tracking.following import Follower
from icub_recognition.tracking.masks import disc
from icub_recognition.tracking.observation import DEFAULT_RANGE, Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.views import Box, FoundAs

_REFRESH = SECOND // 2  # of the points, while nothing moves
_LEAST_DEPTH = 0.1  # the share of a mask that must have depth; glass has less


class Placer:
    def __init__(self) -> None:
        self._masks: list[np.ndarray] = []
        self._segments: list[Segment] = []
        self._stamp = 0

    def place(self, observation: Observation, followers: Sequence[Follower]) -> list[Segment]:
        """While nothing moves it returns the very same segments, and reads no depth."""
        masks, stamp = [one.mask for one in followers], observation.frame.stamp
        if (
            list(map(id, masks)) != list(map(id, self._masks))
            or not 0 <= stamp - self._stamp < _REFRESH
        ):
            self._masks, self._stamp = masks, stamp
            self._segments = _place(observation, followers)
        return self._segments


def _place(observation: Observation, followers: Sequence[Follower]) -> list[Segment]:
    ignored = observation.ignored(observation.image.shape[:2])
    segments = [
        Segment(
            Box(*cv2.boundingRect(one.mask)),
            one.mask,
            follower_id=one.id,
            found_as=one.details if isinstance(one.details, FoundAs) else None,
            is_incidental=isinstance(one.details, FoundAs),
        )
        for one in followers
        if observation.ignore_mask is None or ignored[one.mask > 0].mean() < 0.5
    ]
    return with_points(observation, segments)


def with_points(observation: Observation, segments: list[Segment]) -> list[Segment]:
    """The segments must have masks. Those that are out of range are dropped."""
    if not segments or not (depth := observation.depth):
        return segments
    settings = observation.settings
    z = _depth_under(reduce(np.bitwise_or, (np.asarray(one.mask) for one in segments)), depth)
    placed = [replace(one, points=_points(one, z, depth), depth=depth) for one in segments]
    near, far = settings.min_range, settings.max_range or DEFAULT_RANGE
    return [one for one in placed if not len(one.points) or near <= one.centroid[2] <= far]


def _depth_under(mask: np.ndarray, depth: DepthMap) -> np.ndarray:
    known = depth.coarse[(mask[::2, ::2] > 0) & (depth.coarse > 0)]
    nearest = 0.85 * float(np.percentile(known, 2)) if known.size else 0.15
    return depth.fine(Box(*cv2.boundingRect(mask)).grown(4).inside(mask), nearest)


def _points(segment: Segment, z: np.ndarray, depth: DepthMap) -> np.ndarray:
    """A mask's outline takes in some background, so only depths like those of its core count."""
    assert segment.mask is not None
    mask, z = segment.mask[segment.box.slices], z[segment.box.slices]
    core = cv2.erode(mask, disc(2), borderValue=0)
    core = core if core.any() else mask
    known = np.sort(z[(core > 0) & (z > 0)])
    if known.size < _LEAST_DEPTH * cv2.countNonZero(core):
        return segment.points
    near, far = known[[known.size // 20, -1 - known.size // 20]]
    slack = 0.3 * (far - near) + 0.02 * near
    kept = (mask > 0) & (z > near - slack) & (z < far + slack) & (z > 0)
    return depth.rays[segment.box.slices][kept] * z[kept, None]
