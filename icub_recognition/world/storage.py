"""Keeps the places of objects in the memory's file. Only `map` stays the same over a restart."""

import json
from collections.abc import Iterable

import numpy as np

from icub_recognition.memory.store import Store
from icub_recognition.views import Box
from icub_recognition.world.model import Location
from icub_recognition.world.solids import Solid

# A memory has this table only once it has been used with a map.
_TABLE = """CREATE TABLE IF NOT EXISTS places (
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    frame TEXT NOT NULL,
    facts TEXT NOT NULL  -- JSON: confidence, stamp, box, pose, size and whether it is upright
)"""


def is_lasting(frame_id: str) -> bool:
    return frame_id.rpartition("/")[2] == "map"


def load_places(store: Store, frame_id: str) -> list[Location]:
    if not store.database.rows("SELECT 1 FROM sqlite_master WHERE name = 'places'"):
        return []
    locations = []
    query = "SELECT object, facts FROM places WHERE frame = ? ORDER BY rowid DESC"
    for object_id, facts in store.database.rows(query, frame_id):
        confidence, stamp, box, pose, size, is_upright = json.loads(facts)
        solid = Solid(np.array(pose), np.array(size), is_upright)
        locations.append(Location(object_id, confidence, stamp, Box(*box), frame_id, solid, True))
    return locations


def save_places(store: Store, frame_id: str, locations: Iterable[Location]) -> None:
    with store.database.transaction() as sql:
        sql.execute(_TABLE)
        sql.execute("DELETE FROM places WHERE frame = ?", (frame_id,))
        for one in locations:
            assert one.solid
            pose, size, is_upright = one.solid
            facts = one.confidence, one.stamp, one.box, pose.tolist(), size.tolist(), is_upright
            query = "INSERT INTO places SELECT id, ?, ? FROM objects WHERE id = ?"
            sql.execute(query, (frame_id, json.dumps(facts), one.object_id))
