"""What depth alone says about a table: its plane, and the things that stand out from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from icub_recognition.tracking.depth.depth_map import DepthMap
from icub_recognition.tracking.depth.planes import (
    Support,
    coarse_points,
    find_support,
    thickness_of,
)
from icub_recognition.tracking.depth.splitting import find_seams, split_objects
from icub_recognition.tracking.masks import disc
from icub_recognition.tracking.segment import Segment
from icub_recognition.views import Box, resize

_MIN_AREA = 100  # fine pixels
_GROUND = 0.06  # an object that reaches this low stands on the table; a share of the distance


@dataclass(frozen=True, eq=False)
class Relief:
    """The masks are uint8 over the whole picture, at the coarse or the fine resolution."""

    objects: list[Segment]  # flat ones are missing, and those that touch may be joined
    surface: np.ndarray  # on the table's plane
    standing: np.ndarray  # over the table
    elsewhere: np.ndarray  # has depth, but is neither: the floor, a wall, a person
    seams: np.ndarray  # steps and creases within `standing`


def find_relief(image: np.ndarray, depth: DepthMap, allowed: np.ndarray) -> Relief | None:
    """Returns None if there is no table. `allowed` marks the usable coarse pixels."""
    coarse, thickness = coarse_points(depth, allowed), thickness_of(depth)
    support = find_support(coarse, depth)
    if support is None:
        return None
    above = cv2.morphologyEx(support.above(coarse), cv2.MORPH_OPEN, disc(1))
    off_plane = cv2.compare(
        np.abs(support.heights(coarse)), 2 * thickness * depth.coarse, cv2.CMP_GT
    )
    surface = allowed & ~off_plane & ~above
    elsewhere = cv2.compare(depth.coarse, 0, cv2.CMP_GT) & ~surface & ~above
    if not above.any():
        return Relief([], surface, above, elsewhere, above)

    region = cv2.dilate(above, disc(2)) & allowed
    region = cv2.resize(region, depth.calibration.size, interpolation=cv2.INTER_NEAREST)
    window = Box(*cv2.boundingRect(region)).grown(4).inside(region)
    z = depth.fine(window, 0.9 * float(depth.coarse[above > 0].min()))
    points = depth.rays[window.slices] * z[window.slices][..., None]
    standing = support.above(points) & region[window.slices]
    standing = cv2.morphologyEx(standing, cv2.MORPH_OPEN, disc(1))
    colours = resize(image, depth.calibration.size)[window.slices]
    seams = find_seams(standing, points, support)

    def in_picture(part: np.ndarray) -> np.ndarray:
        mask = np.zeros(z.shape, np.uint8)
        mask[window.slices] = part
        return mask

    # Stereo leaves larger scraps at the outlines than a depth camera does.
    least = _MIN_AREA * (1 if depth.from_depth_camera else 2)
    parts = split_objects(standing, seams, points, colours, support)
    segments = [Segment.of(in_picture(p), z, depth) for p in parts if cv2.countNonZero(p) >= least]
    objects = _resting(
        [one for one in segments if max(one.size) <= support.largest_object], support
    )
    return Relief(objects, surface, in_picture(standing), elsewhere, in_picture(seams & standing))


def _resting(segments: list[Segment], support: Support) -> list[Segment]:
    """Keeps what stands on the table or on another object, and drops an arm above the table."""
    bottoms = {segment: float(support.heights(segment.points).min()) for segment in segments}
    resting: list[Segment] = []
    for segment in sorted(segments, key=bottoms.__getitem__):
        x, y, width, height = segment.box
        foot = Box(x + width // 4, y + height // 2, width // 2 + 1, height // 2 + 4)
        if bottoms[segment] < _GROUND * support.distance or any(
            foot.intersection(lower.box).area for lower in resting
        ):
            resting.append(segment)
    return resting
