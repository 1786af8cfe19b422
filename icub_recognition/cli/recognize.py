"""Name the object in each picture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from icub_recognition.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="IMAGE", help="pictures, or folders of them"
    )
    options.add_memory(parser)


def run(arguments: Namespace) -> None:
    from icub_recognition.views import pictures_in, read_rgb

    paths = arguments.images
    values = options.given_settings(arguments)
    memory = options.memory_file(values, must_exist=True)
    with options.open_recognizer(memory, values, writes=False) as recognizer:
        for file in (f for path in paths for f in (pictures_in(path) if path.is_dir() else [path])):
            answer = recognizer.recognize(read_rgb(file))
            name = answer.label or f"unknown {answer.category or ''}".strip()
            print(f"{file}\t{name}\t{answer.confidence:.2f}")
