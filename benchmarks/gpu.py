"""CUDA beside the CPU: whether the answers agree, and how long they take."""

import time

import numpy as np
import torch

from benchmarks import data, scenes
from benchmarks.common import row, share
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.confidence import MIN_CONFIDENCE
from icub_recognition.views import View


def run() -> None:
    if not torch.cuda.is_available():
        print("There is no CUDA device.")
        return
    print(torch.cuda.get_device_name())
    _naming()
    _finding()


def _finding() -> None:
    lessons, tables = scenes.hots_lessons(), scenes.hots_scenes()
    images = data.images([table.path for table in tables])
    row("find on hots", "recall", "precision", "ms per picture")
    for device in ("cuda", "cpu"):
        with scenes.taught_from(lessons, device=device) as recognizer:
            recognizer.find(images[0])  # loads the networks
            began = time.perf_counter()
            found = list(map(scenes.finder_of(recognizer, MIN_CONFIDENCE), images))
            took = 1000 * (time.perf_counter() - began) / len(images)
        recall, precision = scenes.recall_and_precision(tables, found, list(lessons))
        row(device, f"{recall:.1%}", f"{precision:.1%}", took)


def _naming() -> None:
    lessons = {label: data.images(paths) for label, paths in data.cartons("train", 5).items()}
    truth, paths = zip(*data.flat(data.cartons("test")), strict=True)
    images, answers = data.images(paths), []
    views = [View.of(image) for image in images[:80]]
    row("networks", "right", "ms per view learnt", "per image", "per object in a batch of 8")
    for device in ("cuda", "cpu"):
        with Recognizer(device=device) as recognizer:
            marks = [time.perf_counter()]
            learnt = sum(recognizer.learn(*lesson) for lesson in lessons.items())
            marks.append(time.perf_counter())
            answers.append([recognizer.recognize(image) for image in images])
            marks.append(time.perf_counter())
            for start in range(0, len(views), 8):
                recognizer.embedder.embed(views[start : start + 8])
            marks.append(time.perf_counter())
        best = [answer.candidates[0].label for answer in answers[-1]]
        times = 1000 * np.diff(marks) / [learnt, len(images), len(views)]
        row(recognizer.embedder.id, share(np.equal(best, truth)), *times)
    pairs = list(zip(*answers, strict=True))
    gaps = [abs(one.confidence - other.confidence) for one, other in pairs]
    print(
        f"The label is the same for {share(one.label == other.label for one, other in pairs)} of "
        f"{len(pairs)} images; confidence differs by {np.median(gaps):.3f} in the median."
    )
