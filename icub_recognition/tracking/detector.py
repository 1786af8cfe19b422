"""From one frame to the objects in it: their boxes, pictures, masks and positions."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.camera.calibration import size_of
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.camera.surroundings import DepthSketch, Surface
from icub_recognition.exposure import brightened, gain_for
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.choice import Choice
from icub_recognition.tracking.depth.depth_map import fine_size
from icub_recognition.tracking.depth.stereo import Stereo
from icub_recognition.tracking.footprints import Grounding
from icub_recognition.tracking.gaze import Gaze, gaze_at
from icub_recognition.tracking.lookout import Lookout, SearchDone
from icub_recognition.tracking.motion import MotionEstimator
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.segmenters import SEGMENTERS
from icub_recognition.tracking.segmenters.detected import DetectedSegmenter
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box, TrackedObject, View, read_picture, resize

_SKETCH_PERIOD = SECOND // 2
_DARK = 2  # a gain
_BLANK = "The picture is blank, dark, saturated or blurred."


@dataclass(frozen=True, eq=False)
class Sighting:
    objects: list[TrackedObject]  # the most prominent first
    gaze: Gaze | None
    notes: tuple[str, ...]  # for the user: why something is missing
    surface: Surface | None = None
    sketch: DepthSketch | None = None  # only in a few frames of each second
    search: SearchDone = field(default_factory=SearchDone)


class Detector:
    def __init__(self, settings: TrackerSettings, tools: Tools) -> None:
        self.choice, self.lookout = Choice(), Lookout()
        self._grounding = Grounding()
        self._sketched = 0  # a stamp
        self._tools, self._stereo, self._motion = tools, Stereo(), MotionEstimator()
        self._scene = ""
        self._segments: list[Segment] = []
        self._sighting = Sighting([], None, ())
        self.configure(settings)

    def configure(self, settings: TrackerSettings) -> None:
        """Raises InputError, and changes nothing, if the ignore mask cannot be read."""
        path = settings.ignore_mask and Path(settings.ignore_mask).expanduser()
        self._ignore_mask = read_picture(path, cv2.IMREAD_GRAYSCALE) if path else None
        self._settings = settings

    def detect(self, frame: Frame) -> Sighting:
        """The objects have no track yet. Their `track_id` is their follower's id, or 0."""
        frame = _with_enough_light(frame)
        settings, image = self._settings, resize(frame.image, fine_size(frame.image))
        if not _has_detail(image):
            self.lookout.give_up(_BLANK)
            return Sighting([], None, (_BLANK,), search=self.lookout.done)
        if settings.scene != self._scene:
            self._scene = settings.scene
            self._segmenter = SEGMENTERS["held" if settings.scene == "auto" else settings.scene]()
        notes = list(frame.notes)
        observation = Observation(
            frame,
            image,
            settings,
            self._ignore_mask,
            self._tools,
            notes,
            self._stereo,
            self._motion,
        )
        segmenter = self._segmenter if frame.boxes is None else DetectedSegmenter()
        segments = self.choice.add_to(segmenter.segment(observation), observation)
        segments = self.lookout.add_to(segments, observation)
        sketch = self._sketch(observation)
        if sketch or segments != self._segments:  # the same ones mean that nothing has moved
            self._segments, self._sighting = (
                segments,
                _describe(segments, observation, self._grounding),
            )
        elif not segments:
            self._sighting = replace(self._sighting, notes=tuple(notes))
        return replace(self._sighting, sketch=sketch, search=self.lookout.done)

    def _sketch(self, observation: Observation) -> DepthSketch | None:
        frame = observation.frame
        is_metric = frame.depth is not None or (
            frame.right_calibration and frame.right_calibration.offset
        )
        if not is_metric or 0 <= frame.stamp - self._sketched < _SKETCH_PERIOD:
            return None
        self._sketched = frame.stamp
        if not (depth := observation.depth) or not depth.metric_up_to:
            return None
        return DepthSketch(depth.coarse, depth.calibration.resized(size_of(depth.coarse)))


def _describe(segments: list[Segment], observation: Observation, grounding: Grounding) -> Sighting:
    objects = [_to_object(segment, observation.frame) for segment in segments]
    gaze = gaze_at(objects[0], segments[0], observation.frame) if objects else None
    objects, surface = grounding.add_footprints(objects, segments, observation)
    return Sighting(objects, gaze, tuple(dict.fromkeys(observation.notes)), surface)


def _with_enough_light(frame: Frame) -> Frame:
    if (gain := gain_for(frame.image)) == 1:
        return frame
    notes = ("The picture is dark, so it is brightened. More light gives surer names.",)
    return replace(
        frame,
        image=brightened(frame.image, gain),
        right=None if frame.right is None else brightened(frame.right, gain),
        notes=frame.notes + notes * (gain > _DARK),
    )


def _has_detail(image: np.ndarray) -> bool:
    """Returns False for a picture that is blank, saturated or wholly blurred."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    edges = cv2.convertScaleAbs(cv2.Laplacian(cv2.blur(grey, (3, 3)), cv2.CV_16S, ksize=3))
    return cv2.countNonZero(cv2.compare(edges, 24, cv2.CMP_GT)) > 0.001 * grey.size


def _to_object(segment: Segment, frame: Frame) -> TrackedObject:
    box = _to_frame_pixels(segment.box, frame)
    view = View.cut(frame.image, segment.mask, box)
    tracked = TrackedObject(
        segment.follower_id,
        box,
        view,
        found_as=segment.found_as,
        is_incidental=segment.is_incidental,
    )
    depth = segment.depth if len(segment.points) else None
    if depth is None or segment.centroid[2] > depth.metric_up_to:
        return tracked  # a position could be wrong, so it gets none
    # Stereo loses steep sides and blurs outlines, so it cannot measure how deep an object is.
    size = segment.size * [1, 1, depth.from_depth_camera]
    return replace(tracked, position=segment.centroid, size=size, points=segment.points)


def _to_frame_pixels(box: Box, frame: Frame) -> Box:
    (width, height), (full_height, full_width) = fine_size(frame.image), frame.image.shape[:2]
    return box.scaled(full_width / width, full_height / height).inside(frame.image)
