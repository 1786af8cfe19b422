"""Runs the pipeline over a recording, frame by frame, and skips nothing."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from icub_recognition.camera.drawing import annotate, caption
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.pipeline import Pipeline, Result

_log = logging.getLogger(__name__)


def replay(frames: Iterable[Frame], pipeline: Pipeline) -> Iterator[Result]:
    """Logs each note of the tracker the first time that it comes."""
    logged: set[str] = set()
    for result in map(pipeline.process, frames):
        for note in result.sighting.notes:
            if note not in logged:
                logged.add(note)
                _log.info("Frame %d: %s", result.frame.number, note)
        yield result


def to_json(result: Result) -> dict[str, Any]:
    """Returns a line of `replay --output`."""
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
        for tracked, answer in result.objects
    ]
    return {"frame": result.frame.number, "stamp": result.frame.stamp / SECOND, "objects": objects}


def to_picture(result: Result) -> np.ndarray:
    """Returns the frame's RGB image with its boxes, masks and names."""
    captioned = [
        (tracked, caption(answer.label, answer.category, answer.confidence), bool(answer.label))
        for tracked, answer in result.objects
    ]
    return annotate(result.frame.image, captioned)


def timed(frames: Iterable[Frame]) -> Iterator[tuple[float, Frame]]:
    """Adds the seconds since the first frame, which keep counting where a recording loops."""
    elapsed, previous = 0, None
    for frame in frames:
        elapsed += max(frame.stamp - previous, 0) if previous is not None else 0
        previous = frame.stamp
        yield elapsed / SECOND, frame


def _metres(vector: np.ndarray | None) -> list[float] | None:
    return None if vector is None else [round(float(value), 4) for value in vector]
