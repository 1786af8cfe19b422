"""What several commands share."""

import textwrap
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icub_recognition.errors import InputError
from icub_recognition.files import cache_folder, default_memory
from icub_recognition.settings import (
    NetworkSettings,
    RecognitionSettings,
    declared,
    resolve_settings,
    select,
)

if TYPE_CHECKING:
    from icub_recognition.experiments.methods import Setup
    from icub_recognition.recognition import Recognizer
    from icub_recognition.sources.photos import Photo, Subjects

NETWORKS = "alexnet, googlenet, vgg16, resnet50, mobilenetv3, timm/NAME or torchvision/NAME"


def add_memory(parser: ArgumentParser, default: str = "the one that the nodes use") -> None:
    parser.add_argument("--memory", metavar="FILE", help=f"the memory (default: {default})")


def add_images(parser: ArgumentParser) -> None:
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="IMAGE", help="pictures, or folders of them"
    )


def add_whole(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--whole", action="store_true", help="cut nothing out; this is quicker, and right for crops"
    )


def add_training(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--epochs", type=int, help="the number of fine-tuning epochs, in place of the paper's"
    )
    parser.add_argument(
        "--random-weights",
        action="store_true",
        help="use random weights, if the pretrained ones cannot be had",
    )
    parser.add_argument(
        "--cache", type=Path, default=cache_folder() / "experiments", metavar="DIR",
        help="the folder that caches features and results",
    )  # fmt: skip
    parser.epilog = "The settings models:=FOLDER and device:=auto|cpu|cuda apply."


def add_settings(parser: ArgumentParser, *groups: type) -> None:
    """Lists the groups' settings in the help; they are given as name:=value."""
    lines = ["settings, as name:=value:"]
    for name, setting in declared(*groups).items():
        text = f"{name:<18} {setting.help}"
        lines += textwrap.wrap(text, 98, initial_indent="  ", subsequent_indent=" " * 21)
    parser.epilog = "\n".join(lines).replace("%", "%%")


def given_settings(arguments: Namespace) -> dict[str, Any]:
    values = resolve_settings(dict(word.split(":=", 1) for word in arguments.assignments))
    return values | ({"memory": arguments.memory} if getattr(arguments, "memory", None) else {})


def given_photos(arguments: Namespace) -> list["Photo"]:
    from icub_recognition.sources.listing import list_pictures
    from icub_recognition.sources.photos import with_masks

    files: list[Path] = []
    for path in arguments.images:
        if not (found := list_pictures(path) if path.is_dir() else [path]):
            raise InputError(f"{path} holds no pictures.")
        files += found
    return with_masks(files)


def given_subjects(arguments: Namespace) -> "Subjects":
    from icub_recognition.sources.photos import Subjects

    return Subjects(None if arguments.whole else select(NetworkSettings, given_settings(arguments)))


def given_setup(arguments: Namespace) -> "Setup":
    from icub_recognition.experiments.methods import Setup

    settings = select(NetworkSettings, given_settings(arguments))
    return Setup(settings.folder, settings.device)


def memory_file(values: dict[str, Any], must_exist: bool = False) -> Path:
    path = Path(values.get("memory") or default_memory(values.get("namespace", ""))).expanduser()
    if must_exist and not path.exists():
        raise InputError(f"There is no memory at {path}. Teach an object first.")
    return path


def has_other_writer(memory: Path) -> bool:
    from icub_recognition.memory.store import Store

    if not memory.exists():
        return False
    with Store(memory) as store:
        return store.database.has_other_writer


def open_recognizer(memory: Path | None, values: dict[str, Any], writes: bool) -> "Recognizer":
    from icub_recognition.recognition import Recognizer

    settings, recognition = select(NetworkSettings, values), select(RecognitionSettings, values)
    recognizer = Recognizer(
        memory,
        models=settings.models,
        network=recognition.network,
        min_confidence=recognition.min_confidence,
        device=settings.device,
        read_only=not writes,
    )
    if writes:
        recognizer.store.database.require_writable()
        recognizer.finish_learning()  # of an import, or of a node that stopped early
    return recognizer
