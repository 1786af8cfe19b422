"""What can be made again from the views: their features, and the state of the RLSC."""

from collections.abc import Mapping
from typing import NamedTuple

from icub_recognition.memory.database import Database


class Key(NamedTuple):
    view: int
    of_variants: bool


class FeatureCache:
    """Holds what one maker, a set of networks on a runtime, has made. A reader's stays in RAM."""

    def __init__(self, database: Database, maker: str) -> None:
        self._database, self._maker = database, maker
        self._unsaved: dict[Key, bytes] = {}

    def described(self) -> set[Key]:
        query = "SELECT view, of_variants FROM features WHERE maker = ?"
        rows = self._database.rows(query, self._maker)
        return {Key(view, bool(kind)) for view, kind in rows} | self._unsaved.keys()

    def get(self, key: Key) -> bytes:
        query = "SELECT data FROM features WHERE view = ? AND of_variants = ? AND maker = ?"
        return self._unsaved.get(key) or self._database.rows(query, *key, self._maker)[0][0]

    def put(self, entries: Mapping[Key, bytes]) -> None:
        if not self._database.is_writable:
            self._unsaved.update(entries)
            return
        with self._database.transaction() as sql:
            rows = [(k.view, self._maker, k.of_variants, data) for k, data in entries.items()]
            sql.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?, ?)", rows)

    def checkpoint(self) -> bytes:
        rows = self._database.rows("SELECT data FROM checkpoints WHERE maker = ?", self._maker)
        return rows[0][0] if rows else b""

    def put_checkpoint(self, data: bytes) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM checkpoints")
            sql.execute("INSERT INTO checkpoints VALUES (?, ?)", (self._maker, data))

    def drop_checkpoint(self) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM checkpoints")
