"""Name the object in each picture."""

from argparse import ArgumentParser, Namespace

from icub_recognition.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_images(parser)
    options.add_whole(parser)
    options.add_memory(parser)


def run(arguments: Namespace) -> None:
    from icub_recognition.sources.photos import Photo

    values = options.given_settings(arguments)
    memory = options.memory_file(values, must_exist=True)
    subjects = options.given_subjects(arguments)
    with options.open_recognizer(memory, values, writes=False) as recognizer:
        for file in options.given_images(arguments):
            image, mask = Photo(file).image(), subjects.mask(Photo(file))
            answer = recognizer.recognize(image, mask)
            if mask is not None:  # the wrong thing may have been cut out
                answer = max(answer, recognizer.recognize(image), key=lambda one: one.confidence)
            name = answer.label or f"unknown {answer.category or ''}".strip()
            print(f"{file}\t{name}\t{answer.confidence:.2f}")
