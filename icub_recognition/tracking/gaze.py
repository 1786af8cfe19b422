"""Where the robot's head should look to follow an object."""

from dataclasses import dataclass

import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.tracking.depth.depth_map import calibration_of
from icub_recognition.tracking.segment import Segment
from icub_recognition.views import TrackedObject


@dataclass(frozen=True, eq=False)
class Gaze:
    point: np.ndarray  # the object's position or, without one, the point 1 m along its viewing ray
    left_pixel: np.ndarray
    right_pixel: np.ndarray | None


def gaze_at(target: TrackedObject, segment: Segment, frame: Frame) -> Gaze:
    depth = segment.depth if len(segment.points) else None
    pixel = np.array(target.box.centre) - 0.5
    ray = calibration_of(frame).rays(pixel)
    point = ray / np.linalg.norm(ray) if target.position is None else target.position
    if frame.right is None or not (depth and depth.in_right_eye):
        return Gaze(point, pixel, None)
    found = depth.in_right_eye(np.array(segment.box.centre) - 0.5, float(segment.centroid[2]))
    scale = np.array(frame.right.shape[1::-1]) / depth.calibration.size
    return Gaze(point, pixel, (found + 0.5) * scale - 0.5)
