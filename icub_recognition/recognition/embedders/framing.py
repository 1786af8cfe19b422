"""From a view to what a network is shown: a square picture, and where in it the object is."""

import math
import zlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.networks.specs import Run, Spec
from icub_recognition.views import PackedView, View, resize

SIDE = 224
GRID = 56
_MOST_DEGREES = (30, 30, 30, 30, 180, 180)  # by which each augmentation is turned
AUGMENTATIONS = len(_MOST_DEGREES)
_GREY = (124, 116, 104)  # ImageNet's mean colour, to which the networks respond least


class Framed(NamedTuple):
    image: np.ndarray  # (SIDE, SIDE, 3) RGB uint8, with the background faded to grey
    soft_mask: np.ndarray  # (GRID, GRID) float32 from 0 to 1: how much each place counts


def frame_view(view: View, distortion: np.ndarray | None = None) -> Framed:
    """`distortion` is a 2 × 3 affine map of the square, in units of its side, about its centre."""
    side = min(1.25 * max(view.box.width, view.box.height), max(view.image.shape[:2]))
    to_view = side * (np.eye(2, 3) if distortion is None else distortion)
    to_view[:, 2] += np.array(view.box.centre) - 0.5

    def sample(source: np.ndarray, size: int, **border: object) -> np.ndarray:
        centred = np.array([[1, 0, 0.5 - size / 2], [0, 1, 0.5 - size / 2], [0, 0, size]]) / size
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, to_view @ centred, (size, size), flags=flags, **border)

    image = sample(view.image, SIDE, borderMode=cv2.BORDER_REFLECT)
    if view.mask is None:
        return Framed(image, _falloff())
    mask = sample(view.mask, GRID).astype(np.float32) / 255
    # Weighted pooling is not enough: each feature sees a wide area, so the background is faded too.
    keep = cv2.resize(cv2.blur(cv2.dilate(mask, np.ones((3, 3))), (3, 3)), (SIDE, SIDE))
    return Framed(cv2.blendLinear(image, _blank(), keep, 1 - keep), (mask + 1e-3) * _falloff())


def augment(packed: PackedView) -> list[Framed]:
    """Returns the view's augmentations. They are random, but always the same for one view."""
    view, random = packed.unpack(), np.random.default_rng(zlib.crc32(packed.jpeg))
    return [_distort(view, degrees, random) for degrees in _MOST_DEGREES]


def run_on_views(run: Run, spec: Spec, views: Sequence[Framed]) -> np.ndarray:
    """Returns a row for each view, from a network that takes a picture and its soft mask."""
    size, grid = (one.shape[1:3] for one in spec.inputs)
    rows = []
    for view in views:  # in a batch, one view would change the int8 scales of the others
        soft_mask = cv2.resize(view.soft_mask, grid, interpolation=cv2.INTER_AREA)
        rows += run(resize(view.image, (size[1], size[0]))[None], soft_mask[None])
    return np.vstack(rows)


def _distort(view: View, degrees: float, random: np.random.Generator) -> Framed:
    """Turns, scales, shears, shifts and relights the view, and sometimes blurs it."""
    angle = math.radians(random.uniform(-degrees, degrees))
    zoom, stretch, light = np.exp(random.uniform([-0.29, -0.2, -0.3], [0.4, 0.2, 0.3]))
    rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    squeeze = np.array([[stretch, random.uniform(-0.15, 0.15)], [0, 1 / stretch]])
    image, soft_mask = frame_view(
        view, np.c_[rotation @ squeeze / zoom, random.uniform(-0.1, 0.1, 2)]
    )
    image = cv2.transform(image, np.diag(light * np.exp(random.uniform(-0.05, 0.05, 3))))
    return Framed(cv2.blur(image, (3, 3)) if random.random() < 0.3 else image, soft_mask)


@cache
def _falloff() -> np.ndarray:
    """Returns Gaussian weights, because hands and background are mostly near the edge."""
    line = cv2.getGaussianKernel(GRID, 0.28 * GRID, cv2.CV_32F)
    return line @ line.T / line.max() ** 2


@cache
def _blank() -> np.ndarray:
    return np.full((SIDE, SIDE, 3), _GREY, np.uint8)
