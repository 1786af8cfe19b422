"""Commands, services and start-up with 1, 100 and 1,000 objects of 10 views."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.common import row
from benchmarks.live import back_and_forth
from benchmarks.system import running
from icub_recognition import srv
from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.msg import RecognizedObjects
from icub_recognition.recognition import Recognizer
from icub_recognition.views import View


def fill(memory: Path, count: int) -> None:
    """The features of 100 real views, reused with noise: the timing does not depend on their values."""
    random = np.random.default_rng(0)
    views = [
        View.of(image).pack() for image in data.images(view.path for view in data.eth_views()[::33])
    ]
    with Recognizer(memory) as recognizer:
        rows = recognizer.extractor.describe([view.unpack() for view in views])
        variants = np.stack([recognizer.extractor.variants(view) for view in views])

        def noisy(values: np.ndarray) -> bytes:
            return (values + random.normal(0, 0.003, values.shape)).astype(np.float16).tobytes()

        with recognizer.changing() as store, store.database.transaction():
            for number in range(count):
                store.add_take(str(number), f"object {number}", "", views[number % 10 * 10 :][:10])
            FeatureCache(store.database, recognizer.extractor.name).put(
                {
                    Key(v, kind): noisy((variants if kind else rows)[(v - 1) % 100])
                    for v in store.owners()
                    for kind in (False, True)
                }
            )


def seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def peak_megabytes(pid: int, field: str = "VmHWM") -> int:
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def run() -> None:
    figures = []
    for count in (1, 100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            fill(memory := Path(folder, "objects.db"), count)
            figures.append(
                _commands(memory) | _nodes(memory) | {"file (MB)": memory.stat().st_size // 10**6}
            )
    row("seconds, unless said", "1 object", "100", "1,000")
    for name in figures[0]:
        row(name, *(column[name] for column in figures))


def _commands(memory: Path) -> dict[str, float]:
    def command(*words: object) -> float:
        line = [sys.executable, "-m", "icub_recognition.cli", *map(str, words)]
        return seconds(lambda: subprocess.run(line, check=True, capture_output=True))

    picture = data.eth_views()[0].path
    with Recognizer(memory, read_only=True) as recognizer:
        image = data.images([picture])[0]
        in_python = min(seconds(lambda: recognizer.recognize(image)) for _ in range(5))
    return {
        "--help": command("--help"),
        "objects list": command("objects", "list", "--memory", memory),
        "objects export": command(
            "objects", "export", memory.with_suffix(".zip"), "--memory", memory
        ),
        "recognize, from a cold process": command("recognize", picture, "--memory", memory),
        "Recognizer.recognize": in_python,
    }


def _nodes(memory: Path) -> dict[str, float]:
    frames, began = back_and_forth(data.book_frames()[2:]), time.monotonic()
    with running(memory=memory) as system, system.camera(frames, rate=15):
        call, answers = (
            system.client.call,
            system.client.listen(RecognizedObjects, "recognized_objects", keep=1),
        )
        system.client.wait_for(lambda: answers, "an answer")
        return {
            "from launch to the first answer": time.monotonic() - began,
            "list_objects": seconds(lambda: call(srv.ListObjects, "list_objects")),
            "list_views": seconds(lambda: call(srv.ListViews, "list_views", label="object 0")),
            "rename_object": seconds(
                lambda: call(srv.RenameObject, "rename_object", label="object 0", new_label="a")
            ),
            "forget_object": seconds(lambda: call(srv.ForgetObject, "forget_object", label="a")),
            "restore_object": seconds(lambda: call(srv.RestoreObject, "restore_object", label="a")),
            "learn_object, after a take of 5 s": seconds(
                lambda: call(srv.LearnObject, "learn_object", label="b", duration=5.0)
            )
            - 5,
            "recognition's peak RAM (MB)": peak_megabytes(
                system.launcher.processes["recognition"].pid
            ),
        }
