"""The history of a memory. Every change is one entry, which can be undone and redone whole.

A change can do only two things: set an object's label, category or forgotten flag, and file a view
under another object or under none. Its entry keeps both as they were before and after it. Pictures
are never touched, so nothing is lost before a purge.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from icub_recognition.errors import InputError, StoreError
from icub_recognition.labels import label_key
from icub_recognition.memory.store import Store

MAX_OBJECTS = 10_000
_BEFORE, _AFTER = 0, 1
_NEXT_TURN = "(SELECT COALESCE(MAX(turn), 0) + 1 FROM changes)"


class Change(NamedTuple):
    id: int
    kind: str  # such as "lesson" or "rename"; msg/Change.msg lists them
    description: str  # completes "I took back ...", as in "renaming mug to cup"
    time: int  # Unix time in seconds
    undone: bool


class _ObjectState(NamedTuple):
    label: str
    category: str
    forgotten: bool
    views: int


class Edit:
    """Makes one change, and remembers what it replaced. Set `description` before it ends."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self.sql = sql
        self.description = ""
        self._objects: dict[int, _ObjectState] = {}
        self._views: dict[int, int | None] = {}

    def add_object(self, label: str, category: str, uuid: str = "") -> int:
        query = "INSERT INTO objects (uuid, label, key, category) VALUES (?, ?, ?, ?) RETURNING id"
        values = uuid or uuid4().hex, label, label_key(label), category
        return self.sql.execute(query, values).fetchall()[0][0]

    def set_object(self, object_id: int, **fields: Any) -> None:
        """Sets any of `label`, `category` and `forgotten`."""
        self._remember_object(object_id)
        _write_object(self.sql, object_id, _read_object(self.sql, object_id)._replace(**fields))

    def file_views(self, view_ids: Iterable[int], object_id: int | None) -> None:
        """Moves the views to an object. None deletes them."""
        self._remember_object(object_id)
        for view_id in view_ids:
            owner = _read_owner(self.sql, view_id)
            self._remember_object(owner)
            self._views.setdefault(view_id, owner)
            _write_owner(self.sql, view_id, object_id)

    def differences(self) -> dict[str, list]:
        """Lists [id, [before, after]] for the objects involved, and for the views that moved."""
        objects = [[i, [old, _read_object(self.sql, i)]] for i, old in self._objects.items()]
        views = [[i, [old, _read_owner(self.sql, i)]] for i, old in self._views.items()]
        return {"objects": objects, "views": views}

    def _remember_object(self, object_id: int | None) -> None:
        if object_id is not None and object_id not in self._objects:
            self._objects[object_id] = _read_object(self.sql, object_id)


@contextmanager
def recorded(store: Store, kind: str) -> Iterator[Edit]:
    """Makes all of a change and its entry, or neither. A change of nothing gets no entry."""
    with store.database.transaction() as sql:
        edit = Edit(sql)
        yield edit
        edits = edit.differences()
        if any(before != after for _, (before, after) in edits["objects"] + edits["views"]):
            _check_objects(sql, edits)
            sql.execute(
                f"INSERT INTO changes (kind, description, edits, turn) VALUES (?, ?, ?, {_NEXT_TURN})",
                (kind, edit.description, json.dumps(edits)),
            )


def entries(store: Store, limit: int = 0) -> list[Change]:
    """The changes since the last purge. The one last made, undone or redone comes first."""
    return _select(store, "1", limit=limit)


def next_to_undo(store: Store) -> Change | None:
    return next(iter(_select(store, "NOT undone")), None)


def id_of_take(store: Store, take_id: str) -> int:
    """The id of the change that stored a take, or 0 if a purge has removed its entry."""
    adds_its_view = """EXISTS (SELECT 1 FROM json_each(edits, '$.views')
        WHERE json_extract(value, '$[1][0]') IS NULL
        AND json_extract(value, '$[0]') IN (SELECT id FROM views WHERE take = ?))"""
    return next((change.id for change in _select(store, adds_its_view, take_id)), 0)


