import random

import numpy as np
import pytest

from benchmarks.orbit import Standing, frame_of, head_at, pose_of, transforms
from benchmarks.world import BOUNDS, errors_on_a_drive
from icub_recognition.camera.frame import SECOND
from icub_recognition.camera.transforms import TransformError, Transforms
from icub_recognition.recognition import Answer
from icub_recognition.views import Box, TrackedObject
from icub_recognition.world.model import MOST_PLACES, Scan, World
from support import camera_messages, read_lines, view_of, write_bag


def test_boxes_stand_on_the_table_with_their_true_size_and_yaw():
    errors = np.array([one[1:] for one in errors_on_a_drive(seed=0, frames=20)])
    assert (errors <= BOUNDS).all(axis=1).mean() >= 0.95


def test_replay_takes_each_pose_from_tf_at_the_images_own_time(cli, tmp_path):
    book, moments = Standing("red book", 0.05, yaw=0.5), []
    for index in range(6):  # the transforms lie between the images, and are recorded late
        stamp = SECOND + index * SECOND // 10
        moment = stamp - SECOND // 20
        between = transforms(pose_of(head_at(0.04 * (index - 0.5))), moment, "camera")
        sent = camera_messages(frame_of(head_at(0.04 * index), [book]), stamp) if index < 5 else {}
        moments.append((stamp, sent | {"tf": between}))
    bag, out = write_bag(tmp_path / "bag", moments), tmp_path / "out"
    cli("replay", bag, "scene:=table", "world_frame:=map", "--output", out)
    poses = [one["pose"] for line in read_lines(out) for one in line["objects"]]
    assert [pose["frame_id"] for pose in poses] == ["map"] * 5
    assert np.abs([pose["position"] - book.centre for pose in poses]).max() < 0.01
    assert "does not connect" in cli("replay", bag, "scene:=table", "world_frame:=odom")


def test_a_transform_is_never_extrapolated_and_a_bag_may_loop():
    tree, poses = Transforms(), [pose_of(head_at(angle)) for angle in (0, 0.2)]
    for second, pose in enumerate(poses, 10):
        tree.add(transforms(pose, second * SECOND, "camera"), is_static=False)
    assert tree.lookup("map", "camera", 11 * SECOND) == pytest.approx(poses[1])
    for second in (9, 12):
        with pytest.raises(TransformError, match="at the image's time"):
            tree.lookup("map", "camera", second * SECOND)
    tree.add(transforms(poses[0], SECOND, "camera"), is_static=False)
    assert tree.lookup("camera", "map") == pytest.approx(np.linalg.inv(poses[0]))


def test_over_a_long_history_each_place_is_listed_once_as_it_was_last_seen():
    """Objects of two kinds stand at fixed places, and two cameras see some of them at a time."""
    rng, world, view = random.Random(0), World("map"), view_of("blue can", 0)
    kinds = {place: 1 + place % 2 for place in range(MOST_PLACES)}
    in_view, ever_seen, tracks = {"head": set(), "wrist": set()}, set(), {}
    for step in range(1, 2000):
        camera = rng.choice(list(in_view))
        now = {
            place for place in kinds if rng.random() < (0.7 if place in in_view[camera] else 0.1)
        }
        tracks |= {(camera, place): 100 * step + place for place in now - in_view[camera]}
        in_view[camera], ever_seen = now, ever_seen | now
        objects = [
            (
                TrackedObject(
                    tracks[camera, at],
                    Box(0, 0, 9, 9),
                    view,
                    np.array([at, 0, 1.0]),
                    np.full(3, 0.1),
                ),
                Answer("a name", None, 0.9, (), object_id=kinds[at]),
            )
            for at in now
        ]
        world.observe(Scan(camera, step, camera, np.eye(4), objects))
        found = [(one.solid.centre[0], is_in_view) for one, is_in_view in world.find({1})]
        visible = set.union(*in_view.values())
        assert sorted(found) == sorted((at, at in visible) for at in ever_seen if kinds[at] == 1)
        assert found == sorted(found, key=lambda entry: not entry[1])
