"""How likely each mask on a table is to be one whole object, and not a part, a pile or a shadow."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.networks.patches import coverage
from icub_recognition.tracking.masks import disc
from icub_recognition.tracking.relief import Relief
from icub_recognition.tracking.vision.networks import ScenePicture
from icub_recognition.tracking.vision.prompts import Proposal


class Table(NamedTuple):
    """Boolean masks."""

    bare: np.ndarray
    outline: np.ndarray  # filled, with what lies on it


class Cues(NamedTuple):
    """The weights of the evidence. `gather_cues` returns that evidence in the same order."""

    quality: float  # -log(1 - SAM's own estimate)
    votes: float  # log of the number of prompts that gave the mask
    tiny: float  # log of its share of the picture, below _TINY only
    on_table: float  # its share within the table's outline, up to 0.3, where depth has found it
    table_around: float  # the share of bare table beside it
    cut_off: float  # the root of its outline's share on the picture's edge
    like_table: float  # similarity of its patches to the table's
    like_neighbours: float  # and to the most similar patches beside it
    parent: float  # the quality of the best mask that holds it
    child: float  # and of the best large mask within it
    seams_within: float  # depth's steps and creases inside it
    smooth_outline: float  # its outline's share that crosses an unbroken surface
    bias: float


# Logistic regressions. `python -m benchmarks.fit_table` fits them.
WITH_DEPTH = Cues(
    quality=0.84,
    votes=0.42,
    tiny=4.31,
    on_table=15.41,
    table_around=1.23,
    cut_off=-2.95,
    like_table=-4.32,
    like_neighbours=-3.59,
    parent=0.11,
    child=1.35,
    seams_within=-0.37,
    smooth_outline=-2.13,
    bias=-4.28,
)
WITHOUT_DEPTH = Cues(
    quality=1.01,
    votes=0.47,
    tiny=4.62,
    on_table=0.0,
    table_around=1.93,
    cut_off=-4.73,
    like_table=-3.45,
    like_neighbours=-2.95,
    parent=-0.25,
    child=1.17,
    seams_within=0.0,
    smooth_outline=0.0,
    bias=-1.2,
)
LEAST_PROBABILITY = 0.3
_TINY = -6.5
_OVERLAP = 0.4  # two masks exclude each other if they share this much of the smaller one


def gather_cues(
    proposals: Sequence[Proposal], picture: ScenePicture, table: Table, relief: Relief | None
) -> np.ndarray:
    """Returns (proposals, cues)."""
    masks = [one.mask.coarse.view(np.uint8) for one in proposals]
    whole = _rows(masks)
    rims = _rows([cv2.dilate(mask, disc(3)) - cv2.dilate(mask, disc(1)) for mask in masks])
    outlines = _rows([cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, disc(1)) for mask in masks])
    areas, qualities = whole.sum(axis=1), np.array([one.mask.quality for one in proposals])
    sizes = np.log(areas / whole.shape[1])
    holds = (whole @ whole.T > 0.8 * areas) & (areas[:, None] > 1.15 * areas)  # row holds column
    soundness = qualities * [one.mask.stability for one in proposals]
    edge = np.pad(np.zeros(np.subtract(picture.shape, 2)), 1, constant_values=1)

    seams = smooth = np.zeros(picture.shape, np.float32)
    if relief:
        seams = cv2.resize(relief.seams, picture.shape[::-1], interpolation=cv2.INTER_AREA) / 255
        smooth = picture.fitted(cv2.erode(relief.standing & ~relief.seams, disc(3)))
    cores = _rows([cv2.erode(mask, disc(2)) for mask in masks])
    return np.c_[
        -np.log(1.01 - qualities),
        np.log([one.votes for one in proposals]),
        np.minimum(sizes - _TINY, 0),
        np.minimum(_share(whole, table.outline), 0.3) * bool(relief),
        _share(rims, table.bare),
        np.sqrt(_share(outlines, edge)),
        _similarities(masks, picture.patches, table),
        (holds * soundness[:, None]).max(axis=0),
        (holds * (areas > 0.2 * areas[:, None]) * soundness).max(axis=1),
        np.sqrt(cores @ seams.ravel() / np.sqrt(areas)),
        _share(outlines, smooth),
        np.ones(len(masks)),
    ]


def select(
    proposals: Sequence[Proposal], cues: np.ndarray, weights: Cues, least_lead: float
) -> list[Proposal]:
    """Returns likely masks that do not overlap.

    Two objects replace a likelier mask of both if they outweigh it by more than `least_lead`.
    """
    gains = 1 / (1 + np.exp(-cues @ weights)) - LEAST_PROBABILITY
    rows = _rows([one.mask.coarse for one in proposals])
    areas = rows.sum(axis=1)
    excludes = rows @ rows.T >= _OVERLAP * np.minimum.outer(areas, areas)
    order = [index for index in np.argsort(-gains) if gains[index] > 0]

    def filled(kept: list[int], without: int = -1) -> list[int]:
        kept = [index for index in kept if index != without]
        for index in order:
            if index != without and not excludes[index, kept].any():
                kept.append(index)
        return kept

    best = filled([])
    for index in best.copy():
        other = filled(best, without=index)
        if gains[other].sum() > gains[best].sum() + least_lead:
            best = other
    return [proposals[index] for index in best]


def _rows(masks: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(masks, np.float32).reshape(len(masks), -1)


def _share(rows: np.ndarray, region: np.ndarray) -> np.ndarray:
    return rows @ region.ravel().astype(np.float32) / (rows.sum(axis=1) + 1e-3)


def _similarities(masks: list[np.ndarray], grid: np.ndarray, table: Table) -> np.ndarray:
    """Returns (masks, 2): the similarity to the table, and to the mask's neighbours."""
    patches, covered = grid.reshape(-1, grid.shape[2]), coverage([*masks, table.bare], grid)
    pooled = covered**2 @ patches
    pooled /= np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-9
    near = coverage([cv2.dilate(mask, disc(8)) for mask in masks], grid)
    beside = pooled[:-1] @ patches.T * ((near > 0.3) & (covered[:-1] < 0.05))
    return np.c_[pooled[:-1] @ pooled[-1], np.sort(beside)[:, -3:].mean(axis=1)]
