"""List and manage the objects in a memory."""

from argparse import ArgumentParser, Namespace

from icub_recognition.cli import options

_VERBS = {
    "list": ("list the objects, with their categories and view counts", []),
    "rename": ("give an object another label", ["label", "new_label"]),
    "forget": ("stop recognising an object; it can be restored until a purge", ["label"]),
    "restore": ("bring a forgotten object back", ["label"]),
    "purge": ("erase what was forgotten or deleted from the file, for good", []),
}


def add_arguments(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, (meaning, operands) in _VERBS.items():
        verb = verbs.add_parser(name, help=meaning, description=meaning)
        for operand in operands:
            verb.add_argument(operand, metavar=operand.upper())
        if name == "list":
            verb.add_argument("--forgotten", action="store_true", help="those that can be restored")
        options.add_memory(verb)


def run(arguments: Namespace) -> None:
    import logging

    from icub_recognition.memory.store import Store

    verb = arguments.verb
    memory = options.memory_file(options.given_settings(arguments), must_exist=verb != "list")
    with Store(memory, read_only=verb == "list") as store:
        if verb == "list":
            objects = store.objects(arguments.forgotten)
            for known in objects:
                print(f"{known.label}\t{known.category}\t{known.views} views")
            if not objects:
                logging.getLogger(__name__).info("There are no such objects in %s.", memory)
        elif verb == "rename":
            store.rename(arguments.label, arguments.new_label)
        elif verb == "forget":
            store.forget(arguments.label)
        elif verb == "restore":
            store.restore(arguments.label)
        else:
            recordings = store.purge()
            print(f"Erased all that was forgotten or deleted from {memory}.")
            for recording in recordings:
                print(f"Not erased: the recording {recording}")
