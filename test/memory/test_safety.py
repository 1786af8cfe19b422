import json
import os
import resource
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from random import Random

import cv2
import numpy as np
import pytest

from icub_recognition.errors import StoreError
from icub_recognition.memory import changes, history
from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.memory.store import Store
from icub_recognition.recognition import Recognizer
from support import recognize, teach, view_of

COMMAND = [sys.executable, "-m", "icub_recognition.cli"]
TEACHER = """
import itertools, sys, uuid
import numpy as np
from icub_recognition.memory.changes import NewTake
from icub_recognition.recognition import Recognizer
from icub_recognition.views import View
views = [View.of(np.random.randint(0, 256, (40, 40, 3), np.uint8)).pack() for _ in range(2)]
with Recognizer(sys.argv[1]) as recognizer:
    print("ready", flush=True)
    while True:
        name = uuid.uuid4().hex
        recognizer.commit(NewTake(name, name, "", views))
        print("learnt", name, flush=True)
        recognizer.rename(name, name + " renamed")
        recognizer.forget(name + " renamed")
        recognizer.undo()
        recognizer.redo()
"""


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
    with Store(memory) as store:  # the history is whole too, so it leads back to the start
        while history.next_to_undo(store):
            history.undo(store)
        assert [known.label for known in store.objects()] == ["blue can", "red book"]
        assert [known.label for known in store.objects(forgotten=True)] == ["tea tin"]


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
        (lambda path: path.write_bytes(b""), "an empty file"),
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
        changes.add_take(
            store, changes.NewTake("1", "a secret", "", [secret], "robot:/data/secret1")
        )
        changes.forget(store, "a secret")
    assert secret.jpeg[1000:1100] in memory.read_bytes()
    assert "robot:/data/secret1" in cli("objects", "purge", "--memory", memory)
    assert not any(trace in memory.read_bytes() for trace in (secret.jpeg[1000:1100], b"a secret"))
    assert "red book" in cli("objects", "list", "--memory", memory)


def test_purge_erases_backgrounds_that_were_forgotten_and_other_networks_features(cli, memory):
    background = view_of("toy block", 3).pack()
    with Recognizer(memory) as recognizer:
        recognizer.commit(changes.NewTake("1", "", "", [background]))
        FeatureCache(recognizer.store.database, "another network").put({Key(1, False): b"its row"})
        own_features = len(FeatureCache(recognizer.store.database, recognizer.embedder.id).keys())
    assert "4\t(background 4)\t\t1 views" in cli("objects", "list", "--ids", "--memory", memory)
    cli("objects", "forget", "--id", 4, "--memory", memory)
    cli("objects", "purge", "--memory", memory)
    assert not any(
        trace in memory.read_bytes() for trace in (background.jpeg[1000:1100], b"its row")
    )
    assert "nothing to take back" in cli("objects", "undo", "--memory", memory, status=1)
    with Store(memory) as store:
        assert store.database.rows("SELECT COUNT(*) FROM features") == [(own_features - 1,)]


def test_backups_are_sound_while_another_program_writes(cli, memory, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", TEACHER, memory], stdout=subprocess.PIPE
    ) as teacher:
        try:
            teacher.stdout.readline()
            for number in range(5):
                _, learnt = teacher.stdout.readline().decode().split()
                cli("objects", "backup", copy := tmp_path / f"{number}.db", "--memory", memory)
                with Recognizer(copy) as restored:
                    assert f"learning {learnt} from 2 views" in [
                        c.description for c in restored.history()
                    ]
                    assert recognize(restored, "red book").label == "red book"
        finally:
            teacher.kill()
    assert "exists" in cli("objects", "backup", copy, "--memory", memory, status=1)


def test_a_torn_copy_answers_rightly_or_is_refused_by_name(memory, tmp_path):
    """A slow `cp` reads one part of the file before a change, and the other part after it."""
    with Recognizer(memory) as recognizer:
        before = memory.read_bytes()
        teach(recognizer, "toy block", [0, 15])
        recognizer.forget("blue can")
    after, torn, outcomes = memory.read_bytes(), tmp_path / "torn.db", set()
    for cut in range(0, len(before), 3 * 4096):
        for start, rest in ((before, after), (after, before)):
            torn.write_bytes(start[:cut] + rest[cut:])
            try:
                with Recognizer(torn) as recognizer:
                    outcomes.add(recognize(recognizer, "red book").label)
            except StoreError as error:
                outcomes.add("refused" if "damaged" in str(error) else str(error))
    assert outcomes == {"red book", "refused"}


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


@pytest.mark.long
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
