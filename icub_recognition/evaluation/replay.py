"""A source played through the tracker and the recogniser, frame by frame, skipping nothing."""

import logging
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from icub_recognition.camera.drawing import annotate, caption
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.errors import InputError
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.recognition import Answer, Recognizer
from icub_recognition.recognition.averaging import StreamRecognizer
from icub_recognition.teaching.takes import Take, TakeRequest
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


class Lesson:
    """Gathers the views of the object that a replay shows: a take for each showing."""

    def __init__(self, label: str, category: str = "") -> None:
        self._request = TakeRequest(clean_label(label), clean_category(category))
        self._takes: dict[int, Take] = {}
        self._frames: Counter[int] = Counter()

    def watch(self, result: Result) -> None:
        for tracked, _ in result.objects[:1]:
            stamp, now = result.frame.stamp, result.frame.stamp / SECOND
            if tracked.track_id not in self._takes:
                self._takes[tracked.track_id] = Take(self._request, now)
            self._takes[tracked.track_id].offer(stamp, [tracked], now)
            self._frames[tracked.track_id] += 1

    def teach(self, recognizer: Recognizer) -> int:
        """Returns the number of views learnt."""
        if not self._takes:
            raise InputError("No object was found in any frame, so nothing was learnt.")
        # A track that is over in a moment was a slip of the tracker, not a showing.
        least = min(max(self._frames.values()) / 10, 10)
        views = [
            v for n, take in self._takes.items() if self._frames[n] >= least for v in take.views
        ]
        recognizer.commit(str(uuid.uuid4()), self._request.label, self._request.category, views)
        recognizer.finish_learning()
        return len(views)


def _metres(vector: np.ndarray | None) -> list[float] | None:
    return None if vector is None else [round(float(value), 4) for value in vector]
