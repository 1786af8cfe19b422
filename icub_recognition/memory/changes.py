"""Every way to change a memory, for the nodes, the commands and Python alike.

Each function makes its whole change as one entry in the history, or raises and changes nothing.
Those that return text return a sentence for the user. Objects are joined only by a merge or a correction.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from icub_recognition.errors import InputError, UnknownObjectError
from icub_recognition.labels import (
    BACKGROUND,
    MAX_LENGTH,
    clean_category,
    clean_label,
    counted,
    listed,
)
from icub_recognition.memory import history
from icub_recognition.memory.history import Edit, recorded
from icub_recognition.memory.store import KnownObject, LabelOrId, Store
from icub_recognition.views import PackedView

NEW_OBJECT = 0


class NewTake(NamedTuple):
    id: str
    label: str  # empty for a background
    category: str
    views: Sequence[PackedView]
    recording: str = ""  # HOST:FOLDER
    # The object that had the label when the take began, or NEW_OBJECT if none had. It may have
    # been renamed since. With None, the object that has the label now is used.
    object_id: int | None = None


def add_take(store: Store, take: NewTake, misfiled: Sequence[int] = ()) -> KnownObject:
    """Stores a lesson, and returns the object that it went to.

    `misfiled` makes it a correction: these stored views show the same object, and move with it.
    """
    label = take.label if take.label == BACKGROUND else clean_label(take.label)
    category = clean_category(take.category)
    if not take.views:
        raise InputError(f"There are no views of {label!r} to learn.")
    if store.views_of_take(take.id):
        raise InputError(f"The memory already has a take with the id {take.id!r}.")
    kind = "correction" if misfiled else "lesson" if label else "background"
    with recorded(store, kind) as edit:
        previous = _owners_of(store, misfiled)
        if known := _object_to_extend(store, label, take.object_id):
            object_id = known.id
            edit.set_object(object_id, category=category or known.category)
        elif label and len(previous) == 1 and previous[0].views == len(misfiled):
            object_id = previous[0].id  # only its name was wrong, so it keeps its id
            edit.set_object(object_id, label=label, category=category)
        else:
            object_id = edit.add_object(free_label(store, label), category)
        view_ids = store_views(edit, take.id, take.views, take.recording)
        edit.file_views([*misfiled, *view_ids], object_id)
        learnt = store.find(object_id)
        edit.description = (
            f"correcting {_names(previous)} to {learnt.name}"
            if misfiled
            else f"learning {learnt.name} from {counted(len(view_ids), 'view')}"
        )
    return learnt


def rename(store: Store, which: LabelOrId, new_label: str) -> str:
    with recorded(store, "rename") as edit:
        known, new_label = store.find(which), clean_label(new_label)
        edit.set_object(known.id, label=new_label)
        edit.description = f"renaming {known.name} to {new_label}"
    return f"Renamed {known.name!r} to {new_label!r}."


def set_category(store: Store, which: LabelOrId, category: str | None) -> str:
    """An empty category removes it."""
    with recorded(store, "category") as edit:
        known, category = store.find(which), clean_category(category)
        edit.set_object(known.id, category=category)
        edit.description = f"setting the category of {known.name} to {category or 'none'}"
    return f"The category of {known.name!r} is now {repr(category) if category else 'empty'}."


def merge(store: Store, which: LabelOrId, into: LabelOrId) -> str:
    """The second object gets the views of the first, and keeps its own id, label and category."""
    with recorded(store, "merge") as edit:
        source, target = store.find(which), store.find(into)
        if source.id == target.id:
            raise InputError(f"{source.name!r} cannot be merged with itself.")
        edit.file_views(store.view_ids(source.id), target.id)
        edit.description = f"merging {source.name} into {target.name}"
    return f"Merged {source.name!r} into {target.name!r}."


def move_views(store: Store, view_ids: Sequence[int], into: LabelOrId) -> str:
    """Corrects views that were learnt under the wrong name."""
    with recorded(store, "correction") as edit:
        previous, target = _owners_of(store, view_ids), store.find(into)
        if not previous:
            raise InputError("No views were named.")
        edit.file_views(view_ids, target.id)
        moved = f"{counted(len(set(view_ids)), 'view')} from {_names(previous)} to {target.name}"
        edit.description = f"moving {moved}"
    return f"Moved {moved}."


def forget(store: Store, which: LabelOrId) -> str:
    known = store.find(which)
    _forget_objects(store, [known])
    return f"Forgot {known.name!r}. It can be restored until a purge."


def forget_everything(store: Store) -> str:
    """Forgets the backgrounds too."""
    everything = store.objects() + store.backgrounds()
    if not everything:
        raise InputError("There is nothing to forget.")
    _forget_objects(store, everything)
    return f"Forgot {_names(everything)}."


def restore(store: Store, which: LabelOrId) -> str:
    """If another object has taken its name meanwhile, it comes back under a numbered one."""
    with recorded(store, "restore") as edit:
        known = store.find(which, forgotten=True)
        label = free_label(store, known.label)
        edit.set_object(known.id, label=label, forgotten=False)
        edit.description = f"restoring {known.name}"
    if label != known.label:
        return f"Restored it as {label!r}, because another object is now called {known.label!r}."
    return f"Restored {known.name!r}."


def delete_view(store: Store, view_id: int) -> str:
    with recorded(store, "delete") as edit:
        known = store.owner_of(view_id)
        if known.views == 1:
            raise InputError(f"This is the last view of {known.name!r}; forget the object instead.")
        edit.file_views([view_id], None)
        edit.description = f"deleting a view of {known.name}"
    return f"Deleted a view of {known.name!r}."


def delete_take(store: Store, take_id: str) -> str:
    """An object that would be left without views is forgotten instead, so it can be restored."""
    with recorded(store, "delete") as edit:
        owners = {owner for owner in store.views_of_take(take_id).values() if owner}
        objects = list(filter(None, map(store.get, sorted(owners))))
        if not objects:
            raise UnknownObjectError(f"There is no take {take_id!r}.")
        for known in objects:
            view_ids = store.takes_of(known.id)[take_id]
            if len(view_ids) == known.views:
                edit.set_object(known.id, forgotten=True)
            else:
                edit.file_views(view_ids, None)
        edit.description = f"deleting a take of {_names(objects)}"
    return f"Deleted a take of {_names(objects)}."


def undo(store: Store, change_id: int = 0) -> str:
    return f"I took back {history.undo(store, change_id).description}."


def redo(store: Store, change_id: int = 0) -> str:
    return f"I repeated {history.redo(store, change_id).description}."


def purge(store: Store) -> dict[str, list[str]]:
    """Erases for good all that is forgotten, deleted or undone, and the history.

    Recordings are not erased. Returns the ids of the erased takes that have one, by its place.
    """
    emptied = "FROM takes WHERE id NOT IN (SELECT take FROM views)"
    recordings: dict[str, list[str]] = {}
    with store.database.transaction() as sql:
        sql.execute("DELETE FROM views WHERE id NOT IN (SELECT id FROM live_views)")
        for place, take_id in sql.execute(f"SELECT recording, id {emptied} AND recording != ''"):
            recordings.setdefault(place, []).append(take_id)
        sql.execute(f"DELETE {emptied}")
        sql.execute("DELETE FROM objects WHERE id NOT IN (SELECT object FROM views)")
        sql.execute("DELETE FROM changes")
        sql.execute("DELETE FROM checkpoints")  # they hold sums over the erased views
        sql.execute("DELETE FROM features WHERE embedder NOT IN current_embedder")
    store.database.shrink()
    return recordings


def free_label(store: Store, label: str) -> str:
    """Returns the label or, if an object has it, the first free one of "mug 2", "mug 3", ..."""
    if label == BACKGROUND or not store.get(label):
        return label
    numbered = (f"{label[: MAX_LENGTH - 6].rstrip()} {number}" for number in count(2))
    return next(candidate for candidate in numbered if not store.get(candidate))


def store_views(
    edit: Edit, take_id: str, views: Iterable[PackedView], recording: str = ""
) -> list[int]:
    """Adds pictures to a take, under no object yet. Returns their view ids."""
    edit.sql.execute("INSERT OR IGNORE INTO takes VALUES (?, ?)", (take_id, recording))
    view_ids = []
    for view in views:
        query = "INSERT INTO views (take) VALUES (?) RETURNING id"
        ((view_id,),) = edit.sql.execute(query, (take_id,)).fetchall()
        values = view_id, *map(int, view.box), view.mask_png, view.jpeg
        edit.sql.execute("INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        view_ids.append(view_id)
    return view_ids


def _object_to_extend(store: Store, label: str, object_id: int | None) -> KnownObject | None:
    if label == BACKGROUND or object_id == NEW_OBJECT:
        return None
    return (store.get(object_id) if object_id else None) or store.get(label)


def _forget_objects(store: Store, objects: Sequence[KnownObject]) -> None:
    with recorded(store, "forget") as edit:
        for known in objects:
            edit.set_object(known.id, forgotten=True)
        edit.description = f"forgetting {_names(objects)}"


def _owners_of(store: Store, view_ids: Iterable[int]) -> list[KnownObject]:
    return list(dict.fromkeys(map(store.owner_of, view_ids)))


def _names(objects: Iterable[KnownObject]) -> str:
    return listed([known.name for known in objects])
