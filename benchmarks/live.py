"""Three nodes beside the publisher, on icwt_book at 640×480 and 30 Hz."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.common import row, taught, teach_book
from benchmarks.system import System, running
from icub_recognition.camera.frame import Frame, from_time
from icub_recognition.msg import RecognizedObjects
from icub_recognition.srv import LearnObject

RATE = 30
_IN_FLIGHT = 6  # frames whose answers may be on their way


def back_and_forth(frames: list[Frame]) -> Callable[[int], Frame]:
    loop = frames + frames[::-1]
    return lambda index: loop[index % len(loop)]


class Latencies:
    def __init__(self, system: System) -> None:
        self._sent = system.stamps
        self._milliseconds: dict[int, float] = {}  # by stamp
        system.client.node.create_subscription(
            RecognizedObjects, "recognized_objects", self._add, 50
        )
        system.client.wait_for(lambda: self._milliseconds, "an answer")

    def during(self, work: Callable[[], object]) -> tuple[float, np.ndarray]:
        """The share of the frames sent meanwhile that were answered, and their latencies."""
        first = len(self._sent)
        work()
        sent = self._sent[first:-_IN_FLIGHT]
        times = [self._milliseconds[stamp] for stamp in sent if stamp in self._milliseconds]
        return len(times) / len(sent), np.array(times)

    def _add(self, answers: RecognizedObjects) -> None:
        stamp = from_time(answers.header.stamp)
        self._milliseconds[stamp] = (time.time_ns() - stamp) / 1e6


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with taught(data.cartons("train"), memory := Path(folder, "objects.db")) as recognizer:
            teach_book(recognizer)
        measure(memory)


def measure(memory: Path) -> None:
    with (
        running(memory=memory, console=True) as system,
        system.camera(back_and_forth(data.book_frames()), RATE),
    ):
        latencies = Latencies(system)
        time.sleep(2)
        row("while", "frames answered", "within 100 ms", "median (ms)", "95th percentile (ms)")
        for name, work in (
            ("recognising, 30 s", lambda: time.sleep(30)),
            (
                "a take of 10 s runs",
                lambda: system.client.call(
                    LearnObject, "learn_object", label="book", duration=10.0
                ),
            ),
            ("its augmentations are learnt", lambda: time.sleep(3)),
        ):
            answered, times = latencies.during(work)
            row(
                name,
                f"{answered:.1%}",
                f"{np.mean(times < 100):.1%}",
                *np.percentile(times, [50, 95]).round().astype(int),
            )
