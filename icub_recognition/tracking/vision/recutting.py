"""Cuts a followed object out again, from a close-up of where it is expected."""

from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.networks.patches import coverage
from icub_recognition.tracking.following import Finding
from icub_recognition.tracking.masks import part_under
from icub_recognition.tracking.vision.networks import Networks, ScenePicture
from icub_recognition.views import Box, resize, shrink

_PIXELS = 256 * 256
_CONTEXT = 1.9  # the close-up's side, in the object's
_LEAST_SIDE = 0.25  # of the picture's longer side
_LOOKS = 5
_SHARPNESS = 20
_LEAST_FIT = 0.35
_LEAST_SIMILARITY = 0.6


class Appearance(NamedTuple):
    """DINOv2's patches of an object and its surroundings, each as (patches, 384)."""

    looks: tuple[np.ndarray, ...]  # the first, which holds drift back, and the last few
    surroundings: np.ndarray
    avoids_people: bool  # False for a doll or a glove

    def continues(self, earlier: "Appearance") -> bool:
        return self.looks[0] is earlier.looks[0]


class _CloseUp:
    def __init__(self, networks: Networks, image: np.ndarray, mask: np.ndarray) -> None:
        """`mask` is uint8, of any size over the image."""
        image = shrink(image, 640)
        self._size = image.shape[1], image.shape[0]
        mask = resize(mask, self._size)
        box = Box(*cv2.boundingRect(mask))
        side = round(max(_CONTEXT * max(box[2:]), _LEAST_SIDE * max(self._size)))
        self._window = box.square(side).inside(image)
        self.picture = ScenePicture(networks, image[self._window.slices], _PIXELS)
        self.expected = self.picture.fitted(mask[self._window.slices])

    def in_image(self, mask: Mask) -> np.ndarray:
        whole = np.zeros(self._size[::-1], np.uint8)
        whole[self._window.slices] = resize(mask.fine, self._window[2:])
        return whole

    def split(self, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the patches under a boolean mask, and those beside it."""
        grid = self.picture.patches
        patches, (covered,) = grid.reshape(-1, grid.shape[2]), coverage([mask], grid)
        return patches[covered >= 0.7 * covered.max()], patches[covered <= covered.min()]


def describe(
    networks: Networks, image: np.ndarray, mask: np.ndarray, earlier: Appearance | None = None
) -> Finding:
    """Returns a mask as a finding that can be pursued. `earlier` is the same object, if any."""
    close_up = _CloseUp(networks, image, mask)
    own, surroundings = close_up.split(close_up.expected)
    person = np.average(close_up.picture.people.person, weights=close_up.expected + 1e-9)
    looks = (*earlier.looks[:1], own) if earlier else (own,)
    return Finding(mask, Appearance(looks, surroundings, bool(person < 0.5)))


def recut(
    networks: Networks, image: np.ndarray, expected: np.ndarray, appearance: Appearance
) -> list[Finding]:
    """Returns the object, or nothing if it is hidden or gone."""
    close_up = _CloseUp(networks, image, expected)
    picture = close_up.picture
    similarity, elsewhere = (
        cv2.resize((picture.patches @ patches.T).max(axis=2), picture.shape[::-1])
        for patches in (np.vstack(appearance.looks), appearance.surroundings)
    )
    likelihood = 1 / (1 + np.exp(_SHARPNESS * (elsewhere - similarity)))
    if appearance.avoids_people:
        likelihood *= 1 - picture.people.person
    likely = cv2.compare(likelihood, 0.5, cv2.CMP_GT)
    if not likely.any() or not close_up.expected.any():
        return []
    *_, peak = cv2.minMaxLoc(cv2.blur(likelihood * (1 + close_up.expected), (5, 5)))
    masks = [
        *picture.sam.masks_around(close_up.expected),
        *picture.sam.masks_around(likely),
        *picture.sam.masks_around(part_under(likely, np.uint8(255) * close_up.expected)),
        *picture.sam.masks_at((np.array(peak) + 0.5) / picture.shape[::-1]),
    ]
    before = Mask.of(close_up.expected, 1)

    def fit(mask: Mask) -> float:
        shared = likelihood[mask.coarse].sum()
        return float(shared / (mask.area + likelihood.sum() - shared))

    best = max(masks, key=lambda mask: fit(mask) + 0.4 * mask.quality + 0.2 * mask.iou(before))
    if fit(best) < _LEAST_FIT or similarity[best.coarse].mean() < _LEAST_SIMILARITY:
        return []
    own, surroundings = close_up.split(best.coarse)
    looks = (appearance.looks[0], *appearance.looks[1:][2 - _LOOKS :], own)
    return [
        Finding(
            close_up.in_image(best), appearance._replace(looks=looks, surroundings=surroundings)
        )
    ]
