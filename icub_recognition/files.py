"""Where the package finds and keeps its files."""

import errno
import io
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from icub_recognition.errors import InputError

NAME = "icub_recognition"
MAX_SENT_MEGABYTES = 64  # of a file that goes through a service or the console


def config_folder() -> Path:
    """Returns config/ in the checkout, or under the prefix that the package is installed in."""
    return next(
        folder / "config"
        for parent in Path(__file__).resolve().parents
        for folder in (parent, parent / "share" / NAME)
        if (folder / "package.xml").is_file()
    )


def default_memory(namespace: str = "") -> Path:
    ros_home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    return ros_home / NAME / namespace.strip("/") / "objects.db"


def read_limited(path: Path, megabytes: int) -> bytes:
    """Reads a small file. A large one given by mistake is refused, and does not fill the RAM."""
    if path.stat().st_size > megabytes * 10**6:
        raise InputError(f"{path.name} is past the limit of {megabytes} MB.")
    return path.read_bytes()


def read_text(path: Path, megabytes: int, errors: str = "strict") -> str:
    """Reads UTF-8, or what a byte order mark names, with any line ends."""
    data = read_limited(path, megabytes)
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()
    except UnicodeError as error:
        raise InputError(f"{path.name} is in another code page; save it as UTF-8.") from error


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / NAME


@contextmanager
def new_file(path: Path, overwrite: bool = False, private: bool = True) -> Iterator[Path]:
    """Yields a draft, which becomes `path` only once it is whole and on the disk."""
    if path.exists() and not overwrite:
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600 if private else 0o666)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
