"""Find the taught objects anywhere in each picture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from icub_recognition.cli import options
from icub_recognition.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from icub_recognition.recognition import FoundObject


def add_arguments(parser: ArgumentParser) -> None:
    options.add_images(parser)
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="write each picture there, with boxes and names"
    )
    parser.add_argument(
        "--min-confidence", type=float, metavar="P", help="from 0, for every candidate, to 1"
    )
    options.add_memory(parser)
    parser.epilog = "Each line has the file, label, confidence, x, y, width and height, with tabs."


def run(arguments: Namespace) -> None:
    photos, values = options.given_photos(arguments), options.given_settings(arguments)
    files = [photo.file for photo in photos]
    memory = options.memory_file(values, must_exist=True)
    targets = _annotated_files(files, arguments.output) if arguments.output else {}
    with options.open_recognizer(memory, values, writes=False) as recognizer:
        for photo in photos:
            file, image = photo.file, photo.image()
            found = recognizer.find(image, arguments.min_confidence)
            for one in found:
                print(file, one.label, f"{one.confidence:.2f}", *one.box, sep="\t", flush=True)
            if not found:
                print(file, "(nothing)", sep="\t", flush=True)
            if targets:
                targets[file].write_bytes(_annotated(image, found))


def _annotated_files(files: list[Path], folder: Path) -> dict[Path, Path]:
    """Makes the folder. Pictures of one name from different folders are numbered."""
    targets: dict[Path, Path] = {}
    for number, file in enumerate(files, 1):
        target = folder / f"{file.stem}.found.jpg"
        targets[file] = (
            target.with_stem(f"{target.stem}.{number}") if target in targets.values() else target
        )
    for target in {t.resolve() for t in targets.values()} & {file.resolve() for file in files}:
        raise InputError(f"{target} is an input, and would be overwritten.")
    folder.mkdir(parents=True, exist_ok=True)
    return targets


def _annotated(image: "np.ndarray", found: "list[FoundObject]") -> bytes:
    from icub_recognition.camera.drawing import annotate, caption
    from icub_recognition.views import TrackedObject, View, to_jpeg

    objects = [TrackedObject(0, one.box, View.of(image, one.mask)) for one in found]
    captions = [caption(one.label, one.category, one.confidence) for one in found]
    return to_jpeg(annotate(image, zip(objects, captions, [True] * len(found), strict=True)))
