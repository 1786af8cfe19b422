"""A folder of recorded takes, each filed under the name that the memory now gives it.

`takes.json` says which frames belong to which take. A move is noted there before it begins, so the
next program that opens the folder finishes one that was interrupted.
"""

import fcntl
import json
import re
import shutil
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import date
from itertools import count
from pathlib import Path

from icub_recognition.errors import InputError
from icub_recognition.files import new_file
from icub_recognition.labels import label_key
from icub_recognition.memory.store import TakeState
from icub_recognition.sources.folders import INDEX
from icub_recognition.sources.recording import Recording, move_frames, next_frame_number

FORMAT_VERSION = 2
LABEL_FILE, CATEGORY_FILE = "label.txt", "category.txt"  # in each object's folder
_CATALOGUE = "takes.json"
_WITHDRAWN = ".withdrawn"  # hidden, so that `experiment` and other loaders pass it by


@dataclass
class _Entry:
    label: str
    category: str
    withdrawn: bool
    sequence: str  # such as "MIX/day1"
    folder: str  # where its frames are, relative to the root
    frames: list[int]  # their numbers
    moving_to: tuple[str, int] | None = None  # a folder, and the first number in it


class Archive:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.location = f"{socket.gethostname()}:{root}"  # as the memory stores it

    @classmethod
    def at(cls, location: str) -> "Archive | None":
        """Returns the archive at HOST:FOLDER, if that is on this host."""
        archive = cls(Path(location.partition(":")[2]))
        is_here = archive.location == location and (archive.root / _CATALOGUE).is_file()
        return archive if is_here else None

    def folders(self) -> dict[str, Path]:
        """Returns the sequence that holds each take, by take id."""
        with self._open() as entries:
            return {take_id: self.root / entry.folder for take_id, entry in entries.items()}

    def add(
        self,
        recording: Recording,
        take_id: str,
        state: TakeState,
        transformation: str,
        today: date,
        is_wanted: Callable[[int], bool] = lambda _: True,
    ) -> None:
        """Files the frames whose stamps are wanted, and discards the others."""
        frames = [number for number, stamp in enumerate(recording.stamps) if is_wanted(stamp)]
        if frames:
            with self._open() as entries:
                sequence = f"{transformation}/{self._day(today)}"
                entries[take_id] = _Entry(*state, sequence, recording.folder.name, frames)
                self._refile(entries, take_id, state)
        recording.discard()

    def follow(self, states: Mapping[str, TakeState]) -> None:
        """Moves each of these takes whose name has changed, or that was withdrawn or came back."""
        with self._open() as entries:
            for take_id, entry in entries.items():
                current = TakeState(entry.label, entry.category, entry.withdrawn)
                if states.get(take_id, current) != current:
                    self._refile(entries, take_id, states[take_id])

    @contextmanager
    def _open(self) -> Iterator[dict[str, _Entry]]:
        with (self.root / ".lock").open("a") as lock:  # robots and commands may share the folder
            fcntl.flock(lock, fcntl.LOCK_EX)
            entries = self._read()
            for entry in entries.values():
                self._finish_move(entries, entry)
            yield entries

    def _refile(self, entries: dict[str, _Entry], take_id: str, state: TakeState) -> None:
        entry = entries[take_id]
        if state.withdrawn or not state.label:
            target = self.root / _WITHDRAWN / re.sub(r"[^\w-]", "_", take_id)
        else:
            target = self._object_folder(state.label, state.category) / entry.sequence
        entry.label, entry.category, entry.withdrawn = state
        entry.moving_to = str(target.relative_to(self.root)), next_frame_number(target)
        self._write(entries)
        self._finish_move(entries, entry)

    def _finish_move(self, entries: dict[str, _Entry], entry: _Entry) -> None:
        if not entry.moving_to:
            return
        folder, first = entry.moving_to
        if folder != entry.folder:
            move_frames(self.root / entry.folder, entry.frames, self.root / folder, first)
            self._remove_if_empty(Path(entry.folder))
            entry.folder, entry.frames = folder, list(range(first, first + len(entry.frames)))
        entry.moving_to = None
        self._write(entries)

    def _remove_if_empty(self, sequence: Path) -> None:
        """Removes a sequence and the folders above it, where they hold nothing but our own notes."""
        notes = {LABEL_FILE, CATEGORY_FILE, INDEX, "left.yaml", "right.yaml"}
        for folder in (self.root / part for part in (sequence, *sequence.parents[:-1])):
            if all(path.is_dir() or path.name in notes for path in folder.rglob("*")):
                shutil.rmtree(folder, ignore_errors=True)

    def _read(self) -> dict[str, _Entry]:
        file = self.root / _CATALOGUE
        if not file.exists():  # format 1 had none, and its frames stay where they are
            return {}
        try:
            catalogue = json.loads(file.read_bytes())
            is_newer = catalogue["format"] > FORMAT_VERSION
            takes = {} if is_newer else catalogue["takes"]
            entries = {take_id: _Entry(**fields) for take_id, fields in takes.items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{file} is damaged ({error}).") from error
        if is_newer:
            raise InputError(f"{file} is from a newer release; upgrade icub_recognition.")
        return entries

    def _write(self, entries: dict[str, _Entry]) -> None:
        takes = {take_id: asdict(entry) for take_id, entry in entries.items()}
        with new_file(self.root / _CATALOGUE, overwrite=True, private=False) as draft:
            draft.write_text(json.dumps({"format": FORMAT_VERSION, "takes": takes}))

    def _object_folder(self, label: str, category: str) -> Path:
        for file in self.root.glob(f"*/*/{CATEGORY_FILE}"):
            names = (file.with_name(name).read_text("utf-8") for name in (LABEL_FILE, file.name))
            if list(map(label_key, names)) == [label_key(label), label_key(category)]:
                return file.parent
        kind = re.sub(r"\W+", "_", (category or label).lower())[:40].strip("_") or "object"
        folder = next(f for n in count(1) if not (f := self.root / kind / f"{kind}{n}").exists())
        folder.mkdir(parents=True)
        (folder / LABEL_FILE).write_text(label + "\n", "utf-8")
        (folder / CATEGORY_FILE).write_text(category + "\n", "utf-8")
        return folder

    def _day(self, today: date) -> str:
        """days.txt has a date on each line; the first is day1."""
        file = self.root / "days.txt"
        days = file.read_text().split() if file.exists() else []
        if today.isoformat() not in days:
            days.append(today.isoformat())
            file.write_text("\n".join(days) + "\n")
        return f"day{days.index(today.isoformat()) + 1}"
