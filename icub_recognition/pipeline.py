"""The whole path from a camera frame to named objects.

    frame ── Detector ──▶ objects ── Tracks ──▶ tracks ── Namer ──▶ names
             └──────── the tracker node ──────┘           └ the recognition node ┘

`replay` runs a `Pipeline`. Live, the two nodes run its two halves, joined by `tracked_objects`.

To extend it:
- A new way to find objects is a segmenter, in `tracking/segmenters/`.
- A new network goes in `networks/`. To name objects with it, add one to `recognition/embedders/`.
- A new service on the memory is a method in `nodes/recognition/services.py`.
"""

from dataclasses import dataclass, replace

from icub_recognition.camera.frame import Frame
from icub_recognition.recognition import Answer
from icub_recognition.recognition.naming import Namer
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.detector import Detector, Sighting
from icub_recognition.tracking.tracks import Tracks
from icub_recognition.views import TrackedObject


class Tracker:
    """Finds the objects in each frame, and gives each the id of its track."""

    def __init__(self, settings: TrackerSettings | None = None, first_id: int = 1) -> None:
        self.detector = Detector(settings or TrackerSettings())
        self._tracks = Tracks(first_id)

    def process(self, frame: Frame) -> Sighting:
        sighting = self.detector.detect(frame)
        return replace(sighting, objects=self._tracks.update(frame.stamp, sighting.objects))


@dataclass(frozen=True)
class Result:
    frame: Frame
    sighting: Sighting
    objects: list[tuple[TrackedObject, Answer]]  # without those that were taught as background


@dataclass(frozen=True)
class Pipeline:
    tracker: Tracker
    namer: Namer

    def process(self, frame: Frame) -> Result:
        sighting = self.tracker.process(frame)
        named = self.namer.process(frame.stamp, sighting.objects)
        return Result(frame, sighting, named)
