"""Frames from somewhere other than a live camera topic."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from icub_recognition.camera.frame import Frame
from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings
from icub_recognition.simulation.simulator import Simulation
from icub_recognition.sources.bags import Bag, is_bag
from icub_recognition.sources.folders import open_folder
from icub_recognition.sources.video import Video


class Source(Protocol):
    length: int | None  # frames, where that is known beforehand

    def frames(self) -> Iterator[Frame]:
        """Yields the frames from the start. One that cannot be read is logged and left out."""


def open_source(name: str, settings: CameraSettings | None = None, world_frame: str = "") -> Source:
    """With `world_frame`, the frames of a bag get their poses from its TF."""
    settings = settings or CameraSettings()
    path = Path(name).expanduser()
    if name.lower() == "sim":
        return Simulation()
    if not path.exists():
        raise InputError(f"There is no {path}. A source is a bag, a folder, a video or `sim`.")
    if is_bag(path):
        return Bag(path, settings, world_frame)
    if world_frame:
        raise InputError(f"world_frame needs a bag with TF, which {path} is not.")
    return open_folder(path, settings) if path.is_dir() else Video(path)
