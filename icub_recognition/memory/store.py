"""Reading what was taught: objects, their takes and their views. `changes.py` changes them."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from icub_recognition.errors import UnknownObjectError
from icub_recognition.labels import BACKGROUND, clean_label, label_key
from icub_recognition.memory.database import Database
from icub_recognition.settings import did_you_mean
from icub_recognition.views import Box, PackedView

LabelOrId = str | int


class KnownObject(NamedTuple):
    id: int  # never changes, and is never given to another object of this memory
    label: str  # empty for a background
    category: str
    views: int

    @property
    def name(self) -> str:
        """The label or, for a background, a phrase to use in its place."""
        return self.label or f"background {self.id}"


class TakeState(NamedTuple):
    """What the memory now says that a take shows."""

    label: str
    category: str
    withdrawn: bool  # its views are undone, deleted, or divided among several objects


class Store:
    def __init__(self, path: str | Path | None, read_only: bool = False) -> None:
        self.database = Database(None if path is None else Path(path).expanduser(), read_only)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def objects(self, forgotten: bool = False) -> list[KnownObject]:
        """The named objects, in name order."""
        return self._select("forgotten = ? AND label != ?", forgotten, BACKGROUND)

    def backgrounds(self, forgotten: bool = False) -> list[KnownObject]:
        """What was taught as "nothing". Each such lesson is an object without a label."""
        return self._select("forgotten = ? AND label = ?", forgotten, BACKGROUND)

    def get(self, which: LabelOrId, forgotten: bool = False) -> KnownObject | None:
        """Of several forgotten objects with one label, returns the one taught last."""
        if isinstance(which, int):
            matches = self._select("forgotten = ? AND id = ?", forgotten, which)
        else:
            key = label_key(clean_label(which))
            matches = self._select("forgotten = ? AND key = ?", forgotten, key)
        return matches[-1] if matches else None

    def find(self, which: LabelOrId, forgotten: bool = False) -> KnownObject:
        """Like `get`, but raises UnknownObjectError."""
        if known := self.get(which, forgotten):
            return known
        kind = "forgotten object" if forgotten else "object"
        if isinstance(which, int):
            raise UnknownObjectError(f"There is no {kind} with the id {which}.")
        hint = did_you_mean(which, [one.label for one in self.objects(forgotten)])
        raise UnknownObjectError(f"There is no {kind} called {which.strip()!r}.{hint}")

    def owners(self) -> dict[int, int]:
        """The object id of each view that is neither deleted nor forgotten."""
        return dict(self.database.rows("SELECT id, object FROM live_views ORDER BY id"))

    def owner_of(self, view_id: int) -> KnownObject:
        for (owner,) in self.database.rows("SELECT object FROM live_views WHERE id = ?", view_id):
            return self.find(owner)
        raise UnknownObjectError(f"There is no view {view_id}.")

    def view_ids(self, object_id: int) -> list[int]:
        query = "SELECT id FROM views WHERE object = ? ORDER BY id"
        return [row[0] for row in self.database.rows(query, object_id)]

    def first_views(self) -> dict[int, int]:
        """The id of each object's first view, by object id."""
        return dict(self.database.rows("SELECT object, MIN(id) FROM views GROUP BY object"))

    def view(self, view_id: int) -> PackedView:
        query = "SELECT jpeg, mask_png, x, y, width, height FROM pictures WHERE view = ?"
        for jpeg, mask_png, *box in self.database.rows(query, view_id):
            return PackedView(jpeg, mask_png, Box(*box))
        raise UnknownObjectError(f"There is no view {view_id}.")

    def takes_of(self, object_id: int) -> dict[str, list[int]]:
        """The object's view ids, by take id."""
        takes = defaultdict(list)
        query = "SELECT take, id FROM views WHERE object = ? ORDER BY id"
        for take_id, view_id in self.database.rows(query, object_id):
            takes[take_id].append(view_id)
        return dict(takes)

    def views_of_take(self, take_id: str) -> dict[int, int | None]:
        """The object id of each view that the take ever had, or None where it is deleted."""
        query = "SELECT id, object FROM views WHERE take = ? ORDER BY id"
        return dict(self.database.rows(query, take_id))

    def take_states(self, take_ids: Iterable[str]) -> dict[str, TakeState]:
        """Leaves out the takes that this memory never had, or has purged."""
        states = {}
        for take_id in take_ids:
            names = self.database.rows(
                """SELECT DISTINCT object, label, category FROM views
                LEFT JOIN objects ON objects.id = object WHERE take = ?""",
                take_id,
            )
            filed = [(label, category) for owner, label, category in names if owner]
            if len(filed) == 1:
                states[take_id] = TakeState(filed[0][0], filed[0][1], withdrawn=False)
            elif names:
                states[take_id] = TakeState("", "", withdrawn=True)
        return states

    def recordings(self) -> set[str]:
        """Each HOST:FOLDER in which takes of this memory were recorded."""
        query = "SELECT DISTINCT recording FROM takes WHERE recording != ''"
        return {row[0] for row in self.database.rows(query)}

    def _select(self, condition: str, *values: object) -> list[KnownObject]:
        query = f"""SELECT id, label, category, views FROM listed_objects
            WHERE {condition} ORDER BY key, id"""
        return [KnownObject(*row) for row in self.database.rows(query, *values)]
