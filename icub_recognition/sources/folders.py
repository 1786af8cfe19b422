"""Folders of pictures: iCubWorld's layout, or files that pair by name."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.camera.calibration import Calibration, same_shape, size_of
from icub_recognition.camera.calibration_files import read_calibration
from icub_recognition.camera.encodings import to_metres
from icub_recognition.camera.frame import Frame
from icub_recognition.errors import InputError
from icub_recognition.files import read_text
from icub_recognition.settings import CameraSettings
from icub_recognition.sources.dropping import readable_frames
from icub_recognition.sources.frame_files import Entry, find_entries
from icub_recognition.views import pictures_in, read_picture, read_rgb

INDEX = "img_info_LR.txt"


class Folder:
    def __init__(self, path: Path, entries: list[Entry], settings: CameraSettings) -> None:
        self._entries, self._depth_scale = entries, settings.depth_scale
        self.length: int | None = len(entries)
        beside = [str(file) for file in (path / "left.yaml", path / "right.yaml") if file.exists()]
        names = [settings.calibration] if settings.calibration else beside
        self._lenses = [lens for n in names for lens in read_calibration(n, settings.fixed_eyes)]

    def frames(self) -> Iterator[Frame]:
        return readable_frames(self._entries, self._read)

    def _read(self, entry: Entry) -> Frame:
        image, depth = read_rgb(entry.left), None
        right = read_rgb(entry.right) if entry.right else None
        if entry.depth:
            values = read_picture(entry.depth, cv2.IMREAD_UNCHANGED)
            is_depth = values.ndim == 2 and values.dtype in (np.uint16, np.float32)
            if not is_depth or not same_shape(size_of(values), size_of(image)):
                raise InputError(f"{entry.depth} is not 16-bit depth aligned to its colour image.")
            depth = to_metres(values, self._depth_scale)
        return Frame(entry.stamp, image, right, depth, self._lens(0, image), self._lens(1, right))

    def _lens(self, side: int, image: np.ndarray | None) -> Calibration | None:
        if image is None or side >= len(self._lenses):
            return None
        if not same_shape(self._lenses[side].size, size_of(image)):
            raise InputError("The calibration is for pictures of another shape.")
        return self._lenses[side].resized(size_of(image))


def open_folder(path: Path, settings: CameraSettings) -> Folder:
    if (path / INDEX).exists():
        entries = _indexed_entries(path)
    elif below := next(path.rglob(INDEX), None):
        raise InputError(
            f"{path} holds several folders. Name one sequence, such as {below.parent}."
        )
    else:
        entries = find_entries(path)
    if not entries:
        raise InputError(
            f"{path} holds no bag, no {INDEX} with rows, and no pictures of one camera."
        )
    return Folder(path, entries, settings)


def _indexed_entries(path: Path) -> list[Entry]:
    """The extension in the index need not be that of the files."""
    lefts, rights, depths = (_by_stem(path / name) for name in ("left", "right", "depth"))
    return [
        Entry(
            stamp,
            lefts.get(left, path / "left" / left),
            rights.get(right, path / "right" / right) if rights else None,
            depths.get(left),
        )
        for stamp, left, right in _read_index(path / INDEX)
    ]


def _by_stem(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in pictures_in(folder, nested=False)}


def _read_index(file: Path) -> Iterator[tuple[int, str, str]]:
    """Yields each row's stamp and its left and right names. In the file, the right eye comes first."""
    for number, line in enumerate(read_text(file, megabytes=100).splitlines(), 1):
        if fields := line.split():
            try:
                stamp = round(float(fields[6]) * 1e6) * 1000
            except (IndexError, ValueError, OverflowError) as error:
                raise InputError(
                    f"Line {number} of {file} should be `imgR t box_t cx cy imgL t ...`."
                ) from error
            yield stamp, Path(fields[5]).stem, Path(fields[0]).stem
