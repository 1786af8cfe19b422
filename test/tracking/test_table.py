from itertools import permutations

import numpy as np
import pytest

from benchmarks import data, scenes, tables
from benchmarks.tracker import tabletop_counts
from icub_recognition.pipeline import Tracker
from icub_recognition.settings import NetworkSettings, TrackerSettings
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import Head, laid_table
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box
from support import RGBD, frame_of


@pytest.fixture
def no_networks(tmp_path):
    return Tools(NetworkSettings(models=str(tmp_path)))


def boxes_on_table(frame):
    return [tracked.box for tracked in Tracker(TrackerSettings("table")).process(frame).objects]


@pytest.mark.long
def test_real_objects_on_a_table(real_data):
    found, total, reported = tabletop_counts()
    assert found >= 0.9 * total
    assert reported - found < 0.1 * reported


def test_without_its_networks_it_uses_depth_alone_and_says_so(real_data, no_networks):
    found, total, reported = tabletop_counts(no_networks)
    assert found >= 0.9 * total
    assert reported - found < 0.1 * reported
    tracker = Tracker(TrackerSettings("table"), no_networks)
    around_the_toy = Box(240, 180, 170, 190)
    for frame in data.rgbd_frames("rgbd_toy"):
        sighting = tracker.process(frame)
        boxes = [tracked.box for tracked in sighting.objects]
        assert 1 <= len(boxes) <= 2  # the toy, and at times the tool that pushes it
        assert all(box.intersection(around_the_toy).area > 0.8 * box.area for box in boxes)
        assert "sam2.1-hiera-tiny/model.safetensors is missing" in " ".join(sighting.notes)


def test_the_toy_is_found_in_raw_depth_and_the_arm_is_not(real_data):
    boxes = boxes_on_table(data.rgbd_frames("rgbd_toy")[14])
    assert any(box.iou(Box(289, 278, 75, 75)) > 0.7 for box in boxes)
    assert all(box.y > 250 for box in boxes)


@pytest.mark.parametrize("change", [tables.without_depth, tables.dimmed, tables.rolled])
def test_flat_things_on_a_real_table(real_data, recognizer, change):
    shown = scenes.hots_scenes()[-2:-1]
    assert any("fork" in truth.label or "knife" in truth.label for truth in shown[0].objects)
    recall, precision = tables.listed(
        shown, tables.last_results(recognizer, shown, "table", change)
    )
    assert min(recall, precision) > 0.8


@pytest.mark.parametrize("has_depth", [True, pytest.param(False, marks=pytest.mark.long)])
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


def test_centre_is_the_middle_of_the_picture():
    sighting = Tracker(TrackerSettings("centre")).process(frame_of("blue can", 0, RGBD))
    assert (sighting.objects[0].box.centre, sighting.objects[0].position) == ((160, 120), None)
    assert not sighting.notes


@pytest.mark.parametrize("has_depth", [True, False])
def test_the_scene_may_change_while_the_picture_moves(no_networks, has_depth):
    def frame(index):
        shown = frame_of("juice box", index, RGBD)
        return shown if has_depth else tables.without_depth(shown)

    for first, second in permutations(("held", "table", "anywhere", "centre"), 2):
        tracker = Tracker(TrackerSettings(first), no_networks)
        tracker.process(frame(0))
        tracker.detector.configure(TrackerSettings(second))
        fresh = Tracker(TrackerSettings(second), no_networks)
        for index in (1, 2):
            switched, expected = (one.process(frame(index)).objects for one in (tracker, fresh))
            assert [one.box for one in switched] == [one.box for one in expected]
