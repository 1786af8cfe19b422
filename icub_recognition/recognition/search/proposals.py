"""The masks that are worth naming."""

from collections.abc import Iterable

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import EncodedPicture, Mask, resize_to_area
from icub_recognition.recognition.search.scene_map import SceneMap
from icub_recognition.views import Box

_PEAKS = 32
_MOST_PROPOSALS = 36  # each costs as much as naming one picture
_LEAST_QUALITY = 0.3
_LEAST_AREA = 6  # cells of 4×4 pixels
_LARGEST_SHARE = 0.9  # of the picture
_PEAK_RADIUS = 10  # pixels
_SAME_MASK = 0.8  # IoU


def propose(image: np.ndarray, picture: EncodedPicture, scene: SceneMap) -> list[Mask]:
    """Returns distinct masks at the peaks of the scene's map. They may overlap or nest."""
    masks, small = [], resize_to_area(image, 640 * 480, multiple=1, longest=1024)
    for peak in scene.peaks(_PEAKS):
        at_peak = picture.masks_at(peak)
        masks += _usable(at_peak)
        # A peak is only as exact as a patch, so it may lie beside a thin object such as a pen.
        beside = _most_conspicuous_point(small, peak)
        column, row = (beside * at_peak[0].coarse.shape[::-1]).astype(int)
        if not min(at_peak, key=lambda mask: mask.area).coarse[row, column]:
            masks += _usable(picture.masks_at(beside))
    masks = _most_promising(_distinct(masks), scene)
    completed = _distinct(masks + _usable(map(picture.completed, masks)))
    return _most_promising(completed, scene)


def _most_conspicuous_point(image: np.ndarray, peak: np.ndarray) -> np.ndarray:
    """Returns the point near the peak whose colour differs most from the surroundings."""
    size = image.shape[1::-1]
    x, y = (peak * size).astype(int).tolist()
    near, around = (Box(x, y, 1, 1).grown(k * _PEAK_RADIUS).inside(image) for k in (1, 4))
    usual = np.median(image[around.slices].reshape(-1, 3), axis=0)
    difference = cv2.blur(np.abs(image[near.slices] - usual).sum(axis=2), (4, 4))
    rows, columns = np.mgrid[near.slices]
    nearness = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * (0.8 * _PEAK_RADIUS) ** 2))
    best = (difference * nearness).argmax()
    return (np.array([columns.flat[best], rows.flat[best]]) + 0.5) / size


def _usable(masks: Iterable[Mask]) -> list[Mask]:
    return [
        mask
        for mask in masks
        if mask.quality >= _LEAST_QUALITY
        and _LEAST_AREA <= mask.area <= _LARGEST_SHARE * mask.coarse.size
    ]


def _distinct(masks: Iterable[Mask]) -> list[Mask]:
    kept: list[Mask] = []
    for mask in sorted(masks, key=lambda one: -one.quality):
        if all(mask.iou(other) <= _SAME_MASK for other in kept):
            kept.append(mask)
    return kept


def _most_promising(masks: list[Mask], scene: SceneMap) -> list[Mask]:
    if len(masks) <= _MOST_PROPOSALS:
        return masks
    similarities = scene.similarities([mask.coarse for mask in masks]).max(axis=1)
    order = np.argsort(-similarities * [mask.quality for mask in masks], kind="stable")
    return [masks[index] for index in order[:_MOST_PROPOSALS]]
