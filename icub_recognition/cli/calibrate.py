"""Fit the model of `confidence` to a network, on a data set of labelled pictures."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from icub_recognition.cli import options
from icub_recognition.settings import RecognitionSettings, select


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="with a subfolder for each object"
    )
    parser.epilog = (
        "With network:=FILE, the weights are saved in that file. Without it they are only printed, "
        "for the `Calibration` of an embedder."
    )


def run(arguments: Namespace) -> None:
    from icub_recognition.networks.specs import NetworkFile
    from icub_recognition.recognition.calibrating import MOST_SHOWN, MOST_TAUGHT, calibrate
    from icub_recognition.sources.photos import Photo, photos_by_label
    from icub_recognition.views import View

    def views(photos: list[Photo], most: int) -> list[View]:
        return [
            View.of(one.image(), one.mask()) for one in photos[:: len(photos) // (most + 1) + 1]
        ]

    # The halves are far apart, since neighbouring frames of a recording are nearly the same.
    lessons = photos_by_label(arguments.folder)
    taught = {label: views(p[: (len(p) + 1) // 2], MOST_TAUGHT) for label, _, p in lessons}
    shown = {label: views(p[(len(p) + 1) // 2 :], MOST_SHOWN) for label, _, p in lessons}
    values = options.given_settings(arguments)
    with options.open_recognizer(None, values, writes=True) as recognizer:
        weights = calibrate(recognizer, taught, shown)
    print(weights)
    if network := select(RecognitionSettings, values).network:
        file = Path(network).expanduser()
        NetworkFile.read(file)._replace(confidence=weights._asdict()).write_into(file)
        print(f"Saved in {file}.")
