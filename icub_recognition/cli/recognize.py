"""Name the object in each picture."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from icub_recognition.cli import options

if TYPE_CHECKING:
    from icub_recognition.recognition import Answer


def add_arguments(parser: ArgumentParser) -> None:
    options.add_images(parser)
    options.add_whole(parser)
    parser.add_argument(
        "--why", action="store_true", help="add the nearest taught view and the runner-up"
    )
    options.add_memory(parser)


def run(arguments: Namespace) -> None:
    values = options.given_settings(arguments)
    memory = options.memory_file(values, must_exist=True)
    subjects = options.given_subjects(arguments)
    with options.open_recognizer(memory, values, writes=False) as recognizer:
        photos = options.given_photos(arguments)
        for photo, mask in zip(photos, subjects.masks(photos), strict=True):
            image = photo.image()
            answer = recognizer.recognize(image, mask)
            if mask is not None and photo.mask() is None:  # the wrong thing may have been cut out
                answer = max(answer, recognizer.recognize(image), key=lambda one: one.confidence)
            name = answer.label or f"unknown {answer.category or ''}".strip()
            reason = [_reason(answer)] if arguments.why else []
            print(photo.file, name, f"{answer.confidence:.2f}", *reason, sep="\t")


def _reason(answer: "Answer") -> str:
    if not answer.nearest_view:
        return "it is most like the background" if answer.candidates else "nothing is taught"
    best, *others = answer.candidates
    runner_up = (
        f"; then {others[0].label}, {best.score - others[0].score:.2f} behind" if others else ""
    )
    return f"most like view {answer.nearest_view} of {best.label}{runner_up}"
