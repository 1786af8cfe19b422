"""What a segmenter does."""

from typing import Protocol

from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment


class Segmenter(Protocol):
    """Gets the frames of one camera in order, so it may keep state between them.

    It must return within a frame's time. Slow work goes through a `Survey` or a `Pursuit`.
    """

    def segment(self, observation: Observation) -> list[Segment]:
        """Returns the objects in the frame, the most prominent first.

        It raises nothing for a frame that it cannot use: it adds a note and returns no objects.
        """
