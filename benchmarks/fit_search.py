"""Fits the search's weights, and shows each data set's figures with weights from the other alone.

python -m benchmarks.fit_search
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from benchmarks import scenes
from benchmarks.common import remembering_features, row
from benchmarks.scenes import Detection, Scene
from icub_recognition.recognition.confidence import MIN_CONFIDENCE
from icub_recognition.recognition.logistic import logistic_regression
from icub_recognition.recognition.search.scoring import Cues, Proposal, rank
from icub_recognition.recognition.search.searcher import load_searcher
from icub_recognition.views import read_rgb

_PICTURE = np.empty((480, 640))  # both data sets have this size


class Case(NamedTuple):
    name: str
    data_set: str  # of the scenes
    labels: list[str]
    scenes: list[Scene]
    proposals: list[list[Proposal]]


def cases() -> Iterator[Case]:
    """Small memories and foreign scenes are included, so that untaught objects count."""
    hots, renders = scenes.hots_lessons(), scenes.lmo_lessons()
    tables, clutter = scenes.hots_scenes(), scenes.lmo_scenes()[::4]
    for name, data_set, lessons, shown in (
        ("all taught", "hots", hots, tables),
        ("every second taught", "hots", dict(list(hots.items())[::2]), tables),
        ("three taught", "hots", dict(list(hots.items())[4::16]), tables),
        ("one taught", "hots", {"cup_red": hots["cup_red"]}, tables[::2]),
        ("lmo's objects taught", "hots", renders, tables[::2]),
        ("from renders", "lmo", renders, clutter),
        ("from photos", "lmo", scenes.lmo_lessons(from_photos=True), clutter),
        ("two taught", "lmo", dict(list(renders.items())[1::4]), clutter[::2]),
        ("hots's objects taught", "lmo", hots, clutter[::2]),
    ):
        with scenes.taught_from(lessons) as recognizer, ThreadPoolExecutor(2) as pool:
            searcher = load_searcher(recognizer.embedder, None, "auto")
            pictures = (read_rgb(scene.path) for scene in shown)
            found = pool.map(searcher.proposals, pictures, [recognizer.classifier] * len(shown))
            yield Case(name, data_set, list(lessons), shown, list(found))


def fit(chosen: Sequence[Case]) -> Cues:
    """A logistic regression. The target rises from 0 to 1 as the box's IoU goes from 0.3 to 0.7."""
    cues, targets = [], []
    for case in chosen:
        for scene, proposals in zip(case.scenes, case.proposals, strict=True):
            for mask, known, evidence in proposals:
                box = mask.box_in(_PICTURE)
                ious = [box.iou(truth.box) for truth in scene.objects if truth.label == known.label]
                cues.append(evidence)
                targets.append(np.clip((max(ious, default=0) - 0.3) / 0.4, 0, 1))
    return Cues(*logistic_regression(np.array(cues), np.array(targets), 3).round(2).tolist())


def score(case: Case, weights: Cues) -> str:
    detections = [
        [
            Detection(one.known.label, p, one.mask.box_in(_PICTURE))
            for one, p in rank(proposals, weights)
        ]
        for proposals in case.proposals
    ]
    sure = [[one for one in found if one.confidence >= MIN_CONFIDENCE] for found in detections]
    recall, precision = scenes.recall_and_precision(case.scenes, sure, case.labels)
    wrong = (1 - precision) * np.mean(list(map(len, sure)))
    average = scenes.average_precision(case.scenes, detections)
    return f"{recall:.1%}, {precision:.1%}, {wrong:.1f}, {average:.3f}"


def report(everything: Sequence[Case]) -> None:
    weights = fit(everything)
    print(f"WEIGHTS = {weights!r}")
    row("recall, precision, wrong boxes per picture, AP", "fitted on both", "on the other alone")
    for case in everything:
        held_out = fit([other for other in everything if other.data_set != case.data_set])
        row(f"{case.data_set}, {case.name}", score(case, weights), score(case, held_out))


if __name__ == "__main__":
    with remembering_features():
        report(list(cases()))
