import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest

from icub_recognition.memory.store import Store
from icub_recognition.recognition import Recognizer
from support import read_lines, recognize, teach, view_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
COMMAND = [sys.executable, "-m", "icub_recognition.cli"]
TEACHER = """
import itertools, sys, uuid
import numpy as np
from icub_recognition.recognition import Recognizer
from icub_recognition.views import View
views = [View.of(np.random.randint(0, 256, (40, 40, 3), np.uint8)).pack() for _ in range(2)]
with Recognizer(sys.argv[1]) as recognizer:
    print("ready", flush=True)
    while True:
        name = uuid.uuid4().hex
        recognizer.commit(name, name, "", views)
        print("learnt", name, flush=True)
        recognizer.rename(name, name + " renamed")
        recognizer.forget(name + " renamed")
"""


@pytest.fixture
def memory(tmp_path):
    return Path(shutil.copy(FIXTURES / "format-1/objects.db", tmp_path))


def test_a_memory_and_a_recording_of_format_1_open_whole(cli, memory, tmp_path):
    assert (
        cli("objects", "list", "--memory", memory)
        == "blue can\t\t2 views\nred book\tbook\t2 views\n"
    )
    assert "tea tin" in cli("objects", "list", "--forgotten", "--memory", memory)
    recording = FIXTURES / "format-1/recordings/book/book1/MIX/day1"
    cli("replay", recording, "--memory", memory, "--output", tmp_path / "out")
    found = [line["objects"][0] for line in read_lines(tmp_path / "out")]
    assert [(one["label"], one["position"] is None) for one in found] == [("red book", False)] * 2


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.long)])
def test_kill_9_loses_no_take_and_leaves_no_half_take(memory, kills):
    random, reported = Random(0), set()
    for _ in range(kills):
        with subprocess.Popen(
            [sys.executable, "-c", TEACHER, memory], stdout=subprocess.PIPE, text=True
        ) as teacher:
            assert teacher.stdout.readline() == "ready\n"
            time.sleep(random.uniform(0, 0.7))
            teacher.kill()
            reported |= {line.split()[1] for line in teacher.stdout}
        with Store(memory, read_only=True) as store:
            objects = store.objects() + store.objects(forgotten=True)
            assert store.database.rows("PRAGMA integrity_check") == [("ok",)]
        assert reported <= {known.label.split()[0] for known in objects}
        assert {known.views for known in objects} == {2}
    assert reported


def make_newer(path):
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("PRAGMA user_version = 99")


def make_foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("CREATE TABLE accounts (name)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_text("my notes " * 99), "not a memory"),
        (make_newer, "newer release"),
        (make_foreign, "another program's database"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_as_it_is(cli, memory, spoil, cause):
    spoil(memory)
    before = memory.read_bytes()
    assert cause in cli("objects", "forget", "blue can", "--memory", memory, status=1)
    assert memory.read_bytes() == before


def test_a_full_disk_destroys_nothing(cli, memory, tmp_path):
    (tmp_path / "pictures/noise").mkdir(parents=True)
    cv2.imwrite(
        str(tmp_path / "pictures/noise/1.png"),
        np.random.default_rng(0).integers(0, 256, (320, 320, 3), np.uint8),
    )
    Recognizer(memory).close()
    before, room = cli("objects", "list", "--memory", memory), memory.stat().st_size + 150_000
    done = subprocess.run(
        [*COMMAND, "learn", tmp_path / "pictures", "--memory", memory], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    assert "Cannot write the memory" in done.stderr
    assert cli("objects", "list", "--memory", memory) == before


def test_a_read_only_disk_is_read_but_not_written(memory, tmp_path):
    mount = f"mount --bind {tmp_path} {tmp_path} && mount -o remount,bind,ro {tmp_path}"
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], capture_output=True).returncode:
        pytest.skip("a private read-only mount cannot be made here")

    def run(*words):
        command = [
            "unshare",
            "-rm",
            "sh",
            "-c",
            f'{mount} && exec "$@"',
            "-",
            *COMMAND,
            "objects",
            *words,
        ]
        return subprocess.run([*command, "--memory", memory], capture_output=True, text=True)

    assert "blue can" in run("list").stdout
    assert "Read-only file system" in run("forget", "blue can").stderr


def test_purge_erases_the_pictures_and_names_the_recordings(cli, memory):
    secret = view_of("toy block", 3).pack()
    with Store(memory) as store:
        store.add_take("a take", "a secret", "", [secret], recording="robot:/data/secret1")
        store.forget("a secret")
    assert secret.jpeg[1000:1100] in memory.read_bytes()
    assert "robot:/data/secret1" in cli("objects", "purge", "--memory", memory)
    assert not any(trace in memory.read_bytes() for trace in (secret.jpeg[1000:1100], b"a secret"))
    assert "red book" in cli("objects", "list", "--memory", memory)


def test_export_and_import_carry_objects_to_another_memory(cli, memory, tmp_path):
    file, other = tmp_path / "objects.zip", tmp_path / "other.db"
    with Recognizer(other) as recognizer:
        teach(recognizer, "toy block", [0])
    cli("objects", "export", file, "RED BOOK", "--memory", memory)
    assert "exists" in cli("objects", "export", file, "--memory", memory, status=1)
    assert "Added 2 views" in cli("objects", "import", file, "--memory", other)
    assert "Added 0 views" in cli("objects", "import", file, "--memory", other)
    with Recognizer(other) as recognizer:
        assert recognizer.labels == ["red book", "toy block"]
        assert recognize(recognizer, "red book").category == "book"


@pytest.mark.parametrize(
    ("picture", "change", "cause"),
    [
        (b"not a picture", {}, "not a picture"),
        (bytes(2_000_000), {}, "limit"),
        (cv2.imencode(".png", np.zeros((9000, 9000), np.uint8))[1].tobytes(), {}, "megapixels"),
        (None, {"label": ["a", "list"]}, "must be text"),
        (
            None,
            {"views": [{"picture": "../outside.jpg", "mask": "", "box": [0, 0, 1, 1]}]},
            "damaged",
        ),
        (
            None,
            {"views": [{"picture": "good.jpg", "mask": "", "box": [0, 0, 999, 9]}]},
            "does not fit",
        ),
    ],
    ids=range(6),
)
def test_a_bad_import_adds_nothing(cli, memory, tmp_path, picture, change, cause):
    def take(name):
        return {
            "id": name,
            "label": name,
            "category": "",
            "views": [{"picture": f"{name}.jpg", "mask": "", "box": [0, 0, 9, 9]}],
        }

    with zipfile.ZipFile(tmp_path / "bad.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("good.jpg", view_of("toy block", 0).pack().jpeg)
        archive.writestr("bad.jpg", picture or archive.read("good.jpg"))
        archive.writestr(
            "objects.json", json.dumps({"format": 1, "takes": [take("good"), take("bad") | change]})
        )
    assert cause in cli("objects", "import", tmp_path / "bad.zip", "--memory", memory, status=1)
    assert "good" not in cli("objects", "list", "--memory", memory)


def test_with_no_model_and_no_hub_it_says_what_to_fetch(tmp_path):
    environment = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path),
        "HF_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    done = subprocess.run(
        [*COMMAND, "replay", "sim"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "huggingface.co/timm/mobilenetv3" in done.stderr
    assert "Traceback" not in done.stderr
