"""Learn objects from pictures, with one subfolder per label."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from icub_recognition.cli import options
from icub_recognition.errors import Error
from icub_recognition.labels import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--category", default="", help="what kind of thing they all are")
    options.add_whole(parser)
    options.add_memory(parser)
    parser.epilog = (
        "A picture's alpha channel, or NAME_mask.png beside NAME.jpg, marks the object. "
        "Without either, the picture's subject is cut out."
    )


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    from icub_recognition.sources.photos import Photo, photos_by_label

    lessons = photos_by_label(arguments.folder)
    everything = [photo for _, photos in lessons for photo in photos]
    for photo in everything:  # so that a bad one is found before anything is learnt
        photo.check()

    values = options.given_settings(arguments)
    memory, subjects = options.memory_file(values), options.given_subjects(arguments)
    with (
        options.open_recognizer(memory, values, writes=True) as recognizer,
        tqdm(total=len(everything), unit="picture") as progress,
    ):
        for label, photos in lessons:
            images, masks = map(Photo.image, photos), map(subjects.mask, photos)
            try:
                progress.update(recognizer.learn(label, images, arguments.category, masks))
            except Error as error:
                raise Error(f"{error} Only the folders before {label!r} were learnt.") from error
    objects, pictures = counted(len(lessons), "object"), counted(len(everything), "picture")
    for file in subjects.unclear:
        print(f"{file} has no clear subject, so all of it was learnt.")
    print(f"Learnt {objects} from {pictures}, into {memory}.")
