"""The object that a click, a box or a photo means."""

import numpy as np

from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.tracking.vision.networks import Networks, ScenePicture
from icub_recognition.tracking.vision.prompts import distinct, masks_holding, masks_over
from icub_recognition.tracking.vision.salience import Salience
from icub_recognition.views import Box

_PHOTO_PIXELS, _PHOTO_PROMPTS = 448 * 448, 20
_LARGE_SUBJECT, _CLEAR_SUBJECT = 0.2, 0.3  # a share of the picture, and a score


def chosen_mask(networks: Networks, image: np.ndarray, box: Box) -> np.ndarray | None:
    """Returns a uint8 mask of any size over the image. A box without an area is a click."""
    picture, size = ScenePicture(networks, image), np.array(image.shape[1::-1])
    if box.area:
        box = box.inside(image)
        masks = picture.sam.masks_in(box[:2] / size, np.add(box[:2], box[2:]) / size)
        best: Mask | None = max(masks, key=lambda one: one.quality + one.box_in(image).iou(box))
    else:
        masks = [one.mask for one in distinct(masks_holding(picture, np.add(box[:2], 0.5) / size))]
        best = max(masks, key=lambda one: _suitability(one, picture), default=None)
    return best.fine if best and best.area else None


def _suitability(mask: Mask, picture: ScenePicture) -> float:
    """Of nested masks, prefers the object to its label, and to the object with its hand or desk."""
    is_thing = 1 - 0.8 * picture.people.person[mask.coarse].mean()
    return float(Salience(mask, picture).wholeness() * is_thing**2 * mask.area**0.3)


def subject_mask(networks: Networks, image: np.ndarray) -> np.ndarray | None:
    """Returns the uint8 mask of a photo's subject, at any size, or None if it has no clear one."""
    picture = ScenePicture(networks, image, _PHOTO_PIXELS)
    middle, (height, width) = np.zeros(picture.shape, bool), picture.shape
    middle[height // 5 : -height // 5, width // 5 : -width // 5] = True
    masks = masks_over(picture, middle & (picture.people.person < 0.5), _PHOTO_PROMPTS)
    masks += picture.sam.masks_around(middle) + picture.sam.masks_in(
        np.full(2, 0.05), np.full(2, 0.95)
    )

    def score(mask: Mask) -> float:
        size = min(mask.area / mask.coarse.size / _LARGE_SUBJECT, 1) ** 0.25
        is_thing = (1 - picture.people.hand[mask.coarse].mean()) ** 2
        return Salience(mask, picture).prominence() * size * is_thing

    best = max((one.mask for one in distinct(masks)), key=score, default=None)
    return best.fine if best and score(best) > _CLEAR_SUBJECT else None
