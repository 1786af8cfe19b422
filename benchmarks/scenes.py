"""The scenes with labelled boxes, their lessons, and how detections on them are scored."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.data import DATA
from icub_recognition.camera.calibration import Calibration
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.recognition import Recognizer
from icub_recognition.views import Box, pictures_in, read_picture, read_rgb

Lessons = dict[str, list[tuple[np.ndarray, np.ndarray]]]  # pictures and masks, by label


class Truth(NamedTuple):
    label: str
    box: Box
    counts: (
        bool  # False if under a tenth of it is visible; finding it is then neither right nor wrong
    )


class Scene(NamedTuple):
    path: Path
    objects: list[Truth]
    depth: Path | None = None
    focal: float = 0

    def frame(self, with_depth: bool = True) -> Frame:
        image = read_rgb(self.path)
        if not (with_depth and self.depth):
            return Frame(SECOND, image)
        lens = Calibration.of((640, 480), [self.focal, 0, 319.5, 0, self.focal, 239.5, 0, 0, 1])
        depth = read_picture(self.depth, cv2.IMREAD_UNCHANGED) / np.float32(1000)
        return Frame(SECOND, image, depth=depth, calibration=lens)


class Detection(NamedTuple):
    label: str
    confidence: float
    box: Box


Finder = Callable[[np.ndarray], list[Detection]]


def finder_of(recognizer: Recognizer, min_confidence: float = 0) -> Finder:
    return lambda image: [
        Detection(o.label, o.confidence, o.box) for o in recognizer.find(image, min_confidence)
    ]


def _entries(name: str) -> list[dict]:
    return json.loads((DATA / name / "labels.json").read_text())


def _scene(name: str, entry: dict) -> Scene:
    objects = []
    for one in entry["objects"]:
        x, y, right, bottom = one["box"]
        objects.append(
            Truth(one["name"], Box(x, y, right - x, bottom - y), one.get("visible", 1) >= 0.1)
        )
    depth = DATA / name / entry["depth"] if "depth" in entry else None
    return Scene(DATA / name / entry["image"], objects, depth, 570.3 if name == "hots" else 525)


def all_scenes(name: str) -> list[Scene]:
    return [_scene(name, entry) for entry in _entries(name)]


def true_masks(scene: Scene) -> list[np.ndarray]:
    """For hots and piles."""
    name = scene.path.parents[1].name
    entry = next(one for one in _entries(name) if DATA / name / one["image"] == scene.path)
    ids = read_picture(DATA / name / entry["mask"], cv2.IMREAD_UNCHANGED)
    return [ids == one["id"] for one in entry["objects"]]


def hots_scenes() -> list[Scene]:
    return all_scenes("hots")[1::2]


def hots_lessons() -> Lessons:
    """Each object's first five appearances in the scenes that are not tested."""
    lessons = defaultdict(list)
    for scene in all_scenes("hots")[::2]:
        image = read_rgb(scene.path)
        for truth, mask in zip(scene.objects, true_masks(scene), strict=True):
            lessons[truth.label].append((image, mask))
    return {label: lessons[label][:5] for label in sorted(lessons)}


def lmo_scenes() -> list[Scene]:
    return [_scene("lmo", entry) for entry in _entries("lmo") if entry["split"] == "test"]


def lmo_lessons(from_photos: bool = False) -> Lessons:
    def render(path: Path) -> tuple[np.ndarray, np.ndarray]:
        return read_rgb(path), read_picture(path, cv2.IMREAD_UNCHANGED)[..., 3] > 127

    def photo(path: Path) -> tuple[np.ndarray, np.ndarray]:
        mask = read_picture(path.with_name(f"{path.stem}_mask.png"), cv2.IMREAD_GRAYSCALE)
        return read_rgb(path), mask > 127

    if from_photos:
        folders = sorted((DATA / "lmo/teach").iterdir())
        return {f.name: list(map(photo, sorted(f.glob("*.jpg")))) for f in folders}
    return {
        f.name: list(map(render, pictures_in(f))) for f in sorted((DATA / "lmo/rendered").iterdir())
    }


def taught_from(lessons: Lessons, memory: Path | None = None, device: str = "auto") -> Recognizer:
    recognizer = Recognizer(memory, device=device)
    for label, pairs in lessons.items():
        images, masks = zip(*pairs, strict=True)
        recognizer.learn(label, images, masks=masks)
    return recognizer


def _hits(scene: Scene, detections: Sequence[Detection], least_iou: float) -> list[bool | None]:
    """For detections in order of confidence: right, wrong, or None on an object that is ignored."""
    left, hits = list(scene.objects), []
    for detection in detections:
        namesakes = [truth for truth in left if truth.label == detection.label]
        truth = max(namesakes, key=lambda one: one.box.iou(detection.box), default=None)
        if truth and truth.box.iou(detection.box) >= least_iou:
            left.remove(truth)
            hits.append(truth.counts or None)
        else:
            hits.append(False)
    return hits


def recall_and_precision(
    scenes: Sequence[Scene], detections: Sequence[Sequence[Detection]], labels: Sequence[str]
) -> tuple[float, float]:
    """Recall counts the objects with these labels. A hit has the right name and an IoU of 0.5."""
    hits = [hit for pair in zip(scenes, detections, strict=True) for hit in _hits(*pair, 0.5)]
    wanted = sum(one.counts and one.label in labels for scene in scenes for one in scene.objects)
    right = hits.count(True)
    return right / max(wanted, 1), right / max(right + hits.count(False), 1)


def ignoring_names(scenes: Sequence[Scene], boxes: Sequence[Sequence[Box]]) -> tuple[float, float]:
    """Returns recall and precision."""
    nameless = [s._replace(objects=[t._replace(label="") for t in s.objects]) for s in scenes]
    return recall_and_precision(nameless, [[Detection("", 1, b) for b in f] for f in boxes], [""])


def average_precision(scenes: Sequence[Scene], detections: Sequence[Sequence[Detection]]) -> float:
    """COCO's box AP: the mean over labels, over IoUs from 0.5 to 0.95, and over 101 recalls."""
    truths = [one.label for scene in scenes for one in scene.objects if one.counts]
    values = []
    for least_iou in np.linspace(0.5, 0.95, 10):
        by_label = defaultdict(list)
        for scene, found in zip(scenes, detections, strict=True):
            for detection, hit in zip(found, _hits(scene, found, least_iou), strict=True):
                if hit is not None:
                    by_label[detection.label].append((-detection.confidence, hit))
        for label in set(truths):
            right = np.cumsum([hit for _, hit in sorted(by_label[label])])
            precisions = np.maximum.accumulate((right / np.arange(1, len(right) + 1))[::-1])[::-1]
            reached = np.searchsorted(right / truths.count(label), np.linspace(0, 1, 101))
            values.append(np.r_[precisions, 0][reached].mean())
    return float(np.mean(values))
