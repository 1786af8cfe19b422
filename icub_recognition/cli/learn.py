"""Learn objects from pictures, with one subfolder per label."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from icub_recognition.cli import options
from icub_recognition.errors import Error
from icub_recognition.labels import clean_category, counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--category", default="", help="what kind of thing they all are")
    options.add_whole(parser)
    options.add_memory(parser)
    parser.epilog = (
        "FOLDER/cup/mug/ holds an object mug of the category cup. "
        "A picture's alpha channel, or NAME_mask.png beside NAME.jpg, marks the object. "
        "Without either, the picture's subject is cut out."
    )


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    from icub_recognition.sources.photos import Photo, check_photos, photos_by_label

    lessons = photos_by_label(arguments.folder)
    check_photos(lessons)  # so that a bad one is found before anything is learnt
    count = sum(len(lesson.photos) for lesson in lessons)
    values = options.given_settings(arguments)
    memory, subjects = options.memory_file(values), options.given_subjects(arguments)
    with _open_learner(memory, values) as learn, tqdm(total=count, unit="picture") as progress:
        for label, category, photos in lessons:
            images, masks = map(Photo.image, photos), subjects.masks(photos)
            try:
                learn(label, images, clean_category(arguments.category) or category, masks)
            except Error as error:
                raise Error(f"{error} Only the folders before {label!r} were learnt.") from error
            progress.update(len(photos))
    for file in sorted(subjects.unclear):
        print(f"{file} has no clear subject, so all of it was learnt.")
    print(
        f"Learnt {counted(len(lessons), 'object')} from {counted(count, 'picture')}, into {memory}."
    )


@contextmanager
def _open_learner(memory: Path, values: dict[str, Any]) -> Iterator[Callable]:
    """Yields `Recognizer.learn` or, while the nodes run, the same through their service."""
    if options.has_other_writer(memory):
        from icub_recognition.nodes.clients.running_memory import running_memory

        with running_memory(memory) as running:
            yield running.learn
    else:
        with options.open_recognizer(memory, values, writes=True) as recognizer:
            yield recognizer.learn
