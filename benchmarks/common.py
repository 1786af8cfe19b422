"""What the benchmarks share."""

import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from benchmarks import data
from icub_recognition.camera.frame import Frame
from icub_recognition.evaluation.lessons import ReplayedTake, give_lessons
from icub_recognition.evaluation.replay import replay
from icub_recognition.pipeline import Pipeline, Result, TaughtInMemory, Tracker
from icub_recognition.recognition import Answer, Recognizer
from icub_recognition.recognition.embedders import Embedder
from icub_recognition.recognition.naming import Namer
from icub_recognition.settings import RecognitionSettings, TrackerSettings
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import PackedView, View, read_rgb

REMEMBERED: dict[tuple, np.ndarray] = {}


@contextmanager
def remembering_features() -> Iterator[None]:
    """Accuracy benchmarks meet each picture many times. Timed ones never use this."""
    embed, embed_augmentations = Embedder.embed, Embedder.embed_augmentations

    def remembered(key: tuple, make: Callable[[], np.ndarray]) -> np.ndarray:
        if key not in REMEMBERED:
            REMEMBERED[key] = make()
        return REMEMBERED[key]

    def embed_once(self: Embedder, views: Sequence[View]) -> np.ndarray:
        rows = []
        for view in views:
            sums = [zlib.crc32(a.tobytes()) for a in (view.image, view.mask) if a is not None]
            rows.append(remembered((view.box, *sums), lambda view=view: embed(self, [view])))
        return np.vstack(rows)

    def augment_once(self: Embedder, view: PackedView) -> np.ndarray:
        key = zlib.crc32(view.jpeg), zlib.crc32(view.mask_png)
        return remembered(key, lambda: embed_augmentations(self, view))

    with patch.multiple(Embedder, embed=embed_once, embed_augmentations=augment_once):
        yield


def taught(groups: data.Groups, memory: object = None) -> Recognizer:
    recognizer = Recognizer(memory)
    for label, paths in groups.items():
        recognizer.learn(label, data.images(paths))
    return recognizer


def answers(recognizer: Recognizer, groups: data.Groups) -> list[tuple[str, Answer]]:
    with ThreadPoolExecutor(2) as pool:
        return list(
            pool.map(lambda p: (p[0], recognizer.recognize(read_rgb(p[1]))), data.flat(groups))
        )


def namer_of(recognizer: Recognizer) -> Namer:
    return Namer(recognizer, RecognitionSettings().window)


def play(recognizer: Recognizer, frames: Iterable[Frame], scene: str = "auto") -> Iterator[Result]:
    tracker = Tracker(TrackerSettings(scene), Tools(taught=TaughtInMemory(recognizer)))
    return replay(frames, Pipeline(tracker, namer_of(recognizer)))


def teach_book(recognizer: Recognizer) -> None:
    give_lessons([ReplayedTake("book")], data.book_frames()[:100], Tracker(), recognizer)


def first_label(result: Result) -> str | None:
    return result.objects[0][1].label if result.objects else None


def share(outcomes: Iterable[object]) -> str:
    return f"{np.mean([bool(outcome) for outcome in outcomes]):.1%}"


def cpu_ms(work: Callable[[], object], count: int) -> float:
    """CPU time of all threads, for each of the `count` things that `work` does."""
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start) / count


def seconds(work: Callable, *arguments: object, **keywords: object) -> float:
    began = time.monotonic()
    work(*arguments, **keywords)
    return time.monotonic() - began


def command_seconds(*words: object, cwd: object = None) -> float:
    line = [sys.executable, "-m", "icub_recognition.cli", *map(str, words)]
    return seconds(subprocess.run, line, check=True, capture_output=True, cwd=cwd)


def table(titles: list[str], columns: list[dict[str, float]]) -> None:
    row(*titles)
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )
