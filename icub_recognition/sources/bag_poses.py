"""The camera's pose for each frame of a bag, from the bag's own TF."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.camera.transforms import TransformError, Transforms
from icub_recognition.errors import InputError
from icub_recognition.sources.bag_files import Record, records

_AHEAD = SECOND  # a transform may have been recorded this long after its image
_log = logging.getLogger(__name__)


class BagPoses:
    def __init__(self, path: Path, topics: Collection[str], world_frame: str) -> None:
        self._world_frame, self._transforms = world_frame, Transforms()
        static = {topic for topic in topics if topic.endswith("tf_static")}
        for record in _only(path, static):  # wherever in the bag they are, they hold for all of it
            self._add(record, is_static=True)
        self._changing, self._read_until = _only(path, set(topics) - static), 0

    def advance(self, time: int) -> None:
        """Takes the time at which an image was recorded."""
        while self._read_until <= time + _AHEAD and (record := next(self._changing, None)):
            self._add(record, is_static=False)
            self._read_until = record.time

    def add_pose(self, frame: Frame) -> Frame:
        try:
            pose = self._transforms.lookup(self._world_frame, frame.frame_id, frame.stamp)
        except TransformError as error:
            return replace(frame, notes=(*frame.notes, f"{error} Poses are in the camera's frame."))
        return replace(frame, pose=pose)

    def _add(self, record: Record, is_static: bool) -> None:
        try:
            self._transforms.add(record.read(), is_static)
        except InputError as error:
            _log.warning("%s", error)


def _only(path: Path, topics: Collection[str]) -> Iterator[Record]:
    return (
        (record for record in records(path, topics) if record.topic in topics)
        if topics
        else iter(())
    )
