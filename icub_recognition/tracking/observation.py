"""One frame, prepared for a segmenter. What is costly is computed when it is first read."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.depth.depth_map import DepthMap, from_depth_image
from icub_recognition.tracking.depth.planes import Support, coarse_points, find_support
from icub_recognition.tracking.depth.stereo import Stereo
from icub_recognition.tracking.motion import Motion, MotionEstimator
from icub_recognition.tracking.tools import Tools

DEFAULT_RANGE = 6.0  # metres


@dataclass(frozen=True, eq=False)
class Observation:
    frame: Frame
    image: np.ndarray  # (height, width, 3) RGB uint8 at the fine resolution: its longer side is 320
    settings: TrackerSettings
    ignore_mask: np.ndarray | None  # uint8 of any size, 255 on the robot's own body
    tools: Tools
    notes: list[str]  # append a sentence here to tell the user why something is missing
    _stereo: Stereo
    _motion_estimator: MotionEstimator

    @property
    def has_depth(self) -> bool:
        return self.frame.right is not None or self.frame.depth is not None

    @cached_property
    def depth(self) -> DepthMap | None:
        """None for one plain camera, and where stereo fails."""
        if not self.has_depth:
            return None
        if self.frame.depth is not None:
            depth: DepthMap | None = from_depth_image(self.frame, self.frame.depth)
        else:
            depth = self._stereo.estimate(self.frame, self.image, self.settings.min_range)
        self.notes.extend(
            depth.notes if depth else ["The eyes' pictures have too little in common for stereo."]
        )
        return depth

    @cached_property
    def support(self) -> Support | None:
        """The surface that objects stand on, if depth shows one and is in true metres."""
        if not (depth := self.depth) or not depth.metric_up_to:
            return None
        support = find_support(coarse_points(depth, self.usable_depth(DEFAULT_RANGE)), depth)
        return support if support and support.distance <= depth.metric_up_to else None

    @cached_property
    def motion(self) -> Motion:
        """Since the last frame for which this was read."""
        return self._motion_estimator.update(self.frame.stamp, self.image, not self.has_depth)

    def ignored(self, shape: tuple[int, ...]) -> np.ndarray:
        """Returns booleans of any height and width, which mark the robot's own body."""
        if self.ignore_mask is None:
            return np.zeros(shape, bool)
        return cv2.resize(self.ignore_mask, shape[::-1], interpolation=cv2.INTER_AREA) > 64

    def usable_depth(self, default_range: float) -> np.ndarray:
        """Returns the mask of the pixels of `depth.coarse` that are in range and not ignored."""
        assert self.depth
        near = max(self.settings.min_range, 1e-3)
        far = self.settings.max_range or default_range
        usable = cv2.inRange(self.depth.coarse, near, far)
        if self.depth.from_depth_camera and not usable.any():
            self.notes.append(
                f"The depth image has nothing between {near:g} and {far:g} m. If something is "
                "there, check min_range, max_range and depth_scale."
            )
        usable[self.ignored(usable.shape)] = 0
        return usable
