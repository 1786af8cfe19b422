"""The whole frames of one take, saved as a sequence in iCubWorld's layout."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from icub_recognition.camera.calibration_files import write_calibration
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.files import new_file
from icub_recognition.sources.folders import INDEX
from icub_recognition.views import Box, to_jpeg, to_png

_DRAFT = ".take-"
_ABANDONED = 3600  # seconds; far longer than any take
_PICTURES = ("left/{:08}.jpg", "right/{:08}.jpg", "depth/{:08}.png")


class Recording:
    """Collects frames in a hidden folder, until `Archive.add` files them or they are discarded."""

    def __init__(self, root: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=root))
        self.stamps: list[int] = []
        # A node that was killed leaves its draft behind. A recent one may be another robot's.
        for draft in root.glob(f"{_DRAFT}*"):
            with suppress(OSError):
                if self.folder.stat().st_mtime - draft.stat().st_mtime > _ABANDONED:
                    shutil.rmtree(draft)

    def add(self, frame: Frame, box: Box) -> None:
        number = len(self.stamps)
        right = None if frame.right is None else to_jpeg(frame.right)
        depth = None if frame.depth is None else to_png(_to_millimetres(frame.depth))
        for name, data in zip(_PICTURES, (to_jpeg(frame.image), right, depth), strict=True):
            if data:
                file = self.folder / name.format(number)
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(data)
        for side, lens in (("left", frame.calibration), ("right", frame.right_calibration)):
            if lens and not (self.folder / f"{side}.yaml").exists():
                write_calibration(self.folder / f"{side}.yaml", lens)
        # The tracker works in the left eye, so its centre stands for the right one's too.
        time, (x, y) = f"{frame.stamp / SECOND:.6f}", map(round, box.centre)
        eye = f"{number:08}.jpg {time} {time} {x} {y}"
        with (self.folder / INDEX).open("a") as index:
            print(eye, eye, box.area, *box, file=index)
        self.stamps.append(frame.stamp)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def next_frame_number(sequence: Path) -> int:
    pictures = sequence.glob("left/" + "[0-9]" * 8 + ".*")
    return 1 + max((int(picture.stem) for picture in pictures), default=-1)


def move_frames(source: Path, numbers: Iterable[int], target: Path, first: int) -> None:
    """Moves frames to another sequence, numbered from `first`. Repeat it if it was interrupted."""
    source_rows, target_rows = _read_index(source), _read_index(target)
    target.mkdir(parents=True, exist_ok=True)
    for new, old in enumerate(numbers, first):
        for name in _PICTURES:
            if (source / name.format(old)).exists():
                (target / name.format(new)).parent.mkdir(exist_ok=True)
                (source / name.format(old)).replace(target / name.format(new))
        if row := source_rows.pop(f"{old:08}.jpg", ""):
            target_rows[f"{new:08}.jpg"] = row.replace(f"{old:08}.jpg", f"{new:08}.jpg")
    for calibration in source.glob("*.yaml"):
        shutil.copyfile(calibration, target / calibration.name)
    _write_index(target, target_rows)
    if source.exists():
        _write_index(source, source_rows)


def _to_millimetres(depth: np.ndarray) -> np.ndarray:
    return np.where(depth < 65.5, np.round(depth * 1000), 0).astype(np.uint16)


def _read_index(sequence: Path) -> dict[str, str]:
    """Returns the rows of the index, by the name of their picture."""
    text = (sequence / INDEX).read_text() if (sequence / INDEX).exists() else ""
    return {row.split()[0]: row for row in text.splitlines() if row.strip()}


def _write_index(sequence: Path, rows: Mapping[str, str]) -> None:
    with new_file(sequence / INDEX, overwrite=True, private=False) as draft:
        draft.write_text("".join(f"{row}\n" for row in rows.values()))
