"""The `table` scene: everything that stands on the supporting plane, split into objects."""

import math

import cv2
import numpy as np

from icub_recognition.tracking.blobs import Blob, disc
from icub_recognition.tracking.depth import DepthMap
from icub_recognition.tracking.planes import Support, find_support
from icub_recognition.tracking.splitting import split_objects
from icub_recognition.views import Box, resize

MAX_OBJECTS = 20
_MIN_AREA = 100  # fine pixels
_GROUND = 0.06  # a bottom this low is on the table; a share of the distance


def find_on_table(image: np.ndarray, depth: DepthMap, allowed: np.ndarray) -> list[Blob] | None:
    """Central objects first, or None if there is no table. `allowed` marks usable coarse pixels."""
    coarse = depth.rays[::2, ::2] * (depth.coarse * (allowed > 0))[..., None]
    support = find_support(coarse, thickness=0.008 if depth.is_exact else 0.02)
    if support is None:
        return None
    above = cv2.morphologyEx(support.above(coarse), cv2.MORPH_OPEN, disc(1))
    if not above.any():
        return []
    region = cv2.dilate(above, disc(2)) & allowed
    region = cv2.resize(region, depth.calibration.size, interpolation=cv2.INTER_NEAREST)
    window = Box(*cv2.boundingRect(region)).grown(4).inside(region)
    z = depth.sharpened(window, 0.9 * float(depth.coarse[above > 0].min()))
    points = depth.rays[window.slices] * z[window.slices][..., None]
    standing = support.above(points) & region[window.slices]
    standing = cv2.morphologyEx(standing, cv2.MORPH_OPEN, disc(1))
    colours = resize(image, depth.calibration.size)[window.slices]

    blobs = []
    for part in split_objects(standing, points, colours, support):
        if cv2.countNonZero(part) >= _MIN_AREA * (1 if depth.is_exact else 2):  # stereo frays
            mask = np.zeros(z.shape, np.uint8)
            mask[window.slices] = part
            blobs.append(Blob.of(mask, z, depth.rays))
    blobs = _resting([b for b in blobs if max(b.size) <= support.largest_object], support)
    middle = Box.around(z).centre
    return sorted(blobs, key=lambda blob: math.dist(blob.box.centre, middle))[:MAX_OBJECTS]


def _resting(blobs: list[Blob], support: Support) -> list[Blob]:
    """What stands on the table, or on or behind something that does. An arm above it does not."""
    bottoms = {blob: float(support.heights(blob.points).min()) for blob in blobs}
    resting: list[Blob] = []
    for blob in sorted(blobs, key=bottoms.__getitem__):
        x, y, width, height = blob.box
        foot = Box(x + width // 4, y + height // 2, width // 2 + 1, height // 2 + 4)
        if bottoms[blob] < _GROUND * support.distance or any(
            foot.intersection(lower.box).area for lower in resting
        ):
            resting.append(blob)
    return resting
