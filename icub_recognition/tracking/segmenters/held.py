"""The `held` scene: the one object that is being shown."""

from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.segmenters.held_in_stereo import HeldInStereo
from icub_recognition.tracking.segmenters.held_without_depth import HeldWithoutDepth
from icub_recognition.tracking.segmenters.nearest import find_nearest


class HeldSegmenter:
    def __init__(self) -> None:
        self._in_stereo, self._without_depth = HeldInStereo(), HeldWithoutDepth()

    def segment(self, observation: Observation) -> list[Segment]:
        if observation.frame.depth is not None:
            return find_nearest(observation)
        if observation.frame.right is not None:
            return self._in_stereo.segment(observation)
        return self._without_depth.segment(observation)
