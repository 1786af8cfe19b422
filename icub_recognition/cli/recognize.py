"""Name the object in each picture."""

from argparse import ArgumentParser, Namespace

from icub_recognition.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_images(parser)
    options.add_memory(parser)


def run(arguments: Namespace) -> None:
    from icub_recognition.views import read_rgb

    values = options.given_settings(arguments)
    memory = options.memory_file(values, must_exist=True)
    with options.open_recognizer(memory, values, writes=False) as recognizer:
        for file in options.given_images(arguments):
            answer = recognizer.recognize(read_rgb(file))
            name = answer.label or f"unknown {answer.category or ''}".strip()
            print(f"{file}\t{name}\t{answer.confidence:.2f}")
