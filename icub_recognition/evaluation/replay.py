"""A source played through the tracker and the recogniser, frame by frame, skipping nothing."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from icub_recognition.camera.drawing import annotate, caption
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.recognition import Answer
from icub_recognition.recognition.averaging import StreamRecognizer
from icub_recognition.tracking.tracker import Tracker
from icub_recognition.views import TrackedObject

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    frame: Frame
    objects: list[tuple[TrackedObject, Answer]]

    def as_json(self) -> dict[str, Any]:
        objects = [
            {
                "track_id": tracked.track_id,
                "object_id": answer.object_id,
                "label": answer.label,
                "category": answer.category,
                "confidence": round(answer.confidence, 4),
                "box": list(tracked.box),
                "position": _metres(tracked.position),
                "size": _metres(tracked.size),
            }
            for tracked, answer in self.objects
        ]
        return {"frame": self.frame.number, "stamp": self.frame.stamp / SECOND, "objects": objects}

    def annotated(self) -> np.ndarray:
        captioned = [
            (tracked, caption(answer.label, answer.category, answer.confidence), bool(answer.label))
            for tracked, answer in self.objects
        ]
        return annotate(self.frame.image, captioned)


def replay(frames: Iterable[Frame], tracker: Tracker, stream: StreamRecognizer) -> Iterator[Result]:
    said: set[str] = set()
    for frame in frames:
        sighting = tracker.process(frame)
        for note in sighting.notes:
            if note not in said:
                said.add(note)
                _log.info("Frame %d: %s", frame.number, note)
        yield Result(frame, stream.process(frame.stamp, sighting.objects))


def timed(frames: Iterable[Frame]) -> Iterator[tuple[float, Frame]]:
    """With the seconds since the first frame, which go on counting where a recording loops."""
    elapsed, previous = 0, None
    for frame in frames:
        elapsed += max(frame.stamp - previous, 0) if previous is not None else 0
        previous = frame.stamp
        yield elapsed / SECOND, frame


def _metres(vector: np.ndarray | None) -> list[float] | None:
    return None if vector is None else [round(float(value), 4) for value in vector]
