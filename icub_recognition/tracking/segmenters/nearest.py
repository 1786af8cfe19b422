"""The nearest thing that a gap in depth separates from the background."""

from typing import NamedTuple

import cv2
import numpy as np

from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.tracking.masks import disc, edge_share, largest_part, part_under
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.segmenters.outline import SIDE_DEPTH, follow_depth, snap_to_colours
from icub_recognition.views import Box

_DEFAULT_RANGE = 1.5  # metres
_MIN_AREA = 40  # coarse pixels
_MAX_SIZE, _MAX_AREA = 0.6, 0.13  # metres, and square metres; a body is larger
_THICKNESSES = (0.16, 0.3, 0.45, 0.65)  # of an object, as shares of its distance
_MAX_THICKNESS = 0.45  # metres
_STEP = 1.12  # what is this much farther is another surface
_MIN_FREE_RIM = 0.6
_MAX_ON_BORDER = 0.25  # of the box's outline
_ATTEMPTS = 5
_GAP = np.ones((11, 11), np.uint8)


class _Slab(NamedTuple):
    """One connected part of what lies between two distances."""

    mask: np.ndarray
    front: float
    back: float
    free_rim: float  # the share of its outline that has something clearly farther beside it

    @property
    def area(self) -> int:
        return cv2.countNonZero(self.mask)


def find_nearest(observation: Observation) -> list[Segment]:
    """Tries the nearest surfaces in turn, and returns one object or none."""
    if not (depth := observation.depth):
        return []
    image, allowed = observation.image, observation.usable_depth(_DEFAULT_RANGE)
    z, focal = depth.coarse, depth.calibration.k[0] / 2
    unexplained = cv2.morphologyEx(allowed, cv2.MORPH_OPEN, disc(1))
    for _ in range(_ATTEMPTS):
        distances = z[unexplained > 0]
        if len(distances) < _MIN_AREA:
            break
        front = float(np.partition(distances, _MIN_AREA - 1)[_MIN_AREA - 1])
        seed = largest_part(cv2.inRange(z, 0, front) & unexplained)
        slabs = [
            _slab(z, allowed, seed, front, front + min(share * front, _MAX_THICKNESS))
            for share in _THICKNESSES
        ]
        small = [slab for slab in slabs if slab.area * (front / focal) ** 2 <= _MAX_AREA]
        slab = _best(small or slabs)
        if small and slab.free_rim >= _MIN_FREE_RIM:
            body = _without_arm(slab, z)
            if _could_be_held(body, front / focal):
                return [_cut_out(slab._replace(mask=body), depth, image)]
        unexplained &= ~(slab.mask | seed)
    return []


def _slab(z: np.ndarray, allowed: np.ndarray, seed: np.ndarray, front: float, back: float) -> _Slab:
    within = cv2.inRange(z, 0.8 * front, back) & allowed
    # Glare and plain faces leave gaps in the depth, which must not split the object.
    within |= cv2.morphologyEx(within, cv2.MORPH_CLOSE, _GAP) & cv2.compare(z, 0, cv2.CMP_EQ)
    mask = largest_part(part_under(cv2.morphologyEx(within, cv2.MORPH_CLOSE, disc(1)), seed))
    rim = z[(cv2.dilate(mask, disc(4)) & ~cv2.dilate(mask, disc(2))) > 0]
    # Unknown depth beside an object is mostly its own shadow, or a room out of range.
    free = np.count_nonzero((rim > _STEP * back) | (rim == 0))
    return _Slab(mask, front, back, free / max(rim.size, 1))


def _best(slabs: list[_Slab]) -> _Slab:
    """Prefers a thicker slab only if it is much larger, as for a slanted object and not a wrist."""
    freest = max(slab.free_rim for slab in slabs)
    clear = [slab for slab in slabs if slab.free_rim >= freest - 0.08]
    return max(clear, key=lambda slab: slab.area / slab.back**2)


def _without_arm(slab: _Slab, z: np.ndarray) -> np.ndarray:
    """Removes the parts that continue to the body or out of the picture. A mug's handle stays."""
    beyond = cv2.inRange(z, slab.back, _STEP * slab.back) & ~slab.mask
    beyond = cv2.morphologyEx(beyond, cv2.MORPH_OPEN, disc(1))
    beyond[[0, -1]] = beyond[:, [0, -1]] = 255

    # A forearm is a tube: its contact with the object is about as wide as its far end.
    behind = slab.mask & cv2.compare(z, (1 + _THICKNESSES[0]) * slab.front, cv2.CMP_GT)
    broad = cv2.morphologyEx(behind, cv2.MORPH_OPEN, disc(1))  # removes the object's own far edge
    parts, (joins, continues) = _contacts(broad, slab.mask & ~behind, beyond)
    forearm = ((continues >= 3) & (joins < 3 * continues))[parts]

    thickness = cv2.distanceTransform(slab.mask, cv2.DIST_L2, 3)
    radius = 0.5 * float(thickness.max())
    inner = largest_part(cv2.compare(thickness, radius, cv2.CMP_GE))
    core = cv2.inRange(cv2.distanceTransform(~inner, cv2.DIST_L2, 3), 0, radius + 1)
    limbs, (continues,) = _contacts(slab.mask & ~core, beyond)
    return slab.mask * ~(forearm | (continues >= 3)[limbs])


def _contacts(mask: np.ndarray, *others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the mask's connected parts, and how many pixels of each touch each other mask."""
    count, parts = cv2.connectedComponents(mask)
    beside = (parts[(cv2.dilate(other, disc(2)) & mask) > 0] for other in others)
    return parts, np.array([np.bincount(numbers, minlength=count) for numbers in beside])


def _could_be_held(mask: np.ndarray, metres_per_pixel: float) -> bool:
    box = Box(*cv2.boundingRect(mask))
    return bool(
        cv2.countNonZero(mask) >= _MIN_AREA
        and max(box.width, box.height) * metres_per_pixel <= _MAX_SIZE
        and edge_share(mask) <= _MAX_ON_BORDER
    )


def _cut_out(slab: _Slab, depth: DepthMap, image: np.ndarray) -> Segment:
    rough = cv2.resize(slab.mask, depth.calibration.size, interpolation=cv2.INTER_NEAREST)
    window, near = Box(*cv2.boundingRect(rough)).grown(12).inside(rough), 0.85 * slab.front
    z = depth.fine(window, near)
    mask = np.zeros_like(rough)
    around = rough[window.slices], z[window.slices], near, slab.back
    mask[window.slices] = (
        follow_depth(*around)
        if depth.from_depth_camera
        else snap_to_colours(image[window.slices], *around)
    )
    mask = largest_part(mask if mask.any() else rough)
    z = z * ((z > near) & (z < slab.back + SIDE_DEPTH * depth.from_depth_camera))
    return Segment.of(mask, z, depth)
