"""Another detector's boxes, in place of a scene. Depth, if there is any, gives them masks."""

from dataclasses import replace

import cv2
import numpy as np

from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.placing import with_points
from icub_recognition.tracking.segment import Segment
from icub_recognition.views import Box

_LEAST_SHARE = 0.2  # of a box that its object must fill, or else its depth is not trusted
_ABOVE_SURFACE = 0.006  # metres


class DetectedSegmenter:
    def segment(self, observation: Observation) -> list[Segment]:
        image, frame = observation.image, observation.frame
        scales = np.divide(image.shape[1::-1], frame.image.shape[1::-1])
        boxes = [box.inside(frame.image) for box in frame.boxes or ()]
        segments = []
        for box in (box.scaled(*scales).inside(image) for box in boxes if box.area):
            if (mask := _mask_in(box, observation)) is None:
                segments.append(Segment(box))
            else:
                placed = with_points(observation, [Segment(box, mask)])
                segments += [replace(one, mask=_closed(mask, box)) for one in placed]
        return segments


def _mask_in(box: Box, observation: Observation) -> np.ndarray | None:
    """Marks what is about as far as the box's middle, and is not the supporting surface."""
    if not (depth := observation.depth):
        return None
    z = depth.fine(box, observation.settings.min_range)[box.slices]
    is_object = z > 0
    if support := observation.support:
        is_raised = support.heights(depth.rays[box.slices] * z[..., None]) > _ABOVE_SURFACE
        is_object &= is_raised if (is_object & is_raised).mean() > _LEAST_SHARE else True
    middle = Box(box.width // 4, box.height // 4, box.width // 2 + 1, box.height // 2 + 1).slices
    if not is_object[middle].any():
        return None
    distance = np.median(z[middle][is_object[middle]])
    is_object &= np.abs(z - distance) < max(box[2:]) * distance / depth.calibration.k[0]
    if is_object.mean() < _LEAST_SHARE:
        return None
    mask = np.zeros(observation.image.shape[:2], np.uint8)
    mask[box.slices] = 255 * is_object
    return mask


def _closed(mask: np.ndarray, box: Box) -> np.ndarray:
    """Fills the holes that glare leaves in the depth."""
    side = max(box[2:]) // 8 | 1
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
