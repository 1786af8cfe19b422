"""Where the package finds and keeps its files."""

import os
from pathlib import Path

from icub_recognition.errors import InputError

NAME = "icub_recognition"


def config_folder() -> Path:
    """config/ in the checkout, or under the prefix that the package is installed in."""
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
    """So that a bag given in place of a small file is refused, and does not fill the RAM."""
    if path.stat().st_size > megabytes * 10**6:
        raise InputError(f"{path.name} is past the limit of {megabytes} MB.")
    return path.read_bytes()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / NAME
