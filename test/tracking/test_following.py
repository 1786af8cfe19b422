"""Find slowly, follow cheaply: what is searched when, and what happens in between."""

from concurrent.futures import Future
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.common import play
from icub_recognition.camera.frame import SECOND
from icub_recognition.pipeline import Tracker
from icub_recognition.settings import TrackerSettings
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import laid_table
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box
from support import RGBD, teach

THREE = ("red book", "blue can", "toy block")


@cache
def table(names=THREE, pan=0.0):
    """The frame, and each object's true box. Objects keep their places when others are left out."""
    head, wanted = (
        replace(RGBD, tilt=-0.4, pan=pan),
        {0, *(1 + OBJECT_NAMES.index(n) for n in names)},
    )
    faces = [face for face in laid_table(THREE) if face.owner in wanted]
    owners = head.see(faces).owners
    boxes = {
        n: Box(*cv2.boundingRect(np.uint8(owners == 1 + OBJECT_NAMES.index(n)))) for n in names
    }
    return head.frame(faces, 0), boxes


class Camera:
    """Shows frames at 10 Hz to a tracker whose searches end only when the test says so."""

    def __init__(self):
        self.jobs, self._stamp = [], SECOND
        self.tracker = Tracker(TrackerSettings("table"), Tools(run=self._start))

    def show(self, frame, boxes):
        """Returns the track id of each true box that was found, and checks that nothing else was."""
        self._stamp += SECOND // 10
        objects = self.tracker.process(replace(frame, stamp=self._stamp)).objects
        ids = {
            n: one.track_id for one in objects for n, box in boxes.items() if box.iou(one.box) > 0.7
        }
        assert len(ids) == len(objects)
        return ids

    def finish_search(self):
        job, future = self.jobs[-1]
        future.set_result(job())

    def _start(self, job):
        self.jobs.append((job, Future()))
        return self.jobs[-1][1]


@pytest.fixture
def camera():
    camera = Camera()
    assert not camera.show(*table())
    camera.finish_search()
    return camera


def test_a_search_that_ends_late_finds_the_objects_where_they_are_by_then():
    camera = Camera()
    for step in range(8):
        assert not camera.show(*table(pan=0.02 * step))
    camera.finish_search()
    assert set(camera.show(*table(pan=0.16))) == set(THREE)


def test_only_a_change_starts_a_search_and_the_other_tracks_go_on(camera):
    ids, (frame, boxes), random = camera.show(*table()), table(), np.random.default_rng(0)
    for _ in range(30):
        noisy = np.clip(frame.image + random.normal(0, 3, frame.image.shape), 0, 255)
        assert camera.show(replace(frame, image=noisy.astype(np.uint8)), boxes) == ids
    assert len(camera.jobs) == 1

    others = {name: ids[name] for name in THREE[:2]}
    assert camera.show(*table(THREE[:2])) == others  # at once, with no search
    for _ in range(40):
        camera.show(*table(THREE[:2]))
    camera.finish_search()
    assert camera.show(*table(THREE[:2])) == camera.show(*table()) == others
    camera.finish_search()
    again = camera.show(*table())
    assert again.pop("toy block") not in ids.values()
    assert (again, len(camera.jobs)) == (others, 3)


def test_tracks_hold_under_a_swaying_camera_and_behind_a_passing_hand(camera):
    ids = camera.show(*table())
    for step in range(60):
        assert camera.show(*table(pan=round(0.1 * np.sin(step / 5), 2))) == ids
    frame, boxes = table(pan=-0.07)
    for x in range(0, 320, 25):
        covered = cv2.rectangle(frame.image.copy(), Box(x, 60, 70, 180), (90, 60, 50), cv2.FILLED)
        assert camera.show(replace(frame, image=covered), boxes).items() <= ids.items()
    assert camera.show(frame, boxes) == ids


def test_anywhere_follows_the_memory_and_places_what_it_finds(recognizer):
    frame, boxes = table()
    frames = (replace(frame, stamp=SECOND + index * SECOND // 10) for index in range(3))
    results = play(recognizer, frames, "anywhere")
    assert not next(results).objects
    teach(recognizer, "red book", range(0, 60, 6))
    ((tracked, answer),) = next(results).objects
    assert (answer.label, tracked.is_incidental) == ("red book", True)
    assert tracked.box.iou(boxes["red book"]) > 0.8
    assert tracked.position[2] == pytest.approx(
        np.median(frame.depth[tracked.box.slices]), abs=0.03
    )
    recognizer.forget("red book")
    assert not next(results).objects
