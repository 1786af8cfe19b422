"""The whole path from a camera frame to named objects.

    frame ── Detector ──▶ objects ── Tracks ──▶ tracks ── Namer ──▶ names ── World ──▶ locations
             └──────── the tracker node ──────┘           └──── the recognition node ────┘

`replay` runs a whole `Pipeline`. On a robot, the tracker node publishes its `Tracker`'s objects on
`tracked_objects`, and the recognition node gives them to a `Namer` and its `World`.

To extend it (docs/architecture.md says where each is listed):
- A new way to find objects is a segmenter, in `tracking/segmenters/`.
- A new network goes in `networks/`. To name objects with it, write an embedder for it, in
  `recognition/embedders/`.
- A new service needs a file in `srv/` and a rebuild. It is served from its node's folder; those
  on the memory are in `nodes/recognition/services.py`.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.recognition import Answer, Recognizer
from icub_recognition.recognition.naming import Namer
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.detector import Detector, Sighting
from icub_recognition.tracking.following import Finding
from icub_recognition.tracking.tools import Tools
from icub_recognition.tracking.tracks import Tracks
from icub_recognition.views import FoundAs, TrackedObject
from icub_recognition.world.model import Location, Scan, World


class Tracker:
    """Finds the objects in each frame, and gives each the id of its track."""

    def __init__(
        self, settings: TrackerSettings | None = None, tools: Tools | None = None, first_id: int = 1
    ) -> None:
        self.detector = Detector(settings or TrackerSettings(), tools or Tools())
        self._tracks = Tracks(first_id)

    def process(self, frame: Frame) -> Sighting:
        sighting = self.detector.detect(frame)
        objects = self._tracks.update(frame.stamp, sighting.objects)
        pairs = zip(sighting.objects, objects, strict=True)
        self.detector.choice.answer({before.track_id: after.track_id for before, after in pairs})
        return replace(sighting, objects=objects)


@dataclass(frozen=True)
class TaughtInMemory:
    """Lets the scene `anywhere` search in this process. The tracker node calls a service."""

    recognizer: Recognizer

    def version(self) -> object:
        return self.recognizer.classifier

    def find(self, image: np.ndarray) -> list[Finding]:
        found = self.recognizer.find(image)
        return [Finding(one.small_mask, FoundAs(one.object_id, one.confidence)) for one in found]


@dataclass(frozen=True)
class Result:
    frame: Frame
    sighting: Sighting
    objects: list[tuple[TrackedObject, Answer]]  # without those that were taught as background
    locations: list[Location]  # of those objects


@dataclass(frozen=True)
class Pipeline:
    tracker: Tracker
    namer: Namer
    world: World = field(default_factory=World)

    def process(self, frame: Frame) -> Result:
        sighting = self.tracker.process(frame)
        named = self.namer.process(frame.stamp, sighting.objects)
        around = sighting.surface, sighting.sketch
        scan = Scan("", frame.stamp, frame.frame_id, frame.pose, named, *around)
        return Result(frame, sighting, named, self.world.observe(scan))
