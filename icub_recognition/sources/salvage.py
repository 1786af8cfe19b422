"""Reads a ROS 2 bag file that is cut off, and so has lost the index that rosbags needs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from icub_recognition.errors import InputError
from icub_recognition.views import MAX_IMAGE_MEGABYTES

MAX_BYTES = MAX_IMAGE_MEGABYTES * 10**6
TOO_LARGE = f"past the limit of {MAX_IMAGE_MEGABYTES} MB"
Row = tuple[str, str, int, bytes]  # topic, type, time of recording, serialised message


def require_small_chunks(file: Path) -> None:
    """Raises unless the index of an mcap file shows that rosbags can unpack every chunk safely."""
    with file.open("rb") as stream:
        summary = SeekingReader(stream, record_size_limit=MAX_BYTES).get_summary()
    sizes = [chunk.uncompressed_size for chunk in summary.chunk_indexes] if summary else []
    if not sizes or max(sizes) > MAX_BYTES:
        raise InputError(f"{file} has no index of its chunks, or one is {TOO_LARGE}.")


def read_without_index(file: Path) -> Iterator[Row]:
    """Yields the rows in the order of the file, and raises where the damage begins."""
    return _read_mcap(file) if file.suffix == ".mcap" else _read_sqlite(file)


def _read_mcap(file: Path) -> Iterator[Row]:
    kinds, channels = {0: ""}, {}
    for part in _mcap_parts(file):
        if isinstance(part, Schema):
            kinds[part.id] = part.name
        elif isinstance(part, Channel):
            channels[part.id] = part.topic, kinds[part.schema_id]
        elif isinstance(part, Message):
            yield *channels[part.channel_id], part.log_time, part.data


def _mcap_parts(file: Path) -> Iterator[object]:
    """Unpacks the chunks itself, because mcap's readers would unpack one of any size."""
    with file.open("rb") as stream:
        for part in StreamReader(stream, emit_chunks=True, record_size_limit=MAX_BYTES).records:
            if not isinstance(part, Chunk):
                yield part
            elif part.uncompressed_size > MAX_BYTES:
                raise InputError(f"A chunk of {file} is {TOO_LARGE}.")
            else:
                yield from breakup_chunk(part)


def _read_sqlite(file: Path) -> Iterator[Row]:
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as sql:
        sql.execute("PRAGMA writable_schema = ON")  # lets SQLite open a file that is cut off
        topics = {row[0]: row[1:] for row in sql.execute("SELECT id, name, type FROM topics")}
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for topic_id, time, data in sql.execute(query):
            topic, kind = topics[topic_id]
            yield topic, kind, time, data
