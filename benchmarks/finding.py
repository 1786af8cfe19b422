"""`find` on tables and in clutter, beside SIFT and CNOS, and what it costs."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks import baseline, data, peers, scenes
from benchmarks.common import command_seconds, cpu_ms, row, taught, teach_book
from benchmarks.scale import fill
from benchmarks.scenes import Finder, Scene, Truth, finder_of
from icub_recognition.networks.mask_predictor import MaskPredictor
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.confidence import MIN_CONFIDENCE
from icub_recognition.views import Box, read_rgb


def run() -> None:
    hots, tables, clutter = scenes.hots_lessons(), scenes.hots_scenes(), scenes.lmo_scenes()
    row("", "recall", "precision", "AP")
    for name, lessons, shown in (
        ("hots", hots, tables),
        ("hots, every second object taught", dict(list(hots.items())[::2]), tables),
        ("lmo, from renders", scenes.lmo_lessons(), clutter),
        ("lmo, from photos", scenes.lmo_lessons(from_photos=True), clutter),
    ):
        with scenes.taught_from(lessons) as recognizer:
            _score(name, finder_of(recognizer), shown, list(lessons))
        _score(f"{name}: SIFT", peers.SiftAndHomography(lessons).find, shown, list(lessons))
    _other_data()
    _speed(hots, tables[::8])


def _score(name: str, find: Finder, shown: Sequence[Scene], labels: Sequence[str]) -> None:
    with ThreadPoolExecutor(2) as pool:
        detections = list(pool.map(lambda scene: find(read_rgb(scene.path)), shown))
    sure = [[one for one in found if one.confidence >= MIN_CONFIDENCE] for found in detections]
    recall, precision = scenes.recall_and_precision(shown, sure, labels)
    known = [
        scene._replace(objects=[t for t in scene.objects if t.label in labels]) for scene in shown
    ]
    row(
        name,
        f"{recall:.1%}",
        f"{precision:.1%}",
        f"{scenes.average_precision(known, detections):.3f}",
    )


def _other_data() -> None:
    """Data that had no part in the fit."""
    views = [view for view in data.eth_views() if view.rank == 2]
    lessons: scenes.Lessons = {}
    for view in (view for view in views if view.is_level):
        lessons.setdefault(view.name, []).append((read_rgb(view.path), view.mask() > 127))
    shown = [
        Scene(v.path, [Truth(v.name, Box(*cv2.boundingRect(np.uint8(v.mask() > 127))), True)])
        for v in views
        if not v.is_level
    ]
    with scenes.taught_from(lessons) as recognizer:
        _score("eth80, one of each kind", finder_of(recognizer), shown[::4], list(lessons))
    frames = data.book_frames()
    with tempfile.TemporaryDirectory() as folder, taught(data.cartons("train", 5)) as recognizer:
        teach_book(recognizer)
        shown = []
        for number, box in data.book_boxes().items():
            if number >= 100:
                cv2.imwrite(
                    str(file := Path(folder, f"{number}.png")), frames[number].image[..., ::-1]
                )
                shown.append(Scene(file, [Truth("book", box, True)]))
        _score(f"icwt_book, {len(shown)} later frames", finder_of(recognizer), shown, ["book"])


def _speed(lessons: scenes.Lessons, shown: Sequence[Scene]) -> None:
    torch.set_num_threads(1)
    images = [read_rgb(scene.path) for scene in shown]
    large = [cv2.resize(image, (4000, 3000)) for image in images]
    baseline.features(images[0])

    def cost(find: Callable, pictures: list[np.ndarray]) -> float:
        return cpu_ms(lambda: list(map(find, pictures)), len(pictures))

    with tempfile.TemporaryDirectory() as folder:
        fill(many := Path(folder, "many.db"), 1000)
        with (
            scenes.taught_from(lessons, Path(folder, "46.db")) as ours,
            Recognizer(many) as thousand,
        ):
            cnos, found = partial(peers.cnos, ours, MaskPredictor(None, "auto")), []
            times = {
                "the baseline's image": cost(baseline.features, images * 8),
                "find, 46 objects": cost(ours.find, images),
                "find, 1,000 objects": cost(thousand.find, images),
                "find, 12 megapixels": cost(ours.find, large),
                "CNOS's recipe": cost(lambda image: found.append(cnos(image)), images),
            }
            averages = [
                scenes.average_precision(shown, list(f))
                for f in (map(finder_of(ours), images), found)
            ]
        command = command_seconds("find", shown[0].path, "--memory", Path(folder, "46.db"))
    row(f"CPU time on {len(images)} tables", "ms", "baseline images")
    for name, time in times.items():
        row(name, round(time), time / times["the baseline's image"])
    print("AP on these: {:.3f}, and {:.3f} for CNOS's recipe.".format(*averages))
    print(f"`icub-recognition find` on one picture takes {command:.1f} s.")
