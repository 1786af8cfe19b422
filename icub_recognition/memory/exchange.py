"""Objects as a ZIP file of pictures and one index, for another robot with any network.

What is imported is only ever data: it is read into memory, checked, and never unpacked to disk.
"""

import json
import operator
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from icub_recognition.errors import InputError
from icub_recognition.files import new_file
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, counted, label_key
from icub_recognition.memory.changes import free_label, store_views
from icub_recognition.memory.history import Edit, recorded
from icub_recognition.memory.store import LabelOrId, Store
from icub_recognition.views import Box, PackedView

FORMAT_VERSION = 2
_INDEX = "objects.json"
_MAX_INDEX, _MAX_PICTURE = 20_000_000, 1_000_000  # bytes
_MAX_VIEWS = 100_000
_MAX_GROWTH = 10  # pictures are packed already, so an export unpacks to about its own size
_ALWAYS_SMALL = 20_000_000  # bytes of pictures that need no such check
_TakeEntry = dict[str, Any]  # id, label, category, views and, from format 2, the object's UUID


class Imported(NamedTuple):
    views: int  # that were missing, deleted or forgotten
    renamed: list[tuple[str, str]]  # the label in the file, and the free one that was used

    def summary(self) -> str:
        lines = [f"Added {counted(self.views, 'view')}."]
        for wanted, given in self.renamed:
            lines.append(
                f"Another object is called {wanted!r}, so the file's is called {given!r}. "
                "If they are one, merge them."
            )
        return "\n".join(lines)


def export_objects(store: Store, path: Path, chosen: Sequence[LabelOrId] = ()) -> int:
    """Writes the chosen objects, or all, to a new file. Returns the number of views."""
    objects = list(dict.fromkeys(map(store.find, chosen))) or store.objects() + store.backgrounds()
    uuids = dict(store.database.rows("SELECT id, uuid FROM objects"))
    with new_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        takes = [
            {
                "id": take_id,
                "object": uuids[known.id],
                "label": known.label,
                "category": known.category,
                "views": [_write_view(archive, store.view(view), view) for view in view_ids],
            }
            for known in objects
            for take_id, view_ids in store.takes_of(known.id).items()
        ]
        archive.writestr(_INDEX, json.dumps({"format": FORMAT_VERSION, "takes": takes}, indent=1))
    return sum(known.views for known in objects)


def import_objects(store: Store, path: Path) -> Imported:
    """Brings back all that the file has and the memory lacks, as one change.

    Names and corrections that the memory has stay as they are. An object of the file is the same
    as one of the memory if they share their UUID, or both a take and their name. A name alone is not enough.
    """
    try:
        with zipfile.ZipFile(path) as archive, recorded(store, "import") as edit:
            index = json.loads(_read(archive, _INDEX, _MAX_INDEX))
            if index["format"] > FORMAT_VERSION:
                raise InputError("It is from a newer release; upgrade icub_recognition.")
            _check_limits(archive, index["takes"], path.stat().st_size)
            before = len(store.owners())
            names = []
            for takes in _by_object(index["takes"]):
                names += _import_object(store, edit, archive, takes)
            added = len(store.owners()) - before
            edit.description = f"importing {counted(added, 'view')}"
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
    return Imported(added, [(wanted, given) for wanted, given in names if wanted != given])


def _by_object(takes: list[_TakeEntry]) -> list[list[_TakeEntry]]:
    objects = defaultdict(list)
    for take in takes:
        if take["label"] != BACKGROUND:
            take["label"] = clean_label(take["label"])
        objects[take.get("object") or label_key(take["label"])].append(take)
    return list(objects.values())


def _import_object(
    store: Store, edit: Edit, archive: zipfile.ZipFile, takes: list[_TakeEntry]
) -> list[tuple[str, str]]:
    """For each object that is added or restored, returns the label that it had and the one it got."""
    label, uuid = takes[0]["label"], str(takes[0].get("object", ""))
    matched = [_match_views(store, edit, archive, take) for take in takes]
    holders = {owner for owners in matched for owner in owners.values() if owner}
    object_id = _find_same_object(store, uuid, label, holders)
    names = []
    for holder in sorted(holders | {object_id}):
        if known := store.get(holder, forgotten=True):
            names.append((known.label, free_label(store, known.label)))
            edit.set_object(holder, label=names[-1][1], forgotten=False)
    for owners in matched:
        # The missing views of a take that is still there join its other views.
        target = next(filter(None, owners.values()), object_id)
        if not target:
            names.append((label, free_label(store, label)))
            category = clean_category(takes[0]["category"])
            target = object_id = edit.add_object(names[-1][1], category, uuid)
        edit.file_views([view_id for view_id, owner in owners.items() if owner is None], target)
    return names


def _match_views(
    store: Store, edit: Edit, archive: zipfile.ZipFile, take: _TakeEntry
) -> dict[int, int | None]:
    """Stores the pictures that the memory lacks. Returns each view's id, and its object if any."""
    take_id = str(take["id"])
    owners = store.views_of_take(take_id)
    stored = defaultdict(list)  # a take may have the same picture twice
    for view_id in owners:
        stored[store.view(view_id)].append(view_id)
    view_ids = []
    for entry in take["views"]:
        view = _read_view(archive, entry)
        twins = stored.get(view)
        view_ids += [twins.pop(0)] if twins else store_views(edit, take_id, [view])
    return {view_id: owners.get(view_id) for view_id in view_ids}


def _find_same_object(store: Store, uuid: str, label: str, holders: set[int]) -> int:
    """Returns the id of the object, forgotten or not, that the file means; 0 if there is none."""
    for (object_id,) in store.database.rows("SELECT id FROM listed_objects WHERE uuid = ?", uuid):
        return object_id
    namesakes = store.database.rows("SELECT id FROM objects WHERE key = ?", label_key(label))
    return min(holders.intersection(object_id for (object_id,) in namesakes), default=0)


def _check_limits(archive: zipfile.ZipFile, takes: list[_TakeEntry], size: int) -> None:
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
