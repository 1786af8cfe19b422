from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest

from benchmarks import data
from benchmarks.tracker import book_iou, middlebury_errors, scene_errors, simulated_errors
from icub_recognition.pipeline import Tracker
from icub_recognition.settings import NetworkSettings, TrackerSettings
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.rendering import turn
from icub_recognition.simulation.simulator import Head, holding, laid_table, showing
from icub_recognition.sources import open_source
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box
from support import RGBD, SMALL, STEREO, frame_of, true_box

VERGING = Head(SMALL, vergence=0.1)
HEADS = pytest.mark.parametrize("head", [STEREO, RGBD, VERGING], ids=["stereo", "rgbd", "verging"])


def test_the_real_book_is_boxed_and_keeps_its_track(real_data):
    iou, frames_per_track = book_iou(data.book_boxes())
    assert iou >= 0.8
    assert frames_per_track.most_common(1)[0][1] >= 190


@HEADS
def test_the_box_leaves_out_arm_and_body_and_the_id_holds(head):
    tracker = Tracker()
    found = {n: tracker.process(frame_of("juice box", n, head)).objects for n in range(0, 40, 2)}
    assert {tracked.track_id for (tracked,) in found.values()} == {1}
    ious = [tracked.box.iou(true_box("juice box", n)) for n, (tracked,) in found.items()]
    assert np.mean(ious) > 0.85
    assert min(ious) > 0.65  # stereo now and then takes in a wrist


@HEADS
def test_another_object_in_the_same_place_gets_another_id(head):
    tracker = Tracker()
    shown = enumerate(["juice box", "juice box", "blue can", "blue can"])
    assert [tracker.process(frame_of(name, n, head)).objects[0].track_id for n, name in shown] == [
        1,
        1,
        2,
        2,
    ]


@HEADS
def test_a_teacher_with_empty_hands_and_an_empty_table_are_no_objects(head):
    assert not Tracker().process(frame_of(None, 0, head)).objects
    assert not Tracker().process(replace(head, tilt=-0.5).frame(laid_table(()), 0)).objects


def test_frames_of_failed_stereo_are_bridged_but_an_object_that_left_is_not():
    tracker, frames = Tracker(), [frame_of("red book", index) for index in range(7)]
    frames[3:] = [replace(frame, right=frame_of(None).image) for frame in frames[3:]]
    (bridged,) = [tracker.process(frame) for frame in frames][-1].objects
    assert (bridged.track_id, bridged.position) == (1, None)
    assert bridged.box.iou(true_box("red book", 6)) > 0.7
    assert not tracker.process(frame_of(None, 7)).objects


def test_between_two_stereo_solutions_the_position_moves_with_the_object():
    head, tracker, errors = Head(), Tracker(), []
    for index in range(24):
        frame = head.frame(showing("juice box", index / 30), index / 30)
        (followed,), (solved,) = tracker.process(frame).objects, Tracker().process(frame).objects
        errors.append(np.linalg.norm(followed.position - solved.position))
    assert 0 < max(errors) < 0.025


def test_a_jump_in_time_ends_the_track():
    tracker, frame = Tracker(), frame_of("blue can")
    stamps = [10 * 10**9, 11 * 10**9, 2 * 10**9, 60 * 10**9]
    assert [tracker.process(replace(frame, stamp=s)).objects[0].track_id for s in stamps] == [
        1,
        1,
        2,
        3,
    ]


@pytest.mark.parametrize("scene", ["held", "table", "anywhere", "centre"])
@pytest.mark.parametrize(
    "spoil", [np.zeros_like, lambda i: i | 252, lambda i: cv2.blur(i, (41, 41))]
)
def test_a_blank_saturated_or_blurred_frame_has_no_object(scene, spoil):
    frame = frame_of("blue can", 0, RGBD)
    sighting = Tracker(TrackerSettings(scene)).process(replace(frame, image=spoil(frame.image)))
    assert not sighting.objects
    assert "blank" in sighting.notes[0]


def test_ranges_and_the_ignore_mask_keep_the_robots_own_hand_out(tmp_path):
    frame = frame_of("blue can", 0, RGBD)
    depth = frame.depth.copy()
    depth[170:220, 30:90] = 0.25
    cv2.imwrite(str(tmp_path / "body.png"), np.uint8(depth == 0.25) * 255)

    def distances(**settings):
        objects = Tracker(TrackerSettings(**settings)).process(replace(frame, depth=depth)).objects
        return [round(tracked.position[2], 2) for tracked in objects]

    assert distances() == [0.25]
    assert distances(min_range=0.3) == distances(ignore_mask=str(tmp_path / "body.png")) == [0.56]
    assert distances(min_range=0.3, max_range=0.45) == []


def test_rgbd_is_right_to_a_centimetre_at_a_metre():
    errors = simulated_errors(Head(has_depth=True), 1.0, poses=40)
    assert np.percentile(errors[:, :3], 90, axis=0).max() < 0.01
    assert np.median(errors[:, 3]) < 0.01  # a side that is seen edge-on has no points


