"""Fits the weights that choose the objects on a table, and tests them on the other data set.

python -m benchmarks.fit_table
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import scenes
from benchmarks.common import row
from benchmarks.scenes import Scene
from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.recognition.logistic import logistic_regression
from icub_recognition.tracking.depth.depth_map import from_depth_image
from icub_recognition.tracking.relief import Relief, find_relief
from icub_recognition.tracking.vision.networks import ScenePicture, load_networks
from icub_recognition.tracking.vision.objectness import Cues, gather_cues
from icub_recognition.tracking.vision.prompts import Proposal
from icub_recognition.tracking.vision.tabletop import choose, find_table, propose

_SETS = ("hots", "piles")
_PICTURE = np.empty((480, 640))  # both have this size


class Case(NamedTuple):
    scene: Scene
    picture: ScenePicture
    relief: Relief | None
    proposals: list[Proposal]
    cues: np.ndarray
    ious: np.ndarray  # of each mask with the nearest true one


def cases_of(scene: Scene) -> list[Case]:
    frame, reliefs, cases = scene.frame(), [None], []
    picture = ScenePicture(load_networks(None, "auto"), frame.image)
    if frame.depth is not None:
        depth = from_depth_image(frame, frame.depth)
        reliefs.append(find_relief(frame.image, depth, cv2.inRange(depth.coarse, 0.15, 6)))
    truths = [Mask.of(picture.fitted(np.uint8(255) * m), 1) for m in scenes.true_masks(scene)]
    for relief in reliefs:
        table = find_table(picture, relief)
        proposals = propose(picture, table, relief, np.ones(picture.shape, bool))
        ious = np.array([max(map(one.mask.iou, truths)) for one in proposals])
        cues = gather_cues(proposals, picture, table, relief)
        cases.append(Case(scene, picture, relief, proposals, cues, ious))
    del picture.sam  # it is large
    return cases


def fit(cases: Sequence[Case]) -> Cues:
    """The target rises from 0 to 1 as the mask's IoU goes from 0.55 to 0.75."""
    targets = np.clip((np.hstack([case.ious for case in cases]) - 0.55) / 0.2, 0, 1)
    weights = logistic_regression(np.vstack([case.cues for case in cases]), targets, 3)
    return Cues(*weights.round(2).tolist())


def score(cases: Sequence[Case], weights: Cues) -> str:
    chosen = [
        choose(case.proposals, case.cues, case.picture, case.relief, weights) for case in cases
    ]
    boxes = [[one.box_in(_PICTURE) for one in each] for each in chosen]
    return "{:.1%}, {:.1%}".format(*scenes.ignoring_names([case.scene for case in cases], boxes))


def gather() -> dict[str, list[Case]]:
    with ThreadPoolExecutor(2) as pool:
        return {
            name: [case for each in pool.map(cases_of, scenes.all_scenes(name)) for case in each]
            for name in _SETS
        }


def report(everything: dict[str, list[Case]]) -> None:
    for has_depth in (True, False):
        sets = {
            name: [c for c in everything[name] if bool(c.relief) == has_depth] for name in _SETS
        }
        weights = fit([case for cases in sets.values() for case in cases])
        print(f"{'WITH' if has_depth else 'WITHOUT'}_DEPTH = {weights!r}")
        row("recall, precision", "fitted on both", "on the other alone")
        for name, other in (_SETS, _SETS[::-1]):
            row(name, score(sets[name], weights), score(sets[name], fit(sets[other])))


if __name__ == "__main__":
    report(gather())
