"""The tracker's boxes, positions and time, in each scene."""

from collections import Counter
from itertools import cycle

import cv2
import numpy as np

from benchmarks import data
from benchmarks.common import cpu_ms, row
from icub_recognition.camera.calibration import Calibration, ray_grid
from icub_recognition.camera.frame import Frame
from icub_recognition.pipeline import Tracker
from icub_recognition.settings import TrackerSettings
from icub_recognition.simulation import props
from icub_recognition.simulation.rendering import turn
from icub_recognition.simulation.simulator import Head, holding, showing
from icub_recognition.tracking.depth.depth_map import fine_size
from icub_recognition.tracking.depth.stereo import Stereo
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box, read_picture, read_rgb, resize


def book_iou(boxes: dict[int, Box]) -> tuple[float, Counter]:
    """The mean IoU, and how many frames each track id has."""
    tracker = Tracker()
    found = [tracker.process(frame).objects[:1] for frame in data.book_frames()]
    ious = [sum(tracked.box.iou(box) for tracked in found[n]) for n, box in boxes.items()]
    return float(np.mean(ious)), Counter(objects[0].track_id if objects else 0 for objects in found)


def tabletop_counts(tools: Tools | None = None) -> tuple[int, int, int]:
    """The objects that are found, that there are, and that are reported."""
    found = total = reported = 0
    for frame, truth in zip(data.rgbd_frames("tabletop"), data.tabletop_boxes(), strict=True):
        boxes = [
            tracked.box
            for tracked in Tracker(TrackerSettings("table"), tools).process(frame).objects
        ]
        total, reported = total + len(truth), reported + len(boxes)
        for box in truth:
            if boxes and box.iou(match := max(boxes, key=box.iou)) >= 0.5:
                boxes.remove(match)
                found += 1
    return found, total, reported


def simulated_errors(head: Head, distance: float, poses: int = 100) -> np.ndarray:
    """For objects in random poses."""
    errors, random = [], np.random.default_rng(0)
    for number, name in zip(range(poses), cycle(props.OBJECT_NAMES)):
        *angles, x, y = random.uniform([-0.5, 0, -0.5, 0, -0.05], [0.5, 6.3, 0.5, 0.2, 0.1])
        faces = holding(name, turn(*angles), np.array([x, y, distance]), variant=number % 3)
        errors.append(scene_errors(head, faces))
    return np.array(errors)


def scene_errors(head: Head, faces: list) -> list[float]:
    """The error of the position, the width, the height and, with a depth camera, the depth."""
    truth = head.see(faces)
    points = (ray_grid(head.eye(0).lens) * truth.depth[..., None])[truth.owners > 0]
    (tracked,) = Tracker().process(head.frame(faces, 0)).objects
    offset = np.linalg.norm(tracked.position - points.mean(axis=0))
    return [offset, *np.abs(tracked.size - np.ptp(points, axis=0))][: 3 + head.has_depth]


def middlebury_errors(scene: str) -> np.ndarray:
    """Relative errors of distance for 40 px squares, as the tracker measures an object's.

    The pairs come with no calibration; any focal length and baseline give the same ratio.
    """
    left, right = (read_rgb(data.DATA / "middlebury" / scene / f"im{eye}.png") for eye in "LR")
    k = np.array([[400, 0, 225], [0, 400, 187], [0, 0, 1]])
    lenses = [Calibration.of((450, 375), k, p=np.c_[k, [-24 * side, 0, 0]]) for side in (0, 1)]
    image = resize(left, fine_size(left))
    depth = Stereo().estimate(Frame(0, left, right, None, *lenses), image, 0.15)
    z = cv2.resize(depth.fine(Box.around(image), 0.3), (450, 375), interpolation=cv2.INTER_NEAREST)
    disparity = (
        read_picture(data.DATA / "middlebury" / scene / "groundtruth.png", cv2.IMREAD_GRAYSCALE) / 4
    )
    errors = []
    for box in (Box(x, y, 40, 40) for x in range(60, 410, 40) for y in range(0, 335, 40)):
        known = (z[box.slices] > 0) & (disparity[box.slices] > 0)
        errors.append(
            abs(z[box.slices][known].mean() / (24 / disparity[box.slices][known]).mean() - 1)
        )
    return np.array(errors)


def run() -> None:
    iou, tracks = book_iou(data.book_boxes())
    print(
        f"held, icwt_book: mean IoU {iou:.3f}; frames per track id {sorted(tracks.values(), reverse=True)}"
    )
    found, total, reported = tabletop_counts()
    print(
        f"table, tabletop: {found} of {total} objects found; {reported - found} of {reported} false"
    )
    row("within the tolerance; median, worst (mm)", "position", "width", "height", "depth")
    for has_depth, distance, tolerance in ((True, 1.0, 10), (False, 0.6, 30), (False, 1.0, 50)):
        errors = 1000 * simulated_errors(Head(has_depth=has_depth), distance)
        cells = [
            f"{np.mean(e < tolerance):.0%}; {np.median(e):.0f}, {e.max():.0f}" for e in errors.T
        ]
        row(f"{'RGB-D' if has_depth else 'stereo'} at {distance} m, {tolerance} mm", *cells)
    for scene in ("cones", "teddy"):
        errors = middlebury_errors(scene)
        print(
            f"{scene}: median error {np.median(errors):.1%}, within 5% for {np.mean(errors < 0.05):.0%}"
        )

    book = data.book_frames()
    moving = [showing("juice box", index / 15) for index in range(30)]
    row("scene", "input, 640×480", "ms per frame")
    for scene, name, frames in (
        ("held", "icwt_book, stereo", book),
        ("held", "simulator, calibrated stereo", [Head().frame(faces, 0) for faces in moving]),
        ("held", "simulator, RGB-D", [Head(has_depth=True).frame(faces, 0) for faces in moving]),
        ("held", "icwt_book, one eye", data.plain_video("book")),
        ("held", "a clip at 30 Hz", data.plain_video("wild2")),
        ("table", "tabletop, a new table in each frame", data.rgbd_frames("tabletop")),
    ):
        row(scene, name, _time(Tracker(TrackerSettings(scene)), frames))


def _time(tracker: Tracker, frames: list[Frame]) -> float:
    tracker.process(frames[0])
    return cpu_ms(lambda: [len(tracker.process(frame).objects) for frame in frames], len(frames))
