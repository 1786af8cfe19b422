"""The nodes beside the publisher, at 640×480 and 30 Hz, in each scene."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import data, scenes
from benchmarks.common import row, seconds, taught, teach_book
from benchmarks.system import System, peak_megabytes, running
from benchmarks.tables import panned
from icub_recognition.camera.frame import Frame, from_time
from icub_recognition.msg import RecognizedObjects
from icub_recognition.srv import LearnObject
from icub_recognition.views import Box, resize

RATE = 30
_TITLES = "frames answered", "within 100 ms", "median (ms)", "95th percentile (ms)"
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
        scenes.taught_from(scenes.hots_lessons(), memory := Path(folder, "hots.db")).close()
        measure_scenes(memory)


def measure(memory: Path) -> None:
    with (
        running(memory=memory, console=True) as system,
        system.camera(back_and_forth(data.book_frames()), RATE),
    ):
        latencies = Latencies(system)
        time.sleep(2)
        row("while", *_TITLES)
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
            row(name, *_figures(*latencies.during(work)))


def _figures(answered: float, times: np.ndarray) -> list[object]:
    percentiles = np.percentile(times, [50, 95]).round().astype(int)
    return [f"{answered:.1%}", f"{np.mean(times < 100):.1%}", *percentiles]


def measure_scenes(memory: Path) -> None:
    """The memory knows the objects of hots."""
    shown = scenes.hots_scenes()
    full, other = shown[-2].frame(), shown[-4].frame()
    swaying = [panned(full, index) for index in range(90)]
    clip = [replace(f, image=resize(f.image, (360, 640))) for f in data.plain_video("wild6")]
    row("while", *_TITLES, "most RAM of a node (MB)")
    for name, scene, frames in (
        ("held, one plain camera", "held", clip),
        ("table, still", "table", [full]),
        ("table, the camera sways", "table", swaying),
        ("anywhere, the camera sways", "anywhere", swaying),
    ):
        inputs = {"right_topic": "none"} if scene == "held" else {"depth_topic": "depth/image_raw"}
        with (
            running(memory=memory, scene=scene, console=True, **inputs) as system,
            system.camera(back_and_forth(frames), RATE),
        ):
            latencies = Latencies(system)
            time.sleep(8)
            figures = _figures(*latencies.during(lambda: time.sleep(15)))
            row(
                name,
                *figures,
                max(peak_megabytes(node.pid) for node in system.launcher.processes.values()),
            )
    row("seconds until the names come", "a newly placed object", "a new table")
    for scene in ("table", "anywhere"):
        row(scene, *_waits(memory, scene, full, other))


def _waits(memory: Path, scene: str, full: Frame, other: Frame) -> list[float]:
    box = min(
        (truth.box for truth in scenes.hots_scenes()[-2].objects if "can" in truth.label),
        key=lambda box: -box.area,
    )
    hole = cv2.rectangle(np.zeros((480, 640), np.uint8), box.grown(6), 255, cv2.FILLED)
    without = replace(full, image=cv2.inpaint(full.image, hole, 5, cv2.INPAINT_TELEA))
    current = [without]
    with (
        running(memory=memory, scene=scene, right_topic="none") as system,
        system.camera(lambda _: replace(current[0], depth=None), RATE),
    ):
        answers = system.client.listen(RecognizedObjects, "recognized_objects", keep=1)

        def wait(frame: Frame, boxes: list[Box], share: float) -> float:
            def are_named() -> bool:
                named = [Box.from_roi(one.roi) for one in answers[-1].objects if one.label]
                return np.mean([any(b.iou(n) > 0.5 for n in named) for b in boxes]) >= share

            time.sleep(8)
            current[0] = frame
            return seconds(system.client.wait_for, are_named, "the names")

        return [
            wait(full, [box], 1),
            wait(other, [t.box for t in scenes.hots_scenes()[-4].objects], 0.6),
        ]
