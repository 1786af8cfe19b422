"""Cutting objects out without depth: what is shown, what is chosen, and the subject of a photo."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import data, plain, scenes, tables
from icub_recognition.errors import InputError
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.simulation.simulator import laid_table
from icub_recognition.views import Box
from support import RGBD, frame_of, true_box

EARBUDS = Box(190, 320, 400, 330)  # in frame 10 of the clip wild2
THUMB = 330, 500


@pytest.mark.parametrize("light", [(1, 1, 1), (0.35, 0.35, 0.35), (0.4, 0.7, 1)])
def test_the_thing_in_a_hand_of_any_colour_is_cut_out_without_the_hand(real_data, light):
    frame = data.plain_video("wild2")[10]
    (tracked,) = Tracker().process(replace(frame, image=np.uint8(frame.image * light))).objects
    assert tracked.box.iou(EARBUDS) > 0.75
    mask = cv2.resize(tracked.view.mask[tracked.view.box.slices], tracked.box[2:])
    assert not mask[THUMB[1] - tracked.box.y, THUMB[0] - tracked.box.x]


def test_the_table_between_the_fingers_of_a_reaching_hand_is_no_object(real_data):
    reaching = data.plain_video("wild6")[36:56]
    tracker, bottle = Tracker(), Box(380, 280, 250, 400)
    boxes = [one.box for frame in reaching for one in tracker.process(frame).objects]
    assert boxes
    assert all(box.iou(bottle) > 0.3 for box in boxes)


def test_a_room_without_a_person_has_no_object_even_if_the_camera_moves(real_data):
    frames = tables.held_still(scenes.lmo_scenes()[0].frame(), 1, 10)
    swaying = [tables.panned(frame, 3 * index) for index, frame in enumerate(frames)]
    assert not any(objects for _, objects in plain.tracked(swaying))


def test_what_moves_before_a_still_camera_is_followed_until_it_leaves():
    frames = [frame_of("juice box" if n < 16 else None, n, RGBD) for n in range(19)]
    found = [objects for _, objects in plain.tracked(list(map(tables.without_depth, frames)))]
    assert {tracked.track_id for (tracked,) in found[4:16]} == {1}
    assert np.mean([found[n][0].box.iou(true_box("juice box", n)) for n in range(4, 16)]) > 0.8
    assert not found[-1]


@pytest.mark.long
def test_the_book_is_taught_and_named_with_one_eye(real_data):
    assert plain.book_iou() >= 0.7


def test_a_click_or_a_box_chooses_what_no_scene_proposed():
    head, faces = replace(RGBD, tilt=-0.4), laid_table(("red book",))
    frame, truth = head.frame(faces, 0), Box(*cv2.boundingRect(head.see(faces).owners))
    tracker = Tracker()
    for roi in (truth.square(0), truth.grown(3)):
        choice = tracker.detector.choice.request(roi)
        (tracked,) = tracker.process(tables.without_depth(frame)).objects
        assert (tracked.track_id, tracked.is_incidental) == (choice.result(0), True)
        assert tracked.box.iou(truth) > 0.85
    choice = tracker.detector.choice.request(Box(900, 5, 10, 10))
    tracker.process(frame)
    with pytest.raises(InputError, match="outside the picture of 320×240"):
        choice.result(0)


def test_replay_learns_the_object_at_a_roi(real_data, cli, tmp_path):
    words = "replay", real_data / "handheld/mug", "--memory", tmp_path / "m.db", "--frames", ":3"
    assert "Learnt" in cli(*words, "--teach", "notebook", "--roi", "540,360")
    with Recognizer(tmp_path / "m.db") as recognizer:
        assert recognizer.views("notebook")[0].mean() > 140  # white paper, on a grey desk
    assert "takes X,Y" in cli(*words, "--roi", "1,2,3", status=1)


def test_learn_cuts_the_subject_out_of_a_photo(real_data, cli, tmp_path):
    (tmp_path / "photos/duck").mkdir(parents=True)
    first, _, *others = sorted((real_data / "photos/duck_toy").iterdir())
    shutil.copy(first, tmp_path / "photos/duck")
    cli("learn", tmp_path / "photos", "--memory", tmp_path / "m.db")
    with Recognizer(tmp_path / "m.db") as recognizer:
        (view_id,) = recognizer.store.view_ids(recognizer.objects[0].id)
        view = recognizer.store.view(view_id).unpack()
    red, _, blue = view.image[view.mask > 0].T.astype(int)
    assert np.mean(red > blue + 30) > 0.9
    assert cli("recognize", *others, "--memory", tmp_path / "m.db").count("\tduck\t") == 2
