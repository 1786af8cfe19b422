"""List and manage the objects in a memory."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from icub_recognition.cli import options
from icub_recognition.errors import InputError
from icub_recognition.files import MAX_SENT_MEGABYTES, read_limited
from icub_recognition.labels import clean_category, clean_label, counted

if TYPE_CHECKING:
    from icub_recognition.memory.store import LabelOrId, Store

_VERBS = {
    "list": ("list the objects, with their categories and view counts", []),
    "check": ("list duplicates, confusable pairs, weak objects and misfiled views", []),
    "rename": ("give an object another label", ["label", "new_label"]),
    "category": ("set an object's category; an empty one removes it", ["label", "category"]),
    "merge": ("give all views of the first object to the second", ["label", "into"]),
    "forget": ("stop recognising an object; it can be restored until a purge", ["label"]),
    "restore": ("bring a forgotten object back", ["label"]),
    "delete-view": ("delete one view, by the id that list_views gives", []),
    "history": ("list the changes since the last purge, the newest first", []),
    "undo": ("take back the last change", []),
    "redo": ("make an undone change again", []),
    "purge": ("erase for good all that is forgotten, deleted or undone, and the history", []),
    "backup": ("write a consistent copy of the memory, also while the nodes run", ["file"]),
    "export": ("write objects to a file for another robot: all, or those named", ["file"]),
    "import": ("add what such a file has and the memory lacks", ["file"]),
}
_SERVICES = {  # of the verbs whose service has another name
    "rename": "rename_object",
    "category": "set_category",
    "merge": "merge_objects",
    "forget": "forget_object",
    "restore": "restore_object",
    "delete-view": "delete_views",
    "import": "import_objects",
}
_READING_VERBS = ("list", "history", "backup", "export")
_log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    verbs = {}
    for name, (meaning, operands) in _VERBS.items():
        verb = verbs[name] = subparsers.add_parser(name, help=meaning, description=meaning)
        for operand in operands:
            verb.add_argument(operand, metavar=operand.upper())
        if "label" in operands:
            verb.add_argument("--id", action="store_true", help="objects are given by their ids")
        options.add_memory(verb)
    verbs["list"].add_argument(
        "--forgotten", action="store_true", help="those that can be restored"
    )
    verbs["list"].add_argument("--ids", action="store_true", help="with each object's id first")
    verbs["delete-view"].add_argument("view", type=int, metavar="ID")
    verbs["redo"].add_argument(
        "change",
        type=int,
        nargs="?",
        default=0,
        metavar="ID",
        help="(default: the one undone last)",
    )
    verbs["export"].add_argument("labels", nargs="*", metavar="LABEL")


def run(arguments: Namespace) -> None:
    from icub_recognition.memory.store import Store

    must_exist = arguments.verb not in ("list", "import")
    memory = options.memory_file(options.given_settings(arguments), must_exist)
    if arguments.verb == "check":
        _check(memory, arguments)
        return
    with Store(memory, read_only=arguments.verb in _READING_VERBS) as store:
        if arguments.verb in _READING_VERBS:
            _read(store, arguments)
        elif store.database.has_other_writer:
            print(_change_through_node(memory, arguments))
        else:
            print(_change(store, arguments))
            _refile_recordings(store)


def _check(memory: Path, arguments: Namespace) -> None:
    with options.open_recognizer(
        memory, options.given_settings(arguments), writes=False
    ) as recognizer:
        issues = recognizer.check()
    for issue in sorted(issues, key=lambda one: one.kind):
        print(issue.kind, issue.advice, sep="\t")
    if not issues:
        _log.info("Nothing looks wrong in %s.", memory)


def _read(store: "Store", arguments: Namespace) -> None:
    from icub_recognition.memory import exchange, history

    match arguments.verb:
        case "list":
            objects = store.objects(arguments.forgotten) + store.backgrounds(arguments.forgotten)
            if objects:  # on standard error, so that scripts get only the rows
                print(
                    "id\t" * arguments.ids + "label\tcategory\tviews", file=sys.stderr, flush=True
                )
            for known in objects:
                row = f"{known.label or f'({known.name})'}\t{known.category}\t{known.views} views"
                print(f"{known.id}\t{row}" if arguments.ids else row)
            if not objects:
                _log.info("There are no such objects in %s.", store.database.path)
        case "history":
            for change in history.entries(store):
                when, note = (
                    datetime.fromtimestamp(change.time),
                    "\tundone" if change.undone else "",
                )
                print(f"{change.id}\t{when}\t{change.description}{note}")
        case "backup":
            store.database.copy_to(Path(arguments.file))
            print(
                f"Wrote {arguments.file}. To go back to it, stop the nodes and copy it over the memory."
            )
        case "export":
            count = exchange.export_objects(store, Path(arguments.file), arguments.labels)
            print(f"Wrote {counted(count, 'view')} to {arguments.file}.")


def _label_or_id(arguments: Namespace, text: str) -> "LabelOrId":
    if arguments.id and not text.isdecimal():
        raise InputError(f"With --id, {text!r} must be a number from `objects list --ids`.")
    return _checked_id(int(text)) if arguments.id else clean_label(text)


def _checked_id(number: int) -> int:
    if not 0 <= number < 2**63:
        raise InputError(f"There is no id {number}.")
    return number


def _change_through_node(memory: Path, arguments: Namespace) -> str:
    from icub_recognition.nodes.clients.running_memory import running_memory
    from icub_recognition.nodes.common.messages import to_bytes

    fields: dict[str, object] = {}
    for operand, by_label, by_id in (
        ("label", "label", "object_id"),
        ("into", "into_label", "into_id"),
    ):
        if operand in arguments:
            fields[by_id if arguments.id else by_label] = _label_or_id(
                arguments, vars(arguments)[operand]
            )
    match arguments.verb:
        case "rename":
            fields["new_label"] = clean_label(arguments.new_label)
        case "category":
            fields["category"] = clean_category(arguments.category)
        case "delete-view":
            fields["view_id"] = _checked_id(arguments.view)
        case "redo":
            fields["change_id"] = _checked_id(arguments.change)
        case "import":
            fields["data"] = to_bytes(read_limited(Path(arguments.file), MAX_SENT_MEGABYTES))
    with running_memory(memory) as running:
        return running.call(_SERVICES.get(arguments.verb, arguments.verb), **fields)


def _change(store: "Store", arguments: Namespace) -> str:
    from icub_recognition.memory import changes, exchange

    which = partial(_label_or_id, arguments)
    match arguments.verb:
        case "rename":
            return changes.rename(store, which(arguments.label), arguments.new_label)
        case "category":
            return changes.set_category(store, which(arguments.label), arguments.category)
        case "merge":
            return changes.merge(store, which(arguments.label), which(arguments.into))
        case "forget":
            return changes.forget(store, which(arguments.label))
        case "restore":
            return changes.restore(store, which(arguments.label))
        case "delete-view":
            return changes.delete_view(store, arguments.view)
        case "undo":
            return changes.undo(store)
        case "redo":
            return changes.redo(store, arguments.change)
        case "import":
            return exchange.import_objects(store, Path(arguments.file)).summary()
    return _purge(store)


def _purge(store: "Store") -> str:
    from icub_recognition.memory import changes
    from icub_recognition.sources.archive import Archive

    _refile_recordings(store)  # afterwards, the memory no longer knows which takes were withdrawn
    lines = [f"Erased all that was forgotten, deleted or undone from {store.database.path}."]
    for location, take_ids in changes.purge(store).items():
        archive = Archive.at(location)
        folders = archive.folders() if archive else {}
        places = {str(folders.get(take_id, location)) for take_id in take_ids}
        lines += [f"Not erased: the recording in {place}" for place in sorted(places)]
    return "\n".join(lines)


def _refile_recordings(store: "Store") -> None:
    """Does for the recordings on this host what the acquisition node does while it runs."""
    from icub_recognition.sources.archive import Archive

    for archive in filter(None, map(Archive.at, store.recordings())):
        try:
            archive.follow(store.take_states(archive.folders()))
        except (InputError, OSError) as error:  # the memory itself is changed all the same
            _log.warning("The recordings in %s keep their old names: %s", archive.root, error)
