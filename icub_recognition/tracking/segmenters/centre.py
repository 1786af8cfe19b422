"""The `centre` scene: whatever is in the middle of the picture."""

from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.views import Box


class CentreSegmenter:
    def segment(self, observation: Observation) -> list[Segment]:
        height, width = observation.image.shape[:2]
        side = round(0.7 * min(width, height))
        return [Segment(Box((width - side) // 2, (height - side) // 2, side, side))]
