"""Runs the pipeline over a recording, frame by frame, and skips nothing."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from icub_recognition.camera.drawing import annotate, caption
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.camera.transforms import quaternion_of
from icub_recognition.pipeline import Pipeline, Result
from icub_recognition.views import Box
from icub_recognition.world.model import Location

_log = logging.getLogger(__name__)


def replay(frames: Iterable[Frame], pipeline: Pipeline, roi: Box | None = None) -> Iterator[Result]:
    """`roi` chooses an object in the first frame. Each note of the tracker is logged once."""
    choice = roi and pipeline.tracker.detector.choice.request(roi)
    logged: set[str] = set()
    for result in map(pipeline.process, frames):
        if choice and choice.done():
            choice.result()  # raises if there was no object
        log_new_notes(result.sighting.notes, result.frame, logged)
        yield result


def log_new_notes(notes: Iterable[str], frame: Frame, logged: set[str]) -> None:
    for note in notes:
        if note not in logged:
            logged.add(note)
            _log.info("Frame %d: %s", frame.number, note)


def to_json(result: Result) -> dict[str, Any]:
    """Returns a line of `replay --output`."""
    objects = [
        {
            "track_id": tracked.track_id,
            "object_id": answer.object_id,
            "label": answer.label,
            "category": answer.category,
            "confidence": round(answer.confidence, 4),
            "candidates": [[label, round(score, 3)] for label, score in answer.candidates],
            "nearest_view": answer.nearest_view,
            "box": list(tracked.box),
            "position": _metres(tracked.position),
            "size": _metres(tracked.size),
            "pose": _pose(location),
        }
        for (tracked, answer), location in zip(result.objects, result.locations, strict=True)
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


def _pose(location: Location) -> dict[str, Any] | None:
    if not (solid := location.solid):
        return None
    return {
        "frame_id": location.frame_id,
        "position": _metres(solid.centre),
        "orientation": _metres(np.array(quaternion_of(solid.pose))),
        "size": _metres(solid.size),
        "is_upright": solid.is_upright,
    }


def _metres(vector: np.ndarray | None) -> list[float] | None:
    return None if vector is None else [round(float(value), 4) for value in vector]
