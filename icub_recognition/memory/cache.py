"""What can be computed again from the views: their features, and the sums of the RLSC."""

import shutil
from collections.abc import Mapping
from typing import NamedTuple

from icub_recognition.memory.database import Database

_SPARE_ROOM = 10  # a checkpoint is written only if the disk has room for this many


class Key(NamedTuple):
    view: int
    augmented: bool  # the features of the view's augmentations, and not of the view itself


class FeatureCache:
    """Holds what one embedder has computed. What a reader adds stays in RAM."""

    def __init__(self, database: Database, embedder_id: str) -> None:
        self._database, self._embedder = database, embedder_id
        self._unsaved: dict[Key, bytes] = {}

    def mark_as_current(self) -> None:
        """A purge keeps the features of the current embedder, and erases those of all others."""
        if self._database.rows("SELECT id FROM current_embedder") != [(self._embedder,)]:
            with self._database.transaction() as sql:
                sql.execute("DELETE FROM current_embedder")
                sql.execute("INSERT INTO current_embedder VALUES (?)", (self._embedder,))

    def keys(self) -> set[Key]:
        query = "SELECT view, augmented FROM features WHERE embedder = ?"
        rows = self._database.rows(query, self._embedder)
        return {Key(view, bool(augmented)) for view, augmented in rows} | self._unsaved.keys()

    def get(self, key: Key) -> bytes:
        """Returns no bytes if the entry is missing."""
        if key in self._unsaved:
            return self._unsaved[key]
        query = """SELECT CAST(data AS BLOB) FROM features
            WHERE view = ? AND augmented = ? AND embedder = ?"""
        rows = self._database.rows(query, *key, self._embedder)
        return rows[0][0] if rows else b""

    def put(self, entries: Mapping[Key, bytes]) -> None:
        if not self._database.is_writable:
            self._unsaved.update(entries)
            return
        with self._database.transaction() as sql:
            rows = [(k.view, self._embedder, k.augmented, data) for k, data in entries.items()]
            sql.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?, ?)", rows)

    def checkpoint(self) -> bytes:
        query = "SELECT data FROM checkpoints WHERE embedder = ?"
        rows = self._database.rows(query, self._embedder)
        return rows[0][0] if rows else b""

    def put_checkpoint(self, data: bytes) -> None:
        """Does nothing on a disk that is nearly full, where lessons need the room."""
        path = self._database.path
        if path and shutil.disk_usage(path).free > _SPARE_ROOM * len(data):
            with self._database.transaction() as sql:
                self.drop_checkpoint()
                sql.execute("INSERT INTO checkpoints VALUES (?, ?)", (self._embedder, data))

    def drop_checkpoint(self) -> None:
        if self._database.rows("SELECT 1 FROM checkpoints"):
            with self._database.transaction() as sql:
                sql.execute("DELETE FROM checkpoints")
