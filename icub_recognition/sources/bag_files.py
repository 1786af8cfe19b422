"""The records of a bag's files, as far as they hold data. metadata.yaml is never needed."""

import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from mcap.records import Channel, Chunk, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from icub_recognition.errors import InputError
from icub_recognition.files import config_folder
from icub_recognition.views import MAX_IMAGE_MEGABYTES

TAKE = "icub_recognition/msg/Take"
_MAX_BYTES = MAX_IMAGE_MEGABYTES * 10**6
_TOO_LARGE = f"past the limit of {MAX_IMAGE_MEGABYTES} MB"
_log = logging.getLogger(__name__)


class Record(NamedTuple):
    topic: str  # absolute
    kind: str
    time: int  # of recording
    read: Callable[[], Any]  # the message; raises InputError


def bag_files(path: Path) -> list[Path]:
    """In the order of recording. Of a file that is there both plain and compressed, the plain."""
    found = sorted(path.iterdir() if path.is_dir() else [path], key=lambda f: (len(f.name), f.name))
    by_name: dict[str, Path] = {}
    for file in found:
        if Path(name := file.name.removesuffix(".zstd")).suffix in _READERS:
            by_name.setdefault(name, file)
    return [by_name[name] for name in sorted(by_name, key=lambda name: (len(name), name))]


def records(path: Path, say_damage: bool = False) -> Iterator[Record]:
    for file in bag_files(path):
        try:
            yield from _unpacked(file) if file.suffix == ".zstd" else _READERS[file.suffix](file)
        except InputError:
            raise
        except Exception as error:  # a damaged file fails in SQLite, zstd, struct or mcap
            if say_damage:
                cause = str(error) or type(error).__name__
                _log.warning(
                    "%s is cut off or damaged (%s); what comes before is used.", file, cause
                )


def _unpacked(file: Path) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, file.stem)
        try:
            with zstandard.open(file) as source, plain.open("wb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            raise InputError(
                f"Cannot unpack {file} in {plain.parents[1]} (TMPDIR): {error.strerror}."
            ) from error
        yield from _READERS[plain.suffix](plain)


def _read_mcap(file: Path) -> Iterator[Record]:
    kinds, channels = {0: ""}, {}
    for part in _mcap_parts(file):
        if isinstance(part, Schema):
            kinds[part.id] = part.name
        elif isinstance(part, Channel):
            channels[part.id] = part.topic, kinds[part.schema_id]
        elif isinstance(part, Message):
            yield _ros2_record(*channels[part.channel_id], part.log_time, part.data)


def _mcap_parts(file: Path) -> Iterator[object]:
    """mcap's own readers unpack a chunk whatever its size."""
    with file.open("rb") as stream:
        for part in StreamReader(stream, emit_chunks=True, record_size_limit=_MAX_BYTES).records:
            if not isinstance(part, Chunk):
                yield part
            elif part.uncompressed_size > _MAX_BYTES:
                raise InputError(f"A chunk of {file} is {_TOO_LARGE}.")
            else:
                yield from breakup_chunk(part)


def _read_sqlite(file: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as sql:
        sql.execute("PRAGMA writable_schema = ON")  # lets SQLite open a file that is cut off
        topics = {row[0]: row[1:] for row in sql.execute("SELECT id, name, type FROM topics")}
        for topic, time, data in sql.execute(
            "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        ):
            name, kind = topics[topic]
            yield _ros2_record(name, kind, time, data)


def _read_ros1(file: Path) -> Iterator[Record]:
    with AnyReader([file]) as reader:
        for connection, time, data in reader.messages():
            yield _record(connection.topic, connection.msgtype, time, data, reader.deserialize)


def _ros2_record(topic: str, kind: str, time: int, data: bytes) -> Record:
    def deserialize(data: bytes, kind: str) -> Any:
        if data.startswith(zstandard.FRAME_HEADER):
            data = _unpacked_message(data)
        return _types().deserialize_cdr(data, kind)

    return _record(topic, kind, time, data, deserialize)


def _unpacked_message(packed: bytes) -> bytes:
    data = bytearray()
    for part in zstandard.ZstdDecompressor().read_to_iter(packed):
        data += part
        if len(data) > _MAX_BYTES:
            raise InputError(_TOO_LARGE)
    return bytes(data)


def _record(topic: str, kind: str, time: int, data: bytes, deserialize: Callable) -> Record:
    def read() -> Any:
        try:
            return deserialize(data, kind)
        except Exception as error:
            fault = error if isinstance(error, InputError) else "damaged"
            raise InputError(f"A message on {topic} is {fault}.") from error

    return Record("/" + topic.lstrip("/"), kind, time, read)


@cache
def _types() -> Any:
    """Only standard messages and our own are read, so a bag needs no type definitions."""
    types = get_typestore(Stores.ROS2_JAZZY)
    types.register(get_types_from_msg((config_folder().parent / "msg/Take.msg").read_text(), TAKE))
    return types


_READERS = {".bag": _read_ros1, ".db3": _read_sqlite, ".mcap": _read_mcap}
