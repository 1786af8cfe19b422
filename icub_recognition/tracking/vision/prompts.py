"""Prompts SAM all over a region, and keeps the distinct masks."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.tracking.masks import disc
from icub_recognition.tracking.vision.networks import ScenePicture

_LEAST_QUALITY, _GOOD_QUALITY = 0.3, 0.6
_LEAST_AREA = 6  # cells of 4×4 pixels
_LARGEST_SHARE, _SMALL_SHARE = 0.6, 0.02  # of the picture
_AROUND = 0.03 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])  # of the picture
_SAME_MASK = 0.8  # IoU
_LEAST_PRIORITY = 1.6  # a line of one cell needs some contrast to reach it


@dataclass(eq=False)
class Proposal:
    mask: Mask
    votes: int = 1  # how many prompts gave it


def contrast(picture: ScenePicture) -> np.ndarray:
    """Returns how much the colour of each cell differs from its surroundings, in Lab units."""
    size = picture.shape[::-1]
    lab = cv2.cvtColor(cv2.resize(picture.image, None, fx=0.5, fy=0.5), cv2.COLOR_RGB2LAB)
    difference = cv2.absdiff(lab, cv2.medianBlur(lab, 21)) * np.array([0.6, 1, 1], np.float32)
    return cv2.resize(np.linalg.norm(difference, axis=2), size, interpolation=cv2.INTER_AREA)


def masks_over(picture: ScenePicture, region: np.ndarray, most_prompts: int) -> list[Mask]:
    """Prompts the thickest parts of the boolean region first, and thin ones by their contrast."""
    unexplained, masks = region.astype(np.uint8), []
    conspicuous = np.minimum(contrast(picture), 20) / 10
    for _ in range(most_prompts):
        thickness = cv2.distanceTransform(np.pad(unexplained, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        priority = np.minimum(thickness, 4) + 0.01 * thickness + conspicuous * (thickness < 2.5)
        _, best, _, (x, y) = cv2.minMaxLoc(priority * unexplained)
        if best < _LEAST_PRIORITY:
            break
        found = picture.sam.masks_at((np.array([x, y]) + 0.5) / picture.shape[::-1])
        masks += found
        cv2.circle(unexplained, (x, y), int(np.clip(1.5 * thickness[y, x], 3, 8)), 0, cv2.FILLED)
        # A large mask may be a whole pile, so its area stays open for more prompts.
        small = [
            m for m in found if m.quality > _GOOD_QUALITY and m.area < _SMALL_SHARE * region.size
        ]
        if small:
            smallest = min(small, key=lambda mask: mask.area)
            unexplained[cv2.dilate(smallest.coarse.view(np.uint8), disc(1)) > 0] = 0
    return masks


def masks_holding(picture: ScenePicture, point: np.ndarray) -> list[Mask]:
    """Prompts at and around an (x, y) from 0 to 1. The point itself often gives only a part."""
    x, y = (point * picture.shape[::-1]).astype(int)
    places = np.clip(point + _AROUND, 0, 1)
    nearby = [one for place in places for one in picture.sam.masks_at(place) if one.coarse[y, x]]
    return picture.sam.masks_at(point) + nearby


def distinct(masks: Iterable[Mask]) -> list[Proposal]:
    """Drops poor masks, and keeps the best of those that are alike."""
    kept: list[Proposal] = []
    for mask in sorted(masks, key=lambda one: -one.quality):
        if (
            mask.quality < _LEAST_QUALITY
            or not _LEAST_AREA <= mask.area <= _LARGEST_SHARE * mask.coarse.size
        ):
            continue
        of_like_area = (
            one for one in kept if _SAME_MASK < mask.area / one.mask.area < 1 / _SAME_MASK
        )
        if same := next((one for one in of_like_area if mask.iou(one.mask) > _SAME_MASK), None):
            same.votes += 1
        else:
            kept.append(Proposal(mask))
    return kept
