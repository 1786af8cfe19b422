from dataclasses import replace

import numpy as np
import pytest

from benchmarks import data
from benchmarks.tracker import tabletop_counts
from icub_recognition.pipeline import Tracker
from icub_recognition.settings import TrackerSettings
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import Head, laid_table
from icub_recognition.views import Box
from support import RGBD, frame_of


def test_real_objects_on_a_table(real_data):
    found, total, reported = tabletop_counts()
    assert found >= 0.9 * total
    assert reported - found < 0.1 * reported


def test_the_toy_is_found_in_raw_depth_and_the_arm_is_not(real_data):
    tracker = Tracker(TrackerSettings("table"))
    around_the_toy = Box(240, 180, 170, 190)
    for frame in data.rgbd_frames("rgbd_toy"):
        boxes = [tracked.box for tracked in tracker.process(frame).objects]
        assert 1 <= len(boxes) <= 2  # the toy, and at times the tool that pushes it
        assert all(box.intersection(around_the_toy).area > 0.8 * box.area for box in boxes)


@pytest.mark.parametrize("has_depth", [True, False])
def test_ids_hold_under_a_moving_camera_with_floor_and_wall_in_view(has_depth):
    tracker, faces, ids = Tracker(TrackerSettings("table")), laid_table(OBJECT_NAMES[:3]), set()
    for step in range(10):
        head = Head(
            pan=0.15 - 0.03 * step,
            tilt=-0.3 - 0.02 * step,
            position=(0.02 * step - 0.1, 0, 0),
            has_depth=has_depth,
        )
        owners = head.see(faces).owners
        objects = tracker.process(head.frame(faces, step / 10)).objects
        assert len(objects) == 3
        ids |= {
            (tracked.track_id, int(np.median(owners[tracked.box.slices]))) for tracked in objects
        }
    assert sorted(owner for _, owner in ids) == [1, 2, 3]


def test_one_plain_camera_looks_at_the_middle_and_says_if_the_scene_needs_depth():
    frame = replace(frame_of("blue can", 0, RGBD), depth=None)
    sighting = Tracker().process(frame)
    assert (sighting.objects[0].box.centre, sighting.objects[0].position) == ((160, 120), None)
    assert not sighting.notes
    assert "needs depth" in Tracker(TrackerSettings("table")).process(frame).notes[0]
