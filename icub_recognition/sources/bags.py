"""ROS 2 bags (mcap and sqlite3) and ROS 1 bags, read with no ROS installed."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from icub_recognition.camera.encodings import holds_depth
from icub_recognition.camera.frame import Frame
from icub_recognition.camera.stream import CameraStream, Capture
from icub_recognition.camera.topics import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    CameraTopics,
    best_transport,
    guess_camera,
    info_topics,
)
from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings
from icub_recognition.sources.dropping import readable_frames

_SUFFIXES = (".bag", ".db3", ".mcap")
_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").exists() or path.name == "metadata.yaml" or bool(_files(path))


def _files(path: Path) -> list[Path]:
    files = [
        file for file in (path.iterdir() if path.is_dir() else [path]) if file.suffix in _SUFFIXES
    ]
    return sorted(files, key=lambda file: (len(file.name), file.name))  # _2 before _10


class Bag:
    def __init__(self, path: Path, settings: CameraSettings) -> None:
        self.path = path.parent if path.name == "metadata.yaml" else path
        self._settings = settings
        self._types: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        with self._reader() as reader:
            for connection in reader.connections:
                self._types[_absolute(connection.topic)] = connection.msgtype
                self._counts[_absolute(connection.topic)] += connection.msgcount
        with self._with_contents():
            self.topics = self._choose_topics()
        self.length: int | None = min(self._counts[topic] for topic in self.topics.images)
        _log.info("Reading %s.", " and ".join(self.topics.images))

    def frames(self) -> Iterator[Frame]:
        stream = CameraStream(self.topics, self._settings)
        with self._with_contents():
            yield from readable_frames(self._captures(stream), stream.decode)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """The topic, the time of recording and the message."""
        with self._reader() as reader:
            wanted = [one for one in reader.connections if _absolute(one.topic) in topics]
            for connection, time, data in reader.messages(wanted) if wanted else ():
                yield (
                    _absolute(connection.topic),
                    time,
                    reader.deserialize(data, connection.msgtype),
                )

    def _captures(self, stream: CameraStream) -> Iterator[Capture]:
        images = self.topics.images
        infos = [_absolute(topic) for topic in info_topics(images, self._settings)]
        infos = [topic if self._types.get(topic) == CAMERA_INFO else "" for topic in infos]
        for side, topic in enumerate(infos):  # it may have been recorded after the first images
            if first := self._first(topic):
                stream.add_info(side, first)
        any_paired = False
        for topic, time, message in self.messages({*images, *infos}):
            if topic in images:
                for capture in stream.add_image(images.index(topic), message, time):
                    any_paired = True
                    yield capture
            for side in (side for side, info in enumerate(infos) if info == topic):
                stream.add_info(side, message)
        if not any_paired:
            raise InputError(stream.why_unpaired())

    def _first(self, topic: str) -> Any:
        return next((message for *_, message in self.messages([topic])), None)

    def _choose_topics(self) -> CameraTopics:
        kinds = IMAGE, COMPRESSED_IMAGE
        images = [t for t, kind in self._types.items() if kind in kinds and self._counts[t]]
        asked = CameraTopics.from_settings(self._settings)
        if asked == CameraTopics.from_settings(CameraSettings()):
            depths = [t for t in images if holds_depth(self._first(t), t)]
            return guess_camera([t for t in images if t not in depths], depths)
        found = [best_transport(_absolute(topic), images) for topic in asked.images]
        if self._settings.right_topic == CameraSettings.right_topic and not asked.has_depth:
            found = found[:1] + [topic for topic in found[1:] if topic]  # no eye was asked for
        if None in found:
            raise InputError(f"It has no images on {asked.images[found.index(None)]}.")
        return CameraTopics(tuple(filter(None, found)), asked.has_depth)

    @contextmanager
    def _with_contents(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            lines = [
                f"  {t}  {kind}  {self._counts[t]} messages" for t, kind in self._types.items()
            ]
            contents = "\n".join(sorted(lines)) or "  nothing"
            raise InputError(
                f"Cannot replay {self.path}. {error}\nIt holds:\n{contents}"
            ) from error

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        paths = [self.path] if (self.path / "metadata.yaml").exists() else _files(self.path)
        try:
            with AnyReader(paths, default_typestore=get_typestore(Stores.LATEST)) as reader:
                yield reader
        except Exception as error:  # a damaged bag fails in SQLite, zstd or struct as well
            raise InputError(f"Cannot read the bag {self.path}: {error}") from error


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")
