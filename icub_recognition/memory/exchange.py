"""Objects as a ZIP file of pictures and one index, for another robot with any network.

What is imported is only ever data: it is read into memory, checked, and never unpacked to disk.
"""

import json
import operator
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from icub_recognition.errors import InputError
from icub_recognition.memory.store import Store
from icub_recognition.views import Box, PackedView

FORMAT_VERSION = 1
_INDEX = "objects.json"
_MAX_INDEX, _MAX_PICTURE = 20_000_000, 1_000_000  # bytes
_MAX_VIEWS = 100_000
_MAX_GROWTH = 10  # pictures are packed already, so an export unpacks to about its own size
_ALWAYS_SMALL = 20_000_000  # bytes of pictures that need no such check


def export_objects(store: Store, path: Path, labels: Sequence[str] = ()) -> int:
    """Returns the number of views. Never overwrites a file."""
    chosen = {store.find(label).label for label in labels}
    takes = [take for take in store.takes() if take.label in chosen or not chosen]
    path.touch(mode=0o600, exist_ok=False)
    try:
        with zipfile.ZipFile(path, "w") as archive:
            index = [
                {"id": take.id, "label": take.label, "category": take.category}
                | {"views": [_write_view(archive, store.view(view), view) for view in take.views]}
                for take in takes
            ]
            archive.writestr(
                _INDEX, json.dumps({"format": FORMAT_VERSION, "takes": index}, indent=1)
            )
    except BaseException:
        path.unlink()
        raise
    return sum(len(take.views) for take in takes)


def import_objects(store: Store, path: Path) -> int:
    """All or nothing. Returns the number of views added; takes that the memory has are left out."""
    try:
        with zipfile.ZipFile(path) as archive, store.database.transaction():
            index = json.loads(_read(archive, _INDEX, _MAX_INDEX))
            if index["format"] > FORMAT_VERSION:
                raise InputError("It is from a newer release; upgrade icub_recognition.")
            _check_limits(archive, index["takes"], path.stat().st_size)
            takes = [take for take in index["takes"] if not store.has_take(str(take["id"]))]
            for take in takes:
                views = (_read_view(archive, entry) for entry in take["views"])
                store.add_take(str(take["id"]), take["label"], take["category"], views)
    except InputError as error:
        raise InputError(f"Nothing was imported from {path}. {error}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        RuntimeError,
    ) as error:
        raise InputError(f"{path} is damaged, or not from `objects export` ({error}).") from error
    return sum(len(take["views"]) for take in takes)


def _check_limits(archive: zipfile.ZipFile, takes: list[dict[str, Any]], size: int) -> None:
    entries = [entry for take in takes for entry in take["views"]]
    if len(entries) > _MAX_VIEWS:
        raise InputError(f"It has {len(entries)} views; the limit is {_MAX_VIEWS}.")
    names = (entry[key] for entry in entries for key in ("picture", "mask") if entry[key])
    if sum(archive.getinfo(name).file_size for name in names) > _MAX_GROWTH * size + _ALWAYS_SMALL:
        raise InputError(f"Its pictures are past the limit of {_MAX_GROWTH} times its size.")


def _write_view(archive: zipfile.ZipFile, view: PackedView, number: int) -> dict[str, Any]:
    entry = {"picture": f"{number}.jpg", "mask": f"{number}.png" if view.mask_png else ""}
    for name, data in zip(entry.values(), (view.jpeg, view.mask_png), strict=True):
        if name:
            archive.writestr(name, data)
    return {**entry, "box": view.box}


def _read_view(archive: zipfile.ZipFile, entry: dict[str, Any]) -> PackedView:
    picture, mask = (
        _read(archive, entry[key], _MAX_PICTURE) if entry[key] else b""
        for key in ("picture", "mask")
    )
    view = PackedView(picture, mask, Box(*map(operator.index, entry["box"])))
    view.unpack()  # raises if it is not a view
    return view


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    with archive.open(name) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name!r} is past the limit of {limit // 10**6} MB.")
    return data
