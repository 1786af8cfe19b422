"""ROS 2 bags (mcap and sqlite3) and ROS 1 bags as a source, with no ROS installed."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from icub_recognition.camera.frame import Frame
from icub_recognition.camera.stream import CameraStream, Capture
from icub_recognition.camera.topics import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    CameraTopics,
    best_transport,
    first_published,
    guess_camera,
    info_topics,
    without_transport,
)
from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings
from icub_recognition.sources.bag_files import TAKE, TF_MESSAGE, absolute, bag_files, records
from icub_recognition.sources.bag_poses import BagPoses
from icub_recognition.sources.dropping import readable_frames

_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    return path.name == "metadata.yaml" or bool(bag_files(path))


class Bag:
    def __init__(self, path: Path, settings: CameraSettings, world_frame: str = "") -> None:
        self._path = path.parent if path.name == "metadata.yaml" else path
        self._settings, self._world_frame = settings, world_frame
        self._counts: Counter[tuple[str, str]] = Counter()  # by topic and type
        self._first_images: dict[str, Any] = {}
        self._first_infos: dict[str, Any] = {}
        self._takes: dict[str, Any] = {}  # the newest announcement of each
        self._faults: set[str] = set()
        self._survey()
        with self._with_contents():
            self._topics = self._choose_topics()
        images = self._topics.images
        self.length: int | None = min(
            n for (topic, _), n in self._counts.items() if topic in images
        )
        _log.info("Reading %s.", " and ".join(images))

    @property
    def takes(self) -> list[Any]:
        """The takes that teacher/takes announced, without those that were taken back."""
        return [take for take in self._takes.values() if not take.taken_back]

    def frames(self) -> Iterator[Frame]:
        stream = CameraStream(self._topics, self._settings)
        poses = None
        if self._world_frame:
            topics = [topic for topic, kind in self._counts if kind == TF_MESSAGE]
            poses = BagPoses(self._path, topics, self._world_frame)
        with self._with_contents():
            frames = readable_frames(self._captures(stream, poses), stream.decode)
            yield from map(poses.add_pose, frames) if poses else frames

    def _survey(self) -> None:
        firsts = {
            IMAGE: self._first_images,
            COMPRESSED_IMAGE: self._first_images,
            CAMERA_INFO: self._first_infos,
        }
        for record in records(self._path, say_damage=True):
            self._counts[record.topic, record.kind] += 1
            try:
                if record.kind == TAKE:
                    take = record.read()
                    self._takes[take.id] = take
                elif record.kind in firsts and record.topic not in firsts[record.kind]:
                    firsts[record.kind][record.topic] = record.read()
            except InputError as error:
                self._faults.add(str(error))

    def _captures(self, stream: CameraStream, poses: BagPoses | None) -> Iterator[Capture]:
        images = self._topics.images
        infos = [absolute(topic) for topic in info_topics(images, self._settings)]
        for side, topic in enumerate(infos):  # it may have been recorded after the first images
            if topic in self._first_infos:
                stream.add_info(side, self._first_infos[topic])
        any_paired = False
        for record in records(self._path, [*images, *infos]):
            if poses:
                poses.advance(record.time)
            try:
                if record.topic in images:
                    captures = stream.add_image(
                        images.index(record.topic), record.read(), record.time
                    )
                    any_paired |= bool(captures)
                    yield from captures
                for side, topic in enumerate(infos):
                    if (record.topic, record.kind) == (topic, CAMERA_INFO):
                        stream.add_info(side, record.read())
            except InputError as error:
                _log.warning("%s", error)
        if not any_paired:
            raise InputError(stream.why_unpaired())

    def _choose_topics(self) -> CameraTopics:
        images = self._whole_streams()
        choices = CameraTopics.from_settings(self._settings)
        if choices == CameraTopics.from_settings(CameraSettings()):
            return guess_camera(images)
        asked = choices[first_published(choices, images) or 0]
        found = [best_transport(absolute(topic), images) for topic in asked.images]
        if self._settings.right_topic == CameraSettings.right_topic and not asked.has_depth:
            found = found[:1] + [topic for topic in found[1:] if topic]  # no eye was asked for
        if None in found:
            raise InputError(f"It has no images on {asked.images[found.index(None)]}.")
        return CameraTopics(tuple(filter(None, found)), asked.has_depth)

    def _whole_streams(self) -> dict[str, Any]:
        """Leaves out a transport of which much less was recorded than of another."""
        counts = {topic: n for (topic, _), n in self._counts.items() if topic in self._first_images}
        most: Counter[str] = Counter()
        for topic, count in counts.items():
            if best_transport(without_transport(topic), [topic]):
                most |= {without_transport(topic): count}
        return {
            t: self._first_images[t]
            for t, n in counts.items()
            if 2 * n > most[without_transport(t)]
        }

    @contextmanager
    def _with_contents(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            lines = [
                f"  {topic}  {kind}  {n} messages" for (topic, kind), n in self._counts.items()
            ]
            contents = "\n".join(sorted(lines)) or "  nothing"
            causes = " ".join([str(error), *sorted(self._faults)])
            raise InputError(
                f"Cannot replay {self._path}. {causes}\nIt holds:\n{contents}"
            ) from error
