"""The tables of a memory file, and the migration from earlier formats."""

import sqlite3
from pathlib import Path

FORMAT_VERSION = 2
APPLICATION_ID = 0x69437562  # "iCub"

_SCHEMA = f"""
-- An object without views is in no list and holds no name. Its row stays, for the history.
CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,  -- identifies it in an export
    label TEXT NOT NULL,  -- empty for a background
    key TEXT NOT NULL,  -- the label without differences of case and spacing
    category TEXT NOT NULL,
    forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX objects_by_key ON objects (key);
CREATE TABLE takes (
    id TEXT PRIMARY KEY,
    recording TEXT NOT NULL  -- HOST:FOLDER of its whole frames, if they were saved
);
CREATE TABLE views (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    take TEXT NOT NULL REFERENCES takes,
    object INTEGER REFERENCES objects  -- NULL while the view is deleted or undone
);
CREATE INDEX views_by_take ON views (take);
CREATE INDEX views_by_object ON views (object);
CREATE TABLE pictures (
    view INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
    x INTEGER NOT NULL, y INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    mask_png BLOB NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE VIEW live_views AS
    SELECT views.id AS id, take, object FROM views JOIN objects ON objects.id = object
    WHERE NOT forgotten;
CREATE VIEW listed_objects AS
    SELECT *, (SELECT COUNT(*) FROM views WHERE object = objects.id) AS views FROM objects
    WHERE EXISTS (SELECT 1 FROM views WHERE object = objects.id);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    description TEXT NOT NULL,
    time INTEGER NOT NULL DEFAULT (strftime('%s', 'now')),
    undone INTEGER NOT NULL DEFAULT 0,
    turn INTEGER NOT NULL UNIQUE,  -- a sequence number, renewed at each undo and redo
    edits TEXT NOT NULL  -- JSON; see history.py
);

-- Caches, keyed by the id of the embedder that made them.
CREATE TABLE features (
    view INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    augmented INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (view, embedder, augmented)
);
CREATE TABLE checkpoints (embedder TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE current_embedder (id TEXT NOT NULL);  -- the one that the last writer used

PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
"""

# An object's UUID comes from a take's, so that every reader of the old file gives it the same one.
# The checkpoint of format 1 is left behind, because it may hold a spoilt classifier.
_COPY_FORMAT_1 = """
BEGIN;
INSERT INTO objects
    SELECT id, COALESCE((SELECT MIN(id) FROM old.takes WHERE object = o.id), '') || ' ' || key,
        label, key, category, deleted FROM old.objects AS o;
INSERT INTO takes SELECT id, recording FROM old.takes;
INSERT INTO views
    SELECT v.id, take, CASE WHEN v.deleted OR t.deleted THEN NULL ELSE object END
    FROM old.views AS v JOIN old.takes AS t ON t.id = take;
INSERT INTO pictures SELECT id, x, y, width, height, mask_png, jpeg FROM old.views;
INSERT INTO features SELECT view, maker, of_variants, data FROM old.features;
INSERT INTO current_embedder SELECT maker FROM old.features ORDER BY rowid DESC LIMIT 1;
DELETE FROM main.sqlite_sequence;
INSERT INTO main.sqlite_sequence SELECT * FROM old.sqlite_sequence;
COMMIT;
"""


def create_tables(connection: sqlite3.Connection) -> None:
    connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")


def copy_format_1(path: Path, connection: sqlite3.Connection) -> None:
    """Fills the empty database of `connection` from a file of format 1, which is only read."""
    create_tables(connection)
    connection.execute("ATTACH ? AS old", (str(path),))
    connection.executescript(_COPY_FORMAT_1)
    connection.execute("DETACH old")
