import os
import shutil
from datetime import date
from itertools import count
from pathlib import Path

import pytest

from icub_recognition.experiments.datasets import load_data
from icub_recognition.memory import changes
from icub_recognition.memory.store import Store, TakeState
from icub_recognition.sources import open_source
from icub_recognition.sources.archive import Archive
from icub_recognition.sources.recording import Recording
from support import FIXTURES, frame_of, true_box, view_of

BOOK, NOVEL = TakeState("red book", "book", False), TakeState("novel", "", False)


def recording_of(root, indices):
    recording = Recording(root)
    for index in indices:
        recording.add(frame_of("red book", index), true_box("red book", index))
    return recording


def record(root, take_id, indices, state=BOOK):
    Archive(root).add(recording_of(root, indices), take_id, state, "MIX", date(2020, 1, 1))


def contents(root):
    """The stamps, in tenths of a second, that `replay` finds in each sequence that `experiment` finds."""
    return {
        (folder.parents[1] / "label.txt").read_text().strip(): [
            round(frame.stamp / 1e8) - 10 for frame in open_source(str(folder)).frames()
        ]
        for folder in {sample.path.parents[1] for sample in load_data(root).samples}
    }


def test_frames_that_a_killed_node_left_are_removed_but_a_running_take_is_not(tmp_path):
    os.utime(recording_of(tmp_path, [0]).folder, (0, 0))
    running = recording_of(tmp_path, [1])
    Recording(tmp_path).discard()
    Archive(tmp_path).add(running, "1", BOOK, "MIX", date(2020, 1, 1))
    assert contents(tmp_path) == {"red book": [1]}
    assert not list(tmp_path.glob(".take*"))


def test_recordings_follow_the_commands_that_change_the_memory(cli, tmp_path):
    (root := tmp_path / "recordings").mkdir()
    with Store(memory := tmp_path / "objects.db") as store:
        for take_id, indices in (("1", [0, 1]), ("2", [2, 3])):
            views = [view_of("red book", index).pack() for index in indices]
            changes.add_take(
                store, changes.NewTake(take_id, "red book", "book", views, Archive(root).location)
            )
            record(root, take_id, indices)
    assert contents(root) == {"red book": [0, 1, 2, 3]}
    cli("objects", "undo", "--memory", memory)
    assert contents(root) == {"red book": [0, 1]}
    cli("objects", "redo", "--memory", memory)
    cli("objects", "rename", "red book", "novel", "--memory", memory)
    assert contents(root) == {"novel": [0, 1, 2, 3]}
    assert len(list(root.rglob("label.txt"))) == 1
    cli("objects", "forget", "novel", "--memory", memory)
    assert f"the recording in {root}/book/book2/MIX/day1" in cli(
        "objects", "purge", "--memory", memory
    )


def test_new_takes_come_and_go_beside_the_frames_of_format_1(tmp_path):
    root = Path(shutil.copytree(FIXTURES / "format-1/recordings", tmp_path / "recordings"))
    (old,) = contents(root).values()
    today = date.fromisoformat((root / "days.txt").read_text().strip())
    Archive(root).add(recording_of(root, [40]), "1", BOOK, "MIX", today)
    assert contents(root) == {"red book": [*old, 40]}
    Archive(root).follow({"1": NOVEL})
    assert contents(root) == {"red book": old, "novel": [40]}


def test_a_move_that_is_cut_off_at_any_step_is_finished_later(tmp_path, monkeypatch):
    replace = Path.replace
    for steps in count():
        (root := tmp_path / str(steps)).mkdir()
        record(root, "1", [0, 1])
        record(root, "2", [2])
        allowed = iter(range(steps))

        def until_cut_off(*paths, allowed=allowed):
            if next(allowed, None) is None:
                raise KeyboardInterrupt
            return replace(*paths)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", until_cut_off)
            if steps == 8:  # the catalogue twice, four pictures and two indexes
                Archive(root).follow({"1": NOVEL})
                break
            with pytest.raises(KeyboardInterrupt):
                Archive(root).follow({"1": NOVEL})
        Archive(root).follow({"1": NOVEL})
        assert contents(root) == {"novel": [0, 1], "red book": [2]}
