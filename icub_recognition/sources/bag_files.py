"""Reads the records of a bag, one file at a time, so that metadata.yaml is never needed."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from icub_recognition.errors import InputError
from icub_recognition.files import config_folder
from icub_recognition.sources import salvage

TAKE = "icub_recognition/msg/Take"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_SUFFIXES = (".bag", ".db3", ".mcap")
_log = logging.getLogger(__name__)


class Record(NamedTuple):
    topic: str  # absolute
    kind: str
    time: int  # of recording
    read: Callable[[], Any]  # the message; raises InputError


def bag_files(path: Path) -> list[Path]:
    """Returns the files in the order of recording. A plain file wins over its compressed copy."""
    found = sorted(path.iterdir() if path.is_dir() else [path], key=lambda f: (len(f.name), f.name))
    by_name: dict[str, Path] = {}
    for file in found:
        if Path(name := file.name.removesuffix(".zstd")).suffix in _SUFFIXES:
            by_name.setdefault(name, file)
    return [by_name[name] for name in sorted(by_name, key=lambda name: (len(name), name))]


def records(path: Path, topics: Collection[str] = (), say_damage: bool = False) -> Iterator[Record]:
    """Yields the records of these absolute topics, or of all. It may yield others as well."""
    for file in bag_files(path):
        try:
            with _unpacked(file) as plain:
                yield from _read(plain, topics)
        except InputError:
            raise
        except Exception as error:  # a damaged file fails in SQLite, zstd, struct or mcap
            if say_damage:
                cause = str(error) or type(error).__name__
                _log.warning(
                    "%s is cut off or damaged (%s); what comes before is used.", file, cause
                )


@contextmanager
def _unpacked(file: Path) -> Iterator[Path]:
    if file.suffix != ".zstd":
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, file.stem)
        try:
            with zstandard.open(file) as source, plain.open("wb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            raise InputError(
                f"Cannot unpack {file} in {plain.parents[1]} (TMPDIR): {error.strerror}."
            ) from error
        yield plain


def _read(file: Path, topics: Collection[str]) -> Iterator[Record]:
    if file.suffix == ".bag":
        with AnyReader([file]) as reader:
            for connection, time, data in reader.messages(_connections(reader, topics)):
                yield _record(connection.topic, connection.msgtype, time, data, reader.deserialize)
        return
    with ExitStack() as stack:
        try:
            if file.suffix == ".mcap":
                salvage.require_small_chunks(file)
            indexed = stack.enter_context(Reader(file))
        except Exception:  # whatever keeps it from opening, its first records may still be sound
            rows = salvage.read_without_index(file)
        else:
            messages = indexed.messages(_connections(indexed, topics))
            rows = ((one.topic, one.msgtype, time, data) for one, time, data in messages)
        yield from (_record(*row, _deserialize_ros2) for row in rows)


def _connections(reader: Any, topics: Collection[str]) -> list[Any]:
    return [one for one in reader.connections if absolute(one.topic) in topics]


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _deserialize_ros2(data: bytes, kind: str) -> Any:
    if data.startswith(zstandard.FRAME_HEADER):
        data = _unpacked_message(data)
    return _types().deserialize_cdr(data, kind)


def _unpacked_message(packed: bytes) -> bytes:
    data = bytearray()
    for part in zstandard.ZstdDecompressor().read_to_iter(packed):
        data += part
        if len(data) > salvage.MAX_BYTES:
            raise InputError(salvage.TOO_LARGE)
    return bytes(data)


def _record(topic: str, kind: str, time: int, data: bytes, deserialize: Callable) -> Record:
    def read() -> Any:
        try:
            return deserialize(data, kind)
        except Exception as error:
            fault = error if isinstance(error, InputError) else "damaged"
            raise InputError(f"A message on {topic} is {fault}.") from error

    return Record(absolute(topic), kind, time, read)


@cache
def _types() -> Any:
    """Only standard messages and our own are read, so a bag needs no type definitions."""
    types = get_typestore(Stores.ROS2_JAZZY)
    types.register(get_types_from_msg((config_folder().parent / "msg/Take.msg").read_text(), TAKE))
    return types