def undo(store: Store, change_id: int = 0) -> Change:
    """Takes back the last change. With `change_id`, refuses if another has been made since."""
    with store.database.transaction() as sql:
        change = next_to_undo(store)
        if change is None:
            raise InputError("There is nothing to take back.")
        if change_id not in (0, change.id):
            raise InputError(
                f"Nothing was taken back: the last change is now {change.description}."
            )
        _apply(sql, change, _read_edits(store, change), _BEFORE)
    return change._replace(undone=True)


def redo(store: Store, change_id: int = 0) -> Change:
    """Makes an undone change again: the one undone last, or any other by its id."""
    with store.database.transaction() as sql:
        matches = _select(store, "undone AND ? IN (0, id)", change_id)
        if not matches:
            raise InputError("There is no such undone change.")
        change, edits = matches[0], _read_edits(store, matches[0])
        objects = (_read_object(sql, i) == tuple(old) for i, (old, _) in edits["objects"])
        views = (_read_owner(sql, i) == old for i, (old, _) in edits["views"])
        if not (all(objects) and all(views)):
            raise InputError(
                f"I cannot repeat {change.description}, because a later change affects the same "
                "objects. That one must be taken back first."
            )
        _apply(sql, change, edits, _AFTER)
        _check_objects(sql, edits)
    return change._replace(undone=False)


def _select(store: Store, condition: str, *values: object, limit: int = 1) -> list[Change]:
    query = f"""SELECT id, kind, description, time, undone FROM changes
        WHERE {condition} ORDER BY turn DESC LIMIT ?"""
    rows = store.database.rows(query, *values, limit or -1)
    return [Change(*row)._replace(undone=bool(row[-1])) for row in rows]


def _read_edits(store: Store, change: Change) -> dict[str, list]:
    ((text,),) = store.database.rows("SELECT edits FROM changes WHERE id = ?", change.id)
    try:
        return json.loads(text)
    except ValueError as error:
        raise StoreError(f"The history of the memory {store.database.path} is damaged.") from error


def _apply(sql: sqlite3.Connection, change: Change, edits: dict[str, list], side: int) -> None:
    for object_id, states in edits["objects"]:
        _write_object(sql, object_id, _ObjectState(*states[side]))
    for view_id, owners in edits["views"]:
        _write_owner(sql, view_id, owners[side])
    query = f"UPDATE changes SET undone = ?, turn = {_NEXT_TURN} WHERE id = ?"
    sql.execute(query, (side == _BEFORE, change.id))


def _check_objects(sql: sqlite3.Connection, edits: dict[str, list]) -> None:
    """Raises InputError if the change leaves two objects with one name, or too many objects."""
    count = "SELECT COUNT(*) FROM listed_objects WHERE NOT forgotten"
    for _, states in edits["objects"]:
        label = states[_AFTER][0]
        if label and sql.execute(f"{count} AND key = ?", (label_key(label),)).fetchone()[0] > 1:
            raise InputError(f"There is already an object called {label!r}.")
    highest_id = sql.execute("SELECT MAX(id) FROM objects").fetchone()[0]
    if highest_id > MAX_OBJECTS and sql.execute(count).fetchone()[0] > MAX_OBJECTS:
        raise InputError(f"The memory is at its limit of {MAX_OBJECTS} objects.")


def _read_object(sql: sqlite3.Connection, object_id: int) -> _ObjectState:
    query = """SELECT label, category, forgotten,
        (SELECT COUNT(*) FROM views WHERE object = objects.id) FROM objects WHERE id = ?"""
    return _ObjectState(*sql.execute(query, (object_id,)).fetchone())


def _write_object(sql: sqlite3.Connection, object_id: int, state: _ObjectState) -> None:
    sql.execute(
        "UPDATE objects SET label = ?, key = ?, category = ?, forgotten = ? WHERE id = ?",
        (state.label, label_key(state.label), state.category, state.forgotten, object_id),
    )


def _read_owner(sql: sqlite3.Connection, view_id: int) -> int | None:
    return sql.execute("SELECT object FROM views WHERE id = ?", (view_id,)).fetchone()[0]


def _write_owner(sql: sqlite3.Connection, view_id: int, object_id: int | None) -> None:
    sql.execute("UPDATE views SET object = ? WHERE id = ?", (object_id, view_id))
