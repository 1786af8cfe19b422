"""Saving a take's whole frames in iCubWorld's layout, which `replay` and `experiment` read."""

import re
import shutil
import tempfile
from contextlib import suppress
from datetime import date
from itertools import count
from pathlib import Path

import numpy as np

from icub_recognition.camera.calibration_files import write_calibration
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.labels import label_key
from icub_recognition.sources.folders import INDEX
from icub_recognition.views import Box, to_jpeg, to_png

LABEL_FILE, CATEGORY_FILE = "label.txt", "category.txt"  # in the object's folder
_DRAFT = ".take-"
_ABANDONED = 3600  # seconds; far longer than any take


class Recording:
    """Frames wait in a hidden folder, so a take that comes to nothing leaves nothing."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=root))
        # A node that was killed leaves its draft; a recent one may be another robot's.
        for draft in root.glob(f"{_DRAFT}*"):
            with suppress(OSError):
                if self._draft.stat().st_mtime - draft.stat().st_mtime > _ABANDONED:
                    shutil.rmtree(draft)
        self._frames: list[tuple[int, Box]] = []

    def add(self, frame: Frame, box: Box) -> None:
        number = len(self._frames)
        for side, image in (("left", frame.image), ("right", frame.right)):
            if image is not None:
                self._save(f"{side}/{number}.jpg", to_jpeg(image))
        if frame.depth is not None:
            millimetres = np.where(frame.depth < 65.5, np.round(frame.depth * 1000), 0)
            self._save(f"depth/{number}.png", to_png(millimetres.astype(np.uint16)))
        for side, lens in (("left", frame.calibration), ("right", frame.right_calibration)):
            if lens and not (self._draft / f"{side}.yaml").exists():
                write_calibration(self._draft / f"{side}.yaml", lens)
        self._frames.append((frame.stamp, box))

    def keep(self, label: str, category: str, transformation: str, today: date) -> Path | None:
        """A second take of one object, transformation and day goes on from the first."""
        if not self._frames:
            self.discard()
            return None
        folder = self._object_folder(label, category) / transformation / self._day(today)
        folder.mkdir(parents=True, exist_ok=True)
        first = 1 + max(
            (int(f.stem) for f in folder.glob("left/" + "[0-9]" * 8 + ".*")), default=-1
        )
        for file in list(self._draft.rglob("*.*")):
            name = f"{first + int(file.stem):08}" if file.stem.isdecimal() else file.stem
            target = (folder / file.relative_to(self._draft)).with_stem(name)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
        with (folder / INDEX).open("a") as index:
            for number, (stamp, box) in enumerate(self._frames, first):
                # The tracker works in the left eye, so its centre stands for the right one's too.
                time, (x, y) = f"{stamp / SECOND:.6f}", map(round, box.centre)
                eye = f"{number:08}.jpg {time} {time} {x} {y}"
                print(eye, eye, box.area, *box, file=index)
        self.discard()
        return folder

    def discard(self) -> None:
        shutil.rmtree(self._draft, ignore_errors=True)

    def _save(self, name: str, data: bytes) -> None:
        file = self._draft / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)

    def _object_folder(self, label: str, category: str) -> Path:
        for file in self._root.glob(f"*/*/{LABEL_FILE}"):
            if label_key(file.read_text("utf-8")) == label_key(label):
                return file.parent
        kind = re.sub(r"\W+", "_", (category or label).lower())[:40].strip("_") or "object"
        folder = next(f for n in count(1) if not (f := self._root / kind / f"{kind}{n}").exists())
        folder.mkdir(parents=True)
        (folder / LABEL_FILE).write_text(label + "\n", "utf-8")
        (folder / CATEGORY_FILE).write_text(category + "\n", "utf-8")
        return folder

    def _day(self, today: date) -> str:
        """days.txt has a date on each line; the first is day1."""
        file = self._root / "days.txt"
        days = file.read_text().split() if file.exists() else []
        if today.isoformat() not in days:
            days.append(today.isoformat())
            file.write_text("\n".join(days) + "\n")
        return f"day{days.index(today.isoformat()) + 1}"
