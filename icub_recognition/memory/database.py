"""The memory's SQLite file: its format, its one writer, and its failures in plain words."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from icub_recognition.errors import StoreError

FORMAT_VERSION = 1
_APPLICATION_ID = 0x69437562  # "iCub"
_SCHEMA = f"""
BEGIN;
CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,
    key TEXT NOT NULL,
    category TEXT NOT NULL,
    deleted INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX objects_by_key ON objects (key) WHERE NOT deleted;
CREATE TABLE takes (
    id TEXT PRIMARY KEY,
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    recording TEXT NOT NULL,  -- where its whole frames are, if they were saved
    deleted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX takes_by_object ON takes (object);
CREATE TABLE views (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    take TEXT NOT NULL REFERENCES takes ON DELETE CASCADE,
    deleted INTEGER NOT NULL DEFAULT 0,
    x INTEGER NOT NULL, y INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    mask_png BLOB NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE INDEX views_by_take ON views (take, deleted);
CREATE VIEW live_views AS
    SELECT views.id AS id, takes.id AS take, objects.id AS object
    FROM objects JOIN takes ON takes.object = objects.id JOIN views ON views.take = takes.id
    WHERE NOT (objects.deleted OR takes.deleted OR views.deleted);

-- Caches, keyed by what made them.
CREATE TABLE features (
    view INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
    maker TEXT NOT NULL,
    of_variants INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (view, maker, of_variants)
);
CREATE TABLE checkpoints (maker TEXT PRIMARY KEY, data BLOB NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Database:
    """Opens as the writer if nobody else is, and otherwise as a reader."""

    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        self.path = path
        self._lock: int | None = None
        self._why_read_only = "it was opened for reading" if read_only else ""
        if path is not None and not read_only:
            self._why_read_only = self._become_writer(path)
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            with self._explained("open"):
                self._open()
        except StoreError:
            self.close()
            raise

    @property
    def is_writable(self) -> bool:
        return not self._why_read_only

    def require_writable(self) -> None:
        if self._why_read_only:
            raise StoreError(f"Cannot change the memory {self.path}: {self._why_read_only}.")

    def rows(self, query: str, *values: object) -> list[tuple]:
        with self._explained("read"):
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        self.require_writable()
        if self._connection.in_transaction:  # a part of a larger one
            yield self._connection
            return
        with self._explained("write"), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def shrink(self) -> None:
        """Rewrites the file, so that nothing of what was erased stays in it."""
        with self._explained("write"):
            self._connection.execute("VACUUM")

    def copy_to(self, path: Path) -> None:
        with self._explained("copy"), closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def close(self) -> None:
        self._connection.close()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _become_writer(self, path: Path) -> str:
        """Returns why that is not possible, if it is not."""
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            # Not the database itself: closing any descriptor of it would drop SQLite's locks.
            self._lock = os.open(f"{path.resolve()}.lock", os.O_CREAT | os.O_RDWR, 0o600)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return "another program is its writer. Stop that one, or use its ROS services"
        except OSError as error:
            if not path.is_file():
                raise StoreError(f"Cannot create the memory {path}: {error.strerror}.") from error
            return str(error.strerror)
        return ""

    def _open(self) -> None:
        # A reader takes a memory that does not exist yet as an empty one.
        if self.path and self.path.exists() and (self.is_writable or self.path.stat().st_size):
            self._connection.close()
            self._connection = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
        self._connection.executescript("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;")
        if not self.rows("SELECT 1 FROM sqlite_master"):
            self._connection.executescript(_SCHEMA)
        if self.rows("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise StoreError(f"{self.path} is another program's database, not a memory.")
        version = self.rows("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The memory {self.path} has format {version}, from a newer release; this one "
                f"reads up to format {FORMAT_VERSION}. Upgrade icub_recognition."
            )

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = str(error)
            if "malformed" in cause or "not a database" in cause:
                cause = f"it is damaged, or not a memory ({cause}). It was left as it is"
            raise StoreError(f"Cannot {action} the memory {self.path}: {cause}.") from error
