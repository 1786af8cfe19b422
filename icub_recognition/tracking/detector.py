"""From one frame to the objects in it: their boxes, pictures, masks and positions."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.depth.depth_map import DepthMap, fine_size, from_depth_image
from icub_recognition.tracking.depth.stereo import Stereo
from icub_recognition.tracking.gaze import Gaze, gaze_at
from icub_recognition.tracking.segmenters import SEGMENTERS
from icub_recognition.tracking.segmenters.interface import Observation, Segment, Segmenter
from icub_recognition.views import Box, TrackedObject, View, read_picture, resize


@dataclass(frozen=True, eq=False)
class Sighting:
    objects: list[TrackedObject]  # the most prominent first
    gaze: Gaze | None
    notes: tuple[str, ...]  # for the user: why something is missing


class Detector:
    def __init__(self, settings: TrackerSettings) -> None:
        self._stereo = Stereo()
        self._segmenters = {scene: build() for scene, build in SEGMENTERS.items()}
        self.configure(settings)

    def configure(self, settings: TrackerSettings) -> None:
        """Raises InputError, and changes nothing, if the ignore mask cannot be read."""
        path = settings.ignore_mask and Path(settings.ignore_mask).expanduser()
        self._ignore_mask = read_picture(path, cv2.IMREAD_GRAYSCALE) if path else None
        self._settings = settings

    def detect(self, frame: Frame) -> Sighting:
        """The objects have no track yet, so their `track_id` is 0."""
        notes = list(frame.notes)
        image = resize(frame.image, fine_size(frame.image))
        if not _has_detail(image):
            return Sighting([], None, (*notes, "The picture is blank, saturated or blurred."))
        segmenter, depth = self._choose_segmenter(frame, notes), None
        if segmenter.needs_depth:
            depth = self._estimate_depth(frame, image)
            if depth is None:
                notes.append("The eyes' pictures have too little in common for stereo.")
                return Sighting([], None, tuple(notes))
            notes += depth.notes

        observation = Observation(frame, image, depth, self._settings, self._ignore_mask, notes)
        segments = segmenter.segment(observation)
        objects = [_to_object(segment, frame, depth) for segment in segments]
        gaze = gaze_at(objects[0], segments[0], frame, depth) if objects else None
        return Sighting(objects, gaze, tuple(notes))

    def _choose_segmenter(self, frame: Frame, notes: list[str]) -> Segmenter:
        scene = self._settings.scene
        has_depth = frame.right is not None or frame.depth is not None
        if scene == "auto":
            scene = "held" if has_depth else "centre"
        if self._segmenters[scene].needs_depth and not has_depth:
            notes.append(f"The scene `{scene}` needs depth, so `centre` is used.")
            scene = "centre"
        return self._segmenters[scene]

    def _estimate_depth(self, frame: Frame, image: np.ndarray) -> DepthMap | None:
        if frame.depth is not None:
            return from_depth_image(frame, frame.depth)
        return self._stereo.estimate(frame, image, self._settings.min_range)


def _has_detail(image: np.ndarray) -> bool:
    """Returns False for a picture that is blank, saturated or wholly blurred."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    edges = cv2.convertScaleAbs(cv2.Laplacian(cv2.blur(grey, (3, 3)), cv2.CV_16S, ksize=3))
    return cv2.countNonZero(cv2.compare(edges, 24, cv2.CMP_GT)) > 0.001 * grey.size


def _to_object(segment: Segment, frame: Frame, depth: DepthMap | None) -> TrackedObject:
    box = _to_frame_pixels(segment.box, frame)
    view = View.cut(frame.image, segment.mask, box)
    if depth is None or not len(segment.points) or segment.centroid[2] > depth.metric_up_to:
        return TrackedObject(0, box, view)  # a position could be wrong, so it gets none
    # Stereo loses steep sides and blurs outlines, so it cannot measure how deep an object is.
    size = segment.size * [1, 1, depth.from_depth_camera]
    return TrackedObject(0, box, view, segment.centroid, size, segment.points)


def _to_frame_pixels(box: Box, frame: Frame) -> Box:
    (width, height), (full_height, full_width) = fine_size(frame.image), frame.image.shape[:2]
    return box.scaled(full_width / width, full_height / height).inside(frame.image)
