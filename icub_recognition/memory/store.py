"""What was taught: objects, their takes, and the takes' views."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from icub_recognition.errors import InputError, UnknownObjectError
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, label_key
from icub_recognition.memory.database import Database
from icub_recognition.settings import did_you_mean
from icub_recognition.views import Box, PackedView

MAX_OBJECTS = 10_000


class KnownObject(NamedTuple):
    id: int
    label: str
    category: str
    views: int


class StoredTake(NamedTuple):
    id: str
    label: str
    category: str
    views: list[int]


class Store:
    def __init__(self, path: str | Path | None, read_only: bool = False) -> None:
        self.database = Database(None if path is None else Path(path).expanduser(), read_only)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def objects(self, forgotten: bool = False) -> list[KnownObject]:
        """In name order, without the background."""
        rows = self.database.rows(
            """SELECT objects.id, label, category, COUNT(*) FROM objects
            JOIN takes ON takes.object = objects.id JOIN views ON views.take = takes.id
            WHERE objects.deleted = ? AND label != ? AND NOT (takes.deleted OR views.deleted)
            GROUP BY objects.id ORDER BY key""",
            forgotten,
            BACKGROUND,
        )
        return [KnownObject(*row) for row in rows]

    def find(self, label: str, forgotten: bool = False) -> KnownObject:
        key = label_key(clean_label(label))
        known = self.objects(forgotten)
        matches = [entry for entry in known if label_key(entry.label) == key]
        if not matches:
            kind = "forgotten object" if forgotten else "object"
            hint = did_you_mean(label, [entry.label for entry in known])
            raise UnknownObjectError(f"There is no {kind} called {label.strip()!r}.{hint}")
        return max(matches)

    def owners(self) -> dict[int, int]:
        """The object of each view that counts."""
        return dict(self.database.rows("SELECT id, object FROM live_views ORDER BY id"))

    def view_ids(self, label: str) -> list[int]:
        query = "SELECT id FROM live_views WHERE object = ? ORDER BY id"
        return [row[0] for row in self.database.rows(query, self.find(label).id)]

    def view(self, view_id: int) -> PackedView:
        query = "SELECT jpeg, mask_png, x, y, width, height FROM views WHERE id = ?"
        for jpeg, mask_png, *box in self.database.rows(query, view_id):
            return PackedView(jpeg, mask_png, Box(*box))
        raise UnknownObjectError(f"There is no view {view_id}.")

    def takes(self) -> list[StoredTake]:
        """Those that count, the background's too."""
        rows = self.database.rows(
            """SELECT take, label, category, live_views.id FROM live_views
            JOIN objects ON objects.id = object ORDER BY live_views.id"""
        )
        takes: dict[str, StoredTake] = {}
        for take, label, category, view in rows:
            takes.setdefault(take, StoredTake(take, label, category, [])).views.append(view)
        return list(takes.values())

    def has_take(self, take_id: str) -> bool:
        return bool(self.database.rows("SELECT 1 FROM takes WHERE id = ?", take_id))

    def add_take(
        self,
        take_id: str,
        label: str,
        category: str | None,
        views: Iterable[PackedView],
        features: Mapping[str, Sequence[bytes]] | None = None,
        recording: str = "",
    ) -> None:
        """All or nothing, and safe to repeat. `features` has one entry per view, by maker."""
        label = label if label == BACKGROUND else clean_label(label)
        category = clean_category(category)
        with self.database.transaction() as sql:
            if self.has_take(take_id):
                return
            object_id = self._object_for(sql, label, category)
            sql.execute("INSERT INTO takes VALUES (?, ?, ?, 0)", (take_id, object_id, recording))
            view_id = None
            for index, view in enumerate(views):
                view_id = sql.execute(
                    """INSERT INTO views (take, x, y, width, height, mask_png, jpeg)
                    VALUES (?, ?, ?, ?, ?, ?, ?)""",
                    (take_id, *map(int, view.box), view.mask_png, view.jpeg),
                ).lastrowid
                for maker, data in (features or {}).items():
                    values = view_id, maker, data[index]
                    sql.execute("INSERT INTO features VALUES (?, ?, 0, ?)", values)
            if view_id is None:
                raise InputError(f"There are no views of {label!r} to learn.")

    def rename(self, label: str, new_label: str) -> None:
        known, new_label = self.find(label), clean_label(new_label)
        key = label_key(new_label)
        if any(label_key(e.label) == key and e.id != known.id for e in self.objects()):
            raise InputError(f"There is already an object called {new_label!r}.")
        with self.database.transaction() as sql:
            self._retire_empty(sql, key)
            query = "UPDATE objects SET label = ?, key = ? WHERE id = ?"
            sql.execute(query, (new_label, key, known.id))

    def forget(self, label: str) -> None:
        with self.database.transaction() as sql:
            sql.execute("UPDATE objects SET deleted = 1 WHERE id = ?", (self.find(label).id,))

    def restore(self, label: str) -> None:
        """If the label was taught again meanwhile, the old views join the new ones."""
        known = self.find(label, forgotten=True)
        with self.database.transaction() as sql:
            self._retire_empty(sql, label_key(known.label))
            if living := self._living_id(label_key(known.label)):
                sql.execute("UPDATE takes SET object = ? WHERE object = ?", (living, known.id))
                sql.execute("DELETE FROM objects WHERE id = ?", (known.id,))
            else:
                sql.execute("UPDATE objects SET deleted = 0 WHERE id = ?", (known.id,))

    def delete_take(self, take_id: str) -> None:
        with self.database.transaction() as sql:
            if not sql.execute("UPDATE takes SET deleted = 1 WHERE id = ?", (take_id,)).rowcount:
                raise UnknownObjectError(f"There is no take {take_id!r}.")

    def delete_view(self, view_id: int) -> None:
        with self.database.transaction() as sql:
            if not sql.execute("UPDATE views SET deleted = 1 WHERE id = ?", (view_id,)).rowcount:
                raise UnknownObjectError(f"There is no view {view_id}.")

    def purge(self) -> list[str]:
        """Erases all that is marked deleted from the file. Returns the recordings that it leaves."""
        emptied = "FROM takes WHERE id NOT IN (SELECT take FROM live_views)"
        with self.database.transaction() as sql:
            recordings = {row[0] for row in sql.execute(f"SELECT recording {emptied}")}
            sql.execute("DELETE FROM views WHERE id NOT IN (SELECT id FROM live_views)")
            sql.execute(f"DELETE {emptied}")
            sql.execute("DELETE FROM objects WHERE id NOT IN (SELECT object FROM takes)")
            sql.execute("DELETE FROM checkpoints")  # they hold sums over the erased views
        self.database.shrink()
        return sorted(recordings - {""})

    def _living_id(self, key: str) -> int | None:
        rows = self.database.rows("SELECT id FROM objects WHERE key = ? AND NOT deleted", key)
        return rows[0][0] if rows else None

    def _retire_empty(self, sql: sqlite3.Connection, key: str) -> None:
        """An object whose views were all deleted no longer holds on to its name."""
        sql.execute(
            """UPDATE objects SET deleted = 1 WHERE key = ? AND NOT deleted
            AND NOT EXISTS (SELECT 1 FROM live_views WHERE object = objects.id)""",
            (key,),
        )

    def _object_for(self, sql: sqlite3.Connection, label: str, category: str) -> int | None:
        key = label_key(label)
        self._retire_empty(sql, key)
        if living := self._living_id(key):
            if category:
                sql.execute("UPDATE objects SET category = ? WHERE id = ?", (category, living))
            return living
        if (
            self.database.rows("SELECT COUNT(*) FROM objects WHERE NOT deleted")[0][0]
            >= MAX_OBJECTS
        ):
            raise InputError(f"The memory is at its limit of {MAX_OBJECTS} objects.")
        query = "INSERT INTO objects (label, key, category) VALUES (?, ?, ?)"
        return sql.execute(query, (label, key, category)).lastrowid
