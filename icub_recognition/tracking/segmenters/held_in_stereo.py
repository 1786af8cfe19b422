"""The `held` scene for two eyes. Stereo is solved only when following leaves doubt."""

from collections import deque
from dataclasses import replace

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.following import Follower
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.segmenters.nearest import find_nearest
from icub_recognition.views import Box

_LONGEST_FOLLOWING = 0.35 * SECOND
_LONGEST_DROPOUT = 0.5 * SECOND  # of stereo, in glare or fast motion
_SURE, _STILL_THERE = 0.7, 0.5  # a follower's match
_AREA_JUMP = 1.5  # a factor by which an object's area does not change between frames


class HeldInStereo:
    def __init__(self) -> None:
        self._follower: Follower | None = None  # its details are the last plausible segment
        self._solved = 0  # the stamp of that segment
        self._boxes: deque[Box] = deque(maxlen=5)

    def segment(self, observation: Observation) -> list[Segment]:
        follower, motion = self._follower, observation.motion
        age = observation.frame.stamp - self._solved
        if motion.is_break or age > _LONGEST_DROPOUT:
            follower = self._follower = None
        if follower:
            follower.advance(observation.image, motion)
            if follower.match > _SURE and age < _LONGEST_FOLLOWING:
                return [_carried(follower, observation)]

        found = find_nearest(observation)
        is_plausible = bool(found) and self._is_plausible(found[0].box)
        self._boxes.extend(segment.box for segment in found)
        if is_plausible:
            assert found[0].mask is not None
            self._follower = Follower(observation.image, found[0].mask, found[0])
            self._solved = observation.frame.stamp
        elif follower and follower.match > _STILL_THERE:
            return [Segment.of_mask(follower.mask)]  # its depth is not known
        return found

    def _is_plausible(self, box: Box) -> bool:
        """Whether the box has about the size and place of at least two of the last few."""
        alike = sum(
            1 / _AREA_JUMP < box.area / other.area < _AREA_JUMP and box.intersection(other).area > 0
            for other in self._boxes
        )
        return alike >= 2


def _carried(follower: Follower, observation: Observation) -> Segment:
    """Moves the points with the mask. An object that has grown in the picture has come nearer."""
    solved: Segment = follower.details
    assert solved.depth
    observation.notes.extend(solved.depth.notes)
    carried = Segment.of_mask(follower.mask)
    if not len(solved.points):
        return carried
    before, now = (solved.depth.calibration.rays(pixel) for pixel in follower.centres)
    distance = solved.centroid[2]
    points = solved.points + (now / follower.scale - before) * distance
    return replace(carried, points=points.astype(solved.points.dtype), depth=solved.depth)
