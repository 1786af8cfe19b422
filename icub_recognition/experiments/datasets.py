"""Data sets as they are downloaded. Each is recognised by its layout."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icub_recognition.errors import InputError
from icub_recognition.sources.folders import INDEX
from icub_recognition.views import Box, pictures_in, read_rgb

CROPS = ("square 256", "square 384", "box + 30", "box + 60")  # the first is the paper's choice


class Sample(NamedTuple):
    path: Path
    category: str
    instance: str  # unique across the categories
    sequence: str  # the transformation, video, session or elevation
    is_test: bool  # in the data set's own test set for identification
    day: int = 0  # 0 for the object's first day
    is_left: bool = True
    centre: tuple[int, int] | None = None  # of the object, if the picture is a whole frame
    box: Box | None = None

    def picture(self, crop: str = CROPS[0]) -> np.ndarray:
        image = read_rgb(self.path)
        if self.centre is None:
            return image
        pixels = round(int(crop.split()[-1]) * image.shape[1] / 640)
        if crop.startswith("box") and self.box and self.box.inside(image).area:
            return image[self.box.grown(pixels).inside(image).slices]
        side = min(pixels, *image.shape[:2])
        x, y = np.clip(np.array(self.centre) - side // 2, 0, np.array(image.shape[1::-1]) - side)
        return image[y : y + side, x : x + side]


class DataSet(NamedTuple):
    name: str
    root: Path
    samples: list[Sample]


def load_data(root: Path) -> DataSet:
    files = pictures_in(root) if root.is_dir() else []
    for name, pattern, read in _LAYOUTS:
        matches = [
            (file, match) for file in files if (match := re.search(pattern, file.as_posix()))
        ]
        if matches:
            return DataSet(name, root, list(read(matches)))
    if samples := list(_labelled_folders(root, files)):
        return DataSet("a folder per label", root, samples)
    layouts = ", ".join(name for name, *_ in _LAYOUTS)
    raise InputError(f"{root} holds none of: {layouts}, or a folder of pictures per label.")


def grouped(samples: Iterable[Sample], *fields: str) -> dict[Any, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        key = tuple(getattr(sample, field) for field in fields)
        groups[key if len(key) > 1 else key[0]].append(sample)
    return dict(groups)


Matches = list[tuple[Path, re.Match[str]]]


def _icubworld(matches: Matches) -> Iterator[Sample]:
    # Where both the whole frames and their crops were unpacked, each picture counts once.
    matches = list(
        {
            m[0]: (f, m)
            for f, m in sorted(matches, key=lambda pair: "_cropped" not in str(pair[0]))
        }.values()
    )
    days = defaultdict(set)
    for _, match in matches:
        days[match["instance"]].add(int(match["day"]))
    for file, match in sorted(matches, key=lambda pair: pair[1][0]):
        place = None, None
        if "_cropped" not in str(file) and (index := file.parents[1] / INDEX).exists():
            place = _places(index).get((match["eye"], file.stem), place)
        day = sorted(days[match["instance"]]).index(int(match["day"]))
        names = match["category"], match["instance"], match["sequence"]
        yield Sample(file, *names, match["sequence"] == "MIX", day, match["eye"] == "left", *place)


@lru_cache(maxsize=1)
def _places(index: Path) -> dict[tuple[str, str], Any]:
    places: dict[tuple[str, str], Any] = {}
    for row in filter(None, map(str.split, index.read_text(errors="replace").splitlines())):
        try:
            numbers = [round(float(text)) for text in row[3:5] + row[8:10] + row[11:15]]
            places["right", Path(row[0]).stem] = tuple(numbers[:2]), None
            places["left", Path(row[5]).stem] = tuple(numbers[2:4]), Box(*numbers[4:])
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(
                f"{index} has a row that is not iCubWorld's: {' '.join(row)}"
            ) from error
    return places


def _washington(matches: Matches) -> Iterator[Sample]:
    """Every fifth frame, as in the literature."""
    for file, match in sorted(
        matches, key=lambda pair: (pair[1]["instance"], int(pair[1]["frame"]))
    ):
        if int(match["frame"]) % 5 == 1:
            yield Sample(
                file, match["category"], match["instance"], match["video"], match["video"] == "2"
            )


def _core50(matches: Matches) -> Iterator[Sample]:
    for file, match in matches:
        session, number = int(match["session"]), int(match["object"])
        yield Sample(
            file,
            f"category{(number + 4) // 5:02}",
            f"o{number}",
            f"s{session}",
            session in (3, 7, 10),
        )


def _eth80(matches: Matches) -> Iterator[Sample]:
    """The rings of cameras stand in for the transformations."""
    for file, match in matches:
        angle = int(match["elevation"])
        ring = "level" if angle == 90 else "raised" if angle > 50 else "high"
        yield Sample(file, match["category"], match["instance"], ring, ring != "level")


def _labelled_folders(root: Path, files: list[Path]) -> Iterator[Sample]:
    """With train/ and test/ above the labels, that split; otherwise each label's last quarter."""
    has_split = (root / "train").is_dir() and (root / "test").is_dir()
    labels = defaultdict(list)
    for file in files:
        if len(parts := file.relative_to(root).parts[has_split:]) > 1:
            labels[parts[0]].append(file)
    for label, paths in labels.items():
        for index, path in enumerate(paths):
            is_test = (
                path.is_relative_to(root / "test") if has_split else index >= 0.75 * len(paths)
            )
            yield Sample(path, label, label, "test" if is_test else "train", is_test)


_LAYOUTS: list[tuple[str, str, Callable[[Matches], Iterator[Sample]]]] = [
    ("iCubWorld", r"(?P<category>[^/]+)/(?P<instance>[^/]+)/(?P<sequence>ROT2D|ROT3D|SCALE|TRANSL|MIX)"
     r"/day(?P<day>\d+)/(?P<eye>left|right)/\d+\.\w+$", _icubworld),
    ("Washington RGB-D", r"/(?P<instance>(?P<category>[^/]+)_\d+)_(?P<video>\d+)_(?P<frame>\d+)_crop\.png$",
     _washington),
    ("CORe50", r"/C_(?P<session>\d+)_(?P<object>\d+)_\d+\.png$", _core50),
    ("ETH-80", r"/(?P<instance>(?P<category>[a-z]+)\d+)-(?P<elevation>\d{3})-\d{3}\.\w+$", _eth80),
]  # fmt: skip
