"""What earlier releases stored opens whole."""

import io
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from random import Random

import numpy as np
import pytest

from icub_recognition.memory.store import Store
from icub_recognition.recognition import Recognizer
from support import FIXTURES, read_lines, recognize

KNOWN = "blue can\t\t2 views\nred book\tbook\t2 views\n"
MIGRATE = """
import sys
from icub_recognition.memory.store import Store
print("ready", flush=True)
Store(sys.argv[1])
"""


def run_sql(memory, query, *values):
    with closing(sqlite3.connect(memory)) as sql, sql:
        return sql.execute(query, values).fetchall()


@pytest.mark.parametrize("version", [1, 2])
def test_a_memory_a_recording_and_an_export_open_whole(cli, tmp_path, version):
    stored, other = FIXTURES / f"format-{version}", tmp_path / "other.db"
    memory = shutil.copy(stored / "objects.db", tmp_path)
    assert cli("objects", "list", "--memory", memory) == KNOWN
    cli("objects", "restore", "tea tin", "--memory", memory)
    assert cli("objects", "list", "--memory", memory) == KNOWN + "tea tin\t\t2 views\n"
    recording = stored / "recordings/book/book1/MIX/day1"
    cli("replay", recording, "--memory", memory, "--output", tmp_path / "out")
    found = [line["objects"][0] for line in read_lines(tmp_path / "out")]
    assert [(one["label"], one["position"] is None) for one in found] == [("red book", False)] * 2

    cli("objects", "import", stored / "export.zip", "--memory", other)
    assert cli("objects", "list", "--memory", other) == KNOWN
    cli("objects", "forget", "red book", "--memory", memory)
    assert "Added 2 views" in cli("objects", "import", stored / "export.zip", "--memory", memory)


def test_the_history_of_format_2_can_be_undone(cli, tmp_path):
    memory = shutil.copy(FIXTURES / "format-2/objects.db", tmp_path)
    assert "forgetting tea tin" in cli("objects", "undo", "--memory", memory)
    assert "tea tin" in cli("objects", "list", "--memory", memory)


def test_a_reader_leaves_format_1_as_it_is(cli, memory):
    before = memory.read_bytes()
    assert cli("objects", "list", "--memory", memory) == KNOWN
    assert memory.read_bytes() == before


def test_the_migration_keeps_pictures_ids_and_deletions(memory):
    run_sql(memory, "UPDATE views SET deleted = 1 WHERE id = 1")
    run_sql(memory, "UPDATE takes SET deleted = 1 WHERE id = 'take of blue can'")
    run_sql(
        memory, "UPDATE sqlite_sequence SET seq = 70 WHERE name = 'objects'"
    )  # as after a purge
    pictures = run_sql(memory, "SELECT id, jpeg, mask_png FROM views ORDER BY id")
    with Recognizer(memory) as recognizer:
        assert recognizer.store.owners() == {2: 1}
        assert [(n, *recognizer.store.view(n)[:2]) for n in range(1, 7)] == pictures
        recognizer.learn("blue can", recognizer.views("red book"))
        assert recognizer.store.find("blue can").id == 71
    assert run_sql(memory, "PRAGMA user_version") == [(2,)]


def test_a_spoilt_classifier_of_format_1_is_left_behind(recognizer, memory):
    """Its checkpoint held the weights themselves, and was trusted as long as the views matched."""
    spoilt, weights = io.BytesIO(), 1e6 * np.random.default_rng(0).normal(size=(2, 2265))
    learnt = [(view, kind, 1 + view // 3) for view in range(1, 5) for kind in (0, 1)]
    np.savez(spoilt, inverse=np.eye(2265), weights=weights, classes=[1, 2], learnt=learnt)
    run_sql(
        memory,
        "INSERT INTO checkpoints VALUES (?, ?)",
        recognizer.embedder.id,
        spoilt.getvalue(),
    )
    for read_only in (True, False):
        with Recognizer(memory, read_only=read_only) as opened:
            assert [recognize(opened, name).label for name in opened.labels] == [
                "blue can",
                "red book",
            ]
    assert memory.stat().st_size < 10**6


@pytest.mark.parametrize("kills", [5, pytest.param(100, marks=pytest.mark.long)])
def test_a_kill_during_the_migration_loses_nothing(memory, tmp_path, kills):
    for _ in range(8):  # about 15 MB, so that the migration takes a while
        run_sql(
            memory,
            "INSERT INTO views SELECT NULL, take, 0, x, y, width, height, mask_png, jpeg FROM views",
        )
    pictures = run_sql(memory, "SELECT id, jpeg FROM views ORDER BY id")
    random, copy, duration = Random(0), tmp_path / "copy.db", None
    for _ in range(kills + 1):
        shutil.copy(memory, copy)
        with subprocess.Popen(
            [sys.executable, "-c", MIGRATE, copy], stdout=subprocess.PIPE
        ) as process:
            process.stdout.readline()
            if duration is None:  # the first run is left to finish, to spread the kills over one
                began = time.monotonic()
                assert process.wait() == 0
                duration = time.monotonic() - began
            time.sleep(random.uniform(0, duration))
            process.kill()
        with Store(copy) as store:
            store.database.check_integrity()
            assert [(known.label, known.views) for known in store.objects()] == [
                ("blue can", 512),
                ("red book", 512),
            ]
            assert store.database.rows("SELECT view, jpeg FROM pictures ORDER BY view") == pictures
