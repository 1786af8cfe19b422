"""List and manage the objects in a memory."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from icub_recognition.cli import options
from icub_recognition.labels import counted

_VERBS = {
    "list": ("list the objects, with their categories and view counts", []),
    "rename": ("give an object another label", ["label", "new_label"]),
    "forget": ("stop recognising an object; it can be restored until a purge", ["label"]),
    "restore": ("bring a forgotten object back", ["label"]),
    "purge": ("erase what was forgotten or deleted from the file, for good", []),
    "export": ("write objects to a file for another robot: all, or those named", ["file"]),
    "import": ("add the objects of such a file", ["file"]),
}


def add_arguments(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, (meaning, operands) in _VERBS.items():
        verb = verbs.add_parser(name, help=meaning, description=meaning)
        for operand in operands:
            verb.add_argument(operand, metavar=operand.upper())
        if name == "list":
            verb.add_argument("--forgotten", action="store_true", help="those that can be restored")
        if name == "export":
            verb.add_argument("labels", nargs="*", metavar="LABEL")
        options.add_memory(verb)


def run(arguments: Namespace) -> None:
    from icub_recognition.memory.exchange import export_objects, import_objects
    from icub_recognition.memory.store import Store

    verb = arguments.verb
    memory = options.memory_file(
        options.given_settings(arguments), must_exist=verb not in ("list", "import")
    )
    with Store(memory, read_only=verb in ("list", "export")) as store:
        match verb:
            case "list":
                objects = store.objects(arguments.forgotten)
                for known in objects:
                    print(f"{known.label}\t{known.category}\t{known.views} views")
                if not objects:
                    logging.getLogger(__name__).info("There are no such objects in %s.", memory)
            case "rename":
                store.rename(arguments.label, arguments.new_label)
            case "forget":
                store.forget(arguments.label)
            case "restore":
                store.restore(arguments.label)
            case "purge":
                recordings = store.purge()
                print(f"Erased all that was forgotten or deleted from {memory}.")
                for recording in recordings:
                    print(f"Not erased: the recording {recording}")
            case "export":
                count = export_objects(store, Path(arguments.file), arguments.labels)
                print(f"Wrote {counted(count, 'view')} to {arguments.file}.")
            case "import":
                count = import_objects(store, Path(arguments.file))
                print(
                    f"Added {counted(count, 'view')} to {memory}; they are learnt at the next start."
                )
