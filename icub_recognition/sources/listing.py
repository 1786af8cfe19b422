"""Lists the pictures in a user's folder, and says which files it leaves out."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted, ns

from icub_recognition.labels import counted, listed
from icub_recognition.views import IMAGE_SUFFIXES

_SYSTEM_FILES = ("._", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", ".git")
_log = logging.getLogger(__name__)


def list_pictures(folder: Path, expected: Sequence[str] = ()) -> list[Path]:
    """Returns them in natural order, 2 before 10. Files with an `expected` suffix get no mention."""
    pictures, others, visited = [], [], set()
    for root, folders, names in os.walk(folder, onerror=_say_unreadable, followlinks=True):
        visited.add(Path(root).resolve())
        folders[:] = [
            name
            for name in folders
            if not name.startswith(_SYSTEM_FILES) and Path(root, name).resolve() not in visited
        ]
        for file in (Path(root, name) for name in names if not name.startswith(_SYSTEM_FILES)):
            is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
            if file.suffix.lower() in IMAGE_SUFFIXES and not is_hidden:
                pictures.append(file)
            elif file.suffix.lower() not in expected:
                others.append(file)
    say_left_out(others, "hidden, or in no picture format that is known")
    return natsorted(pictures, alg=ns.PATH | ns.IGNORECASE)


def say_left_out(files: Sequence[Path], reason: str) -> None:
    if files:
        names = listed([str(file) for file in sorted(files)])
        _log.warning("Left out %s (%s): %s", counted(len(files), "file"), reason, names)


def _say_unreadable(error: OSError) -> None:
    _log.warning("Left out %s: %s.", error.filename, error.strerror)
