"""From a frame to the objects in it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.settings import TrackerSettings
from icub_recognition.tracking.blobs import Blob
from icub_recognition.tracking.bridging import Bridge
from icub_recognition.tracking.centre import find_central, has_detail
from icub_recognition.tracking.depth import DepthMap, calibration_of, fine_size, from_depth_image
from icub_recognition.tracking.held import find_held
from icub_recognition.tracking.stereo import Stereo
from icub_recognition.tracking.table import find_on_table
from icub_recognition.tracking.tracks import Tracks
from icub_recognition.views import Box, TrackedObject, View, read_picture, resize

_DEFAULT_RANGE = {"held": 1.5, "table": 6.0}


@dataclass(frozen=True, eq=False)
class Gaze:
    """Where to look for the most prominent object."""

    point: np.ndarray  # its position or, without one, the point on its viewing ray one metre away
    left_pixel: np.ndarray
    right_pixel: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Sighting:
    objects: list[TrackedObject]  # the most prominent first
    gaze: Gaze | None
    notes: tuple[str, ...]  # why something is missing, for the user


class Tracker:
    def __init__(self, settings: TrackerSettings | None = None, first_id: int = 1) -> None:
        self._stereo, self._bridge = Stereo(), Bridge()
        self._tracks = Tracks(first_id)
        self.configure(settings or TrackerSettings())

    def configure(self, settings: TrackerSettings) -> None:
        self._ignored = None
        if settings.ignore_mask:
            path = Path(settings.ignore_mask).expanduser()
            self._ignored = read_picture(path, cv2.IMREAD_GRAYSCALE)
        self._settings = settings

    def process(self, frame: Frame) -> Sighting:
        notes = list(frame.notes)
        depth, blobs = self._find(frame, notes)
        boxes = [_in_frame(blob.box, frame) for blob in blobs]
        views = [View.cut(frame.image, b.mask, box) for b, box in zip(blobs, boxes, strict=True)]
        ids = self._tracks.update(boxes, [view.colours() for view in views], frame.stamp)
        objects = [
            TrackedObject(track_id, box, view, *_placement(blob, depth))
            for blob, track_id, box, view in zip(blobs, ids, boxes, views, strict=True)
        ]
        gaze = _gaze(frame, objects[0], blobs[0], depth) if objects else None
        return Sighting(objects, gaze, tuple(notes))

    def _find(self, frame: Frame, notes: list[str]) -> tuple[DepthMap | None, list[Blob]]:
        image = resize(frame.image, fine_size(frame.image))
        if not has_detail(image):
            notes.append("The picture is blank, saturated or blurred.")
            return None, []
        scene = self._settings.scene
        if frame.right is None and frame.depth is None and scene != "centre":
            if scene != "auto":
                notes.append(f"The scene `{scene}` needs depth, so `centre` is used.")
            scene = "centre"
        if scene == "centre":
            return None, find_central(image)

        depth = self._estimate_depth(frame, image)
        if depth is None:
            notes.append("The eyes' pictures have too little in common for stereo.")
            return None, []
        notes += depth.notes
        if scene != "table":
            held = find_held(image, depth, self._allowed(depth, "held", notes))
            return depth, held if depth.is_exact else self._bridge.check(frame.stamp, image, held)
        blobs = find_on_table(image, depth, self._allowed(depth, "table", notes))
        if blobs is None:
            notes.append("No table is in view.")
        return depth, blobs or []

    def _estimate_depth(self, frame: Frame, image: np.ndarray) -> DepthMap | None:
        if frame.depth is not None:
            return from_depth_image(frame, frame.depth)
        return self._stereo.estimate(frame, image, self._settings.min_range)

    def _allowed(self, depth: DepthMap, scene: str, notes: list[str]) -> np.ndarray:
        near = max(self._settings.min_range, 1e-3)
        far = self._settings.max_range or _DEFAULT_RANGE[scene]
        allowed = cv2.inRange(depth.coarse, near, far)
        if depth.is_exact and not allowed.any():
            notes.append(
                f"The depth image has nothing between {near:g} and {far:g} m. If something is "
                "there, check min_range, max_range and depth_scale."
            )
        if self._ignored is not None:
            allowed[
                cv2.resize(self._ignored, allowed.shape[::-1], interpolation=cv2.INTER_AREA) > 64
            ] = 0
        return allowed


def _in_frame(box: Box, frame: Frame) -> Box:
    (width, height), (full_height, full_width) = fine_size(frame.image), frame.image.shape[:2]
    return box.scaled(full_width / width, full_height / height).inside(frame.image)


def _placement(blob: Blob, depth: DepthMap | None) -> tuple[np.ndarray | None, ...]:
    """Position, size and points, or None for each where they could be wrong."""
    if depth is None or not len(blob.points) or blob.centroid[2] > depth.metric_up_to:
        return None, None, None
    # Stereo loses steep sides and smears outlines, which decide how deep an object seems.
    return blob.centroid, blob.size * [1, 1, depth.is_exact], blob.points


def _gaze(frame: Frame, target: TrackedObject, blob: Blob, depth: DepthMap | None) -> Gaze:
    pixel = np.array(target.box.centre) - 0.5
    ray = calibration_of(frame).rays(pixel)
    point = ray / np.linalg.norm(ray) if target.position is None else target.position
    if frame.right is None or depth is None or depth.in_right_eye is None or not len(blob.points):
        return Gaze(point, pixel, None)
    found = depth.in_right_eye(np.array(blob.box.centre) - 0.5, float(blob.centroid[2]))
    scale = np.array(frame.right.shape[1::-1]) / depth.calibration.size
    return Gaze(point, pixel, (found + 0.5) * scale - 0.5)
