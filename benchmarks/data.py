"""The real data that benchmarks and tests use. It is not part of the repository."""

import csv
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.camera.calibration import Calibration
from icub_recognition.camera.frame import Frame
from icub_recognition.pipeline import Tracker
from icub_recognition.sources import open_source
from icub_recognition.sources.listing import list_pictures
from icub_recognition.views import Box, View, pictures_in, read_picture, read_rgb

DATA = Path(os.environ.get("ICUB_RECOGNITION_DATA", Path(__file__).parents[2] / "shared/data"))
BOOK = DATA / "icwt_book"
Groups = dict[str, list[Path]]


class EthView(NamedTuple):
    path: Path
    category: str
    name: str
    rank: int  # 1 to 10 in its category, by its number
    is_level: bool  # seen from the side

    def mask(self) -> np.ndarray:
        file = DATA / "eth80_masks" / self.name / f"{self.path.stem}.png"
        return read_picture(file, cv2.IMREAD_GRAYSCALE)


@cache
def eth_views() -> list[EthView]:
    views = []
    for category in sorted(f for f in (DATA / "eth80").iterdir() if f.is_dir()):
        folders = sorted(category.iterdir())
        by_number = sorted(folders, key=lambda folder: (len(folder.name), folder.name))
        views += [
            EthView(
                path, category.name, folder.name, by_number.index(folder) + 1, "-090-" in path.name
            )
            for folder in folders
            for path in pictures_in(folder)
        ]
    return views


def eth(chosen: Callable[[EthView], bool], by: str = "name") -> Groups:
    groups = defaultdict(list)
    for view in filter(chosen, eth_views()):
        groups[getattr(view, by)].append(view.path)
    return dict(groups)


def cartons(split: str, most: int | None = None) -> Groups:
    return {f.name: pictures_in(f)[:most] for f in sorted((DATA / "cartons" / split).iterdir())}


def flat(groups: Groups) -> list[tuple[str, Path]]:
    return [(label, path) for label, paths in groups.items() for path in paths]


def images(paths: Iterable[Path]) -> list[np.ndarray]:
    return [read_rgb(path) for path in paths]


def book_frames() -> list[Frame]:
    return list(open_source(str(BOOK)).frames())


def plain_video(name: str) -> list[Frame]:
    """`book` is the left eye of icwt_book. The other names are those in clips and handheld."""
    if name == "book":
        return [replace(frame, right=None) for frame in book_frames()]
    clip = DATA / "clips" / f"{name}.mp4"
    return list(open_source(str(clip if clip.exists() else DATA / "handheld" / name)).frames())


@cache
def book_views() -> list[View]:
    return _tracked_views(BOOK)


@cache
def clip_views(name: str) -> list[View]:
    return _tracked_views(DATA / "clips" / f"{name}.mp4")


def eth_turn(name: str) -> list[View]:
    """One turn of an ETH-80 object, seen from the side, with masks."""
    turn = [view for view in eth_views() if view.name == name and view.is_level]
    return [View.of(read_rgb(view.path), view.mask() > 127) for view in turn]


def lmo_renders() -> dict[str, list[View]]:
    def cut_out(path: Path) -> View:
        return View.of(read_rgb(path), read_picture(path, cv2.IMREAD_UNCHANGED)[..., 3])

    folders = sorted((DATA / "lmo/rendered").iterdir())
    return {folder.name: list(map(cut_out, pictures_in(folder))) for folder in folders}


def _tracked_views(source: Path) -> list[View]:
    sightings = map(Tracker().process, open_source(str(source)).frames())
    return [sighting.objects[0].view for sighting in sightings if sighting.objects]


def book_boxes() -> dict[int, Box]:
    with (BOOK / "book_boxes.csv").open() as file:
        return {
            int(row["frame"]): Box(*(int(row[k]) for k in Box._fields))
            for row in csv.DictReader(file)
        }


def rgbd_frames(name: str) -> list[Frame]:
    k = (
        [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1]
        if name == "tabletop"
        else np.loadtxt(DATA / name / "cam_K.txt")
    )
    lens = Calibration.of((640, 480), k)
    return [
        Frame(f.stamp, f.image, depth=f.depth, calibration=lens)
        for f in open_source(str(DATA / name)).frames()
    ]


def tabletop_boxes() -> list[list[Box]]:
    paths = list_pictures(DATA / "tabletop/label")  # in the order of the frames
    labels = [read_picture(path, cv2.IMREAD_UNCHANGED) for path in paths]
    return [
        [Box(*cv2.boundingRect((label == n).astype(np.uint8))) for n in np.unique(label) if n > 1]
        for label in labels
    ]
