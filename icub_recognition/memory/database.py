"""The memory's SQLite file: opening it, its one writer, and its failures in plain words."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from icub_recognition.errors import StoreError, UnknownObjectError
from icub_recognition.files import new_file
from icub_recognition.memory import schema

_LOCK_TIMEOUT = 30  # seconds that a reader and the writer wait for each other
_IF_DAMAGED = (
    "It was left as it is. Put a backup in its place; `icub-recognition objects backup` makes a "
    "consistent one while the nodes run, which `cp` does not"
)


class Database:
    """Opens as the writer if no other program is the writer, and otherwise as a reader.

    With no path, the database is in RAM.
    """

    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        self.path = path
        self.has_other_writer = False
        self._lock: int | None = None
        self._why_read_only = "it was opened for reading" if read_only else ""
        if path is not None and not read_only:
            self._why_read_only = self._become_writer(path)
        self._connection = _connect(":memory:")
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
        """Writes all or nothing. A transaction inside another one is a part of it."""
        self.require_writable()
        if self._connection.in_transaction:
            yield self._connection
            return
        with self._explained("write"), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def check_integrity(self) -> None:
        """Reads the whole file, and raises StoreError if it is damaged."""
        with self._explained("open"):
            _check_integrity(self._connection)

    def shrink(self) -> None:
        """Rewrites the file, so that nothing of what was erased stays in it."""
        with self._explained("write"):
            self._connection.execute("VACUUM")

    def copy_to(self, path: Path) -> None:
        """Writes a consistent copy to a new file, even while another program is writing."""
        with new_file(path) as draft, self._explained("copy"), closing(_connect(draft)) as copy:
            self._connection.backup(copy)
            _check_integrity(copy)

    def close(self) -> None:
        self._connection.close()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _become_writer(self, path: Path) -> str:
        """Takes the writer's lock. Returns the reason if that is not possible."""
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The lock has a file of its own: closing any descriptor of the database would drop
            # SQLite's locks.
            self._lock = os.open(f"{path.resolve()}.lock", os.O_CREAT | os.O_RDWR, 0o600)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.has_other_writer = True
            return "another program is its writer. Stop that one, or use its ROS services"
        except OSError as error:
            if not path.is_file():
                raise StoreError(f"Cannot create the memory {path}: {error.strerror}.") from error
            return str(error.strerror)
        return ""

    def _open(self) -> None:
        if self.path and self.is_writable and not self.path.exists():
            with new_file(self.path.resolve()) as draft, closing(_connect(draft)) as connection:
                schema.create_tables(connection)
        if self.path and self.path.exists():
            self._use(_connect(self.path))
            if self._read_format_version(self.path) == 1:
                self._migrate(self.path)
        else:  # a reader takes a memory that does not exist yet as an empty one
            schema.create_tables(self._connection)
        self._connection.executescript("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;")

    def _read_format_version(self, path: Path) -> int:
        if not self.rows("SELECT 1 FROM sqlite_master"):
            raise StoreError(
                f"The memory {path} is an empty file, so it was cut off or never was a memory. "
                "Put a backup in its place, or delete it to start a new memory."
            )
        if self.rows("PRAGMA application_id")[0][0] != schema.APPLICATION_ID:
            raise StoreError(f"{path} is another program's database, not a memory.")
        version = self.rows("PRAGMA user_version")[0][0]
        if version > schema.FORMAT_VERSION:
            raise StoreError(
                f"The memory {path} has format {version}, from a newer release; this one "
                f"reads up to format {schema.FORMAT_VERSION}. Upgrade icub_recognition."
            )
        return version

    def _migrate(self, path: Path) -> None:
        """A reader goes on with a converted copy. The writer also stores it, in one transaction."""
        with self._explained("upgrade"):
            _check_integrity(self._connection)
            self._use(_connect(""))  # a temporary file, which SQLite removes itself
            schema.copy_format_1(path, self._connection)
            if self.is_writable:
                with closing(_connect(path)) as original:
                    self._connection.backup(original)
                self._use(_connect(path))

    def _use(self, connection: sqlite3.Connection) -> None:
        self._connection.close()
        self._connection = connection

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OverflowError as error:  # SQLite's integers are signed, and those of ROS are not
            raise UnknownObjectError("The memory has no such id.") from error
        except (sqlite3.DatabaseError, OSError) as error:
            cause = str(error)
            if "malformed" in cause or "not a database" in cause:
                cause = f"it is damaged, or not a memory ({cause}). {_IF_DAMAGED}"
            raise StoreError(f"Cannot {action} the memory {self.path}: {cause}.") from error


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_LOCK_TIMEOUT, check_same_thread=False)


def _check_integrity(connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("its pages are malformed")
    if connection.execute("PRAGMA foreign_key_check").fetchall():
        raise sqlite3.DatabaseError("its references are malformed")
