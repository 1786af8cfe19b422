"""The `centre` scene, for one plain camera: whatever is in the middle of the picture."""

from icub_recognition.tracking.segmenters.interface import Observation, Segment
from icub_recognition.views import Box


class CentreSegmenter:
    needs_depth = False

    def segment(self, observation: Observation) -> list[Segment]:
        height, width = observation.image.shape[:2]
        side = round(0.7 * min(width, height))
        return [Segment(Box((width - side) // 2, (height - side) // 2, side, side))]
