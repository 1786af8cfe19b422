"""The thing that is being shown, in one picture without depth."""

from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.tracking.masks import disc
from icub_recognition.tracking.vision.networks import ScenePicture
from icub_recognition.tracking.vision.prompts import distinct, masks_holding, masks_over
from icub_recognition.tracking.vision.salience import Salience

PIXELS = 544 * 416
_MOST_PROMPTS = 24
_LEAST_SIGN = 12  # cells of hand or of motion
_GRIP = 0.12  # the share of an object's rim that a hand covers, at least, when it holds it
SMALL = 0.02  # of the picture; a smaller mask may be a lid, fingers or a gap between them
_LEAST_SCORE = 0.18


class Signs(NamedTuple):
    """Boolean masks of the picture's `shape`."""

    moving: np.ndarray  # by itself, and not with the camera
    is_camera_still: bool  # if not, parallax makes near things seem to move
    ignored: np.ndarray
    followed: np.ndarray  # the object that has been shown until now; may be empty


def find_shown(picture: ScenePicture, signs: Signs) -> Mask | None:
    """Returns the object in a hand, or the one that moves before a still camera."""
    hand, person = (probability > 0.5 for probability in picture.people)
    has_hand = np.count_nonzero(hand) >= _LEAST_SIGN
    moving = signs.moving & ~person & (signs.is_camera_still or person.any())
    if not has_hand and np.count_nonzero(moving) < _LEAST_SIGN:
        return None
    near_hand = cv2.dilate(hand.view(np.uint8), disc(10)) > 0
    region = (near_hand | moving) & ~person & ~signs.ignored
    masks = masks_over(picture, region, _MOST_PROMPTS)
    if signs.followed.any():
        masks += picture.sam.masks_around(signs.followed)
    score = cache(partial(_score, picture=picture, signs=signs._replace(moving=moving)))
    ranked = sorted((one.mask for one in distinct(masks)), key=score, reverse=True)
    # A hand may hide the middle of an object, and a box around both ends joins them.
    others = [mask for mask in ranked[1:] if not mask.overlap(ranked[0])][:2]
    joined = [
        m for other in others for m in picture.sam.masks_around(ranked[0].coarse | other.coarse)
    ]
    for first in ranked[:1]:  # it may be only a label or a lid
        joined += masks_holding(
            picture, np.argwhere(first.coarse).mean(axis=0)[::-1] / picture.shape[::-1]
        )
    best = max(ranked[:1] + [one.mask for one in distinct(joined)], key=score, default=None)
    return best if best and score(best) > _LEAST_SCORE else None


def _score(mask: Mask, picture: ScenePicture, signs: Signs) -> float:
    inside, small = mask.coarse, mask.coarse.view(np.uint8)
    rim = (cv2.dilate(small, disc(4)) - small).view(bool)
    grip = min(float(picture.people.hand[rim].mean()) / _GRIP, 1)
    moving = float(signs.moving[inside].mean())
    is_shown = max(grip * (0.5 + 0.5 * moving), 0.9 * moving**2)
    is_allowed = (1 - np.maximum(picture.people.person, signs.ignored)[inside].mean()) ** 2
    is_followed = mask.iou(Mask.of(signs.followed, 1))
    is_large_enough = min(mask.area / inside.size / SMALL, 1)
    salience = Salience(mask, picture)
    return float(
        is_shown
        * is_allowed
        * is_large_enough
        * salience.prominence()
        * salience.unlike_backdrop()
        * (1 + 0.5 * is_followed)
    )