def test_calibrated_stereo_is_right_to_five_percent_of_the_distance():
    assert np.percentile(simulated_errors(Head(), 0.6, poses=40), 90, axis=0).max() < 0.05 * 0.6


@pytest.mark.parametrize(
    ("head", "distance", "tolerance"), [(Head(has_depth=True), 1.0, 0.01), (Head(), 0.6, 0.03)]
)
def test_every_object_is_within_tolerance_in_three_plain_poses(head, distance, tolerance):
    for name, angle in product(OBJECT_NAMES, (0.5, 2.2, 3.9)):
        faces = holding(name, turn(0.4, angle, angle / 9), np.array([0.12, 0.03, distance]))
        assert max(scene_errors(head, faces)[:3]) < tolerance


def test_stereo_gives_no_size_in_depth():
    (tracked,) = Tracker().process(frame_of("juice box", 5)).objects
    assert (tracked.size > 0).tolist() == [True, True, False]


@pytest.mark.parametrize("yaw", [1.2, 1.3, 1.4, 1.5, 1.6])
def test_the_forearm_is_not_taken_for_a_part_of_a_thin_object(yaw):
    head = Head(has_depth=True)
    faces = holding("red book", turn(0, yaw, -0.3), np.array([0.18, 0, 1.0]))
    (tracked,) = Tracker().process(head.frame(faces, 0)).objects
    assert tracked.box.iou(Box(*cv2.boundingRect(head.see(faces).owners))) > 0.8


def test_real_stereo_distances(real_data):
    assert np.mean(middlebury_errors("cones") < 0.05) > 0.9


def test_really_swapped_cameras_are_made_right(real_data):
    frames = open_source(str(real_data / "swapped_stereo")).frames()
    sightings = [Tracker().process(frame) for frame in frames]  # they are seconds apart
    assert all("swapped" in " ".join(sighting.notes) for sighting in sightings)
    boards = [sighting.objects[0] for sighting in sightings if sighting.objects]
    assert len(boards) >= 3
    assert all(0.2 < board.position[2] < 1.2 and board.box.width > 100 for board in boards)


@pytest.mark.parametrize(
    "head", [STEREO, RGBD, VERGING, None], ids=["stereo", "rgbd", "verging", "no info"]
)
def test_a_head_that_follows_the_gaze_target_centres_the_object(head):
    is_calibrated, head = head is not None, head or STEREO
    head, tracker = replace(head, pan=-0.25, tilt=0.2), Tracker()
    for step in range(12):
        faces = showing("red book", step / 10, "ROT3D")
        frame = head.frame(faces, step / 10)
        gaze = tracker.process(frame if is_calibrated else replace(frame, calibration=None)).gaze
        x, y, z = gaze.point
        seen_from, head = (
            head,
            replace(
                head, pan=head.pan + 0.6 * np.arctan2(x, z), tilt=head.tilt - 0.6 * np.arctan2(y, z)
            ),
        )
    centres = [
        np.argwhere(seen_from.see(faces, side).owners)[:, ::-1].mean(axis=0) for side in (0, 1)
    ]
    assert centres[0] == pytest.approx([160, 120], abs=6)
    assert gaze.left_pixel == pytest.approx(centres[0], abs=6)
    if not head.has_depth:
        assert gaze.right_pixel == pytest.approx(centres[1], abs=6)


@pytest.mark.parametrize("seed", range(40))
def test_random_depth_and_settings_never_give_a_bad_object(seed, tmp_path):
    tools = Tools(NetworkSettings(models="" if seed < 2 else str(tmp_path)))  # networks are slow
    random = np.random.default_rng(seed)
    depth = cv2.resize(
        random.uniform(0, 2, random.integers(2, 30, 2)), SMALL, interpolation=seed % 2
    )
    if seed % 3:
        depth = np.minimum(depth + 0.3, np.linspace(1.5, 0.5, 240)[:, None])  # a table, with bumps
    depth = np.float32(depth * (random.random(depth.shape) > random.choice([0, 0.3, 0.9])))
    frame = replace(frame_of("blue can", 0, RGBD), depth=depth)
    stereo = replace(frame_of("blue can"), right=np.roll(frame_of("red book", 9).right, seed, 1))
    for scene in ("held", "table"):
        tracker = Tracker(
            TrackerSettings(scene, min_range=float(random.choice([0, 0.15, 0.9]))), tools
        )
        for tracked in tracker.process(frame).objects + tracker.process(stereo).objects:
            assert tracked.box.area
            assert tracked.view.pack().unpack().box == tracked.view.box
            assert tracked.position is None or np.isfinite([tracked.position, tracked.size]).all()


@pytest.mark.parametrize("size", [(1, 1), (33, 500), (1920, 1080)])
def test_any_size_of_frame_is_handled(size):
    frame = frame_of("blue can")
    left, right = (cv2.resize(image, size) for image in (frame.image, frame.right))
    for scene in ("held", "table", "centre"):
        sighting = Tracker(TrackerSettings(scene)).process(
            replace(frame, image=left, right=right, calibration=None)
        )
        assert all(tracked.box == tracked.box.inside(left) for tracked in sighting.objects)
        if size == (1920, 1080) and scene != "table":
            assert len(sighting.objects) == 1
