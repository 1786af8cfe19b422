"""find_object, TF and several cameras, on the running nodes."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from std_msgs.msg import String
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

from benchmarks import orbit
from benchmarks.orbit import Standing, head_at
from benchmarks.system import repeating, running
from icub_recognition.files import config_folder
from icub_recognition.msg import RecognizedObjects, SupportPlane
from icub_recognition.nodes.common.messages import from_xyz
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.settings import TrackerSettings
from icub_recognition.srv import FindObject
from support import camera_messages

LEFT, RIGHT, BOOK = Standing("blue can", -0.25), Standing("blue can", 0.25), Standing("red book", 0)
AHEAD = head_at(0)
AWAY = replace(AHEAD, tilt=0.3)


@cache
def frame_of(head, *objects):
    return orbit.frame_of(head, list(objects))


@pytest.fixture(scope="module")
def _taught(tmp_path_factory):
    """It knows the can as "white mug", a kind of cup, and the book as чашка."""
    with Recognizer(memory := tmp_path_factory.mktemp("taught") / "objects.db") as recognizer:
        for label, category, one in (("white mug", "cup", LEFT), ("чашка", None, BOOK)):
            for shown in (one, one._replace(x=0.25)):
                tracker = Tracker(TrackerSettings("table"))
                view = tracker.process(frame_of(AHEAD, shown)).objects[0].view
                recognizer.learn(label, [view.image], category, [view.mask])
    return memory


@pytest.fixture
def taught(_taught, tmp_path):
    return shutil.copy(_taught, tmp_path)


class Cameras:
    """Publishes what each camera is set to see, with its TF."""

    def __init__(self, system):
        self.client, self.frames, self.has_tf = system.client, {}, True

    def publish(self, _):
        stamp = time.time_ns()
        for name, frame in self.frames.copy().items():
            if self.has_tf:
                tf = orbit.transforms(frame.pose, stamp, f"{name}optical")
                self.client.publisher(TFMessage, "/tf").publish(tf)
            for topic, message in camera_messages(frame, stamp).items():
                message.header.frame_id = f"{name}optical"
                self.client.publisher(type(message), name + topic).publish(message)

    def find(self, query, **fields):
        return self.client.call(FindObject, "find_object", 120, query=query, **fields)

    def finds(self, query, *in_view):
        def as_expected():
            answer = self.find(query)
            return tuple(one.in_view for one in answer.objects) == in_view and answer

        return self.client.wait_for(as_expected, f"{query} to be {in_view}", 40)


@contextmanager
def robot_with(memory, **settings):
    settings = {"world_frame": "map", "depth_topic": "depth/image_raw", "scene": "table"} | settings
    with running(memory=memory, **settings) as system:
        cameras = Cameras(system)
        with repeating(cameras.publish, rate=8):
            yield system, cameras


def places(answer):
    return sorted(from_xyz(one.pose.pose.position).tolist() for one in answer.objects)


def near(*objects):
    return pytest.approx(np.array(sorted(one.centre.tolist() for one in objects)), abs=0.015)


@pytest.mark.long
def test_an_object_is_remembered_across_a_restart_until_its_place_is_seen_empty(taught):
    with robot_with(taught, publish_tf=True) as (system, cameras):
        client = system.client
        planes, tf = client.listen(SupportPlane, "support_plane"), client.listen(TFMessage, "/tf")
        cameras.frames[""] = frame_of(AHEAD, LEFT, BOOK, RIGHT)
        answer = cameras.finds("mugs", True, True)
        assert sorted(one[1] for one in places(answer)) == pytest.approx([-0.25, 0.25], abs=0.015)
        assert cameras.finds("cup", True, True).objects[0].label == "white mug"
        assert "Did you mean" in cameras.find("whiet mug").message
        assert planes[-1].coefficients[3] == pytest.approx(0.8 * np.sin(0.6), abs=0.005)
        assert cameras.finds("чашка", True).objects[0].place == "0.66 m ahead"
        frames = {one.child_frame_id for message in tf.copy() for one in message.transforms}
        assert f"{system.namespace[1:]}/objects/object_2" in frames

        example = [sys.executable, config_folder().parent / "examples/find_the_mug.py", "чашка"]
        remapping = "--ros-args", "-r", f"__ns:={system.namespace}"
        said = subprocess.check_output([*example, *remapping], text=True, timeout=120)
        printed = re.search(r"чашка is at \((.+)\) m in base_link", said)[1].split(",")
        assert list(map(float, printed)) == pytest.approx([0.66, 0, BOOK.centre[2]], abs=0.01)

        cameras.frames[""] = frame_of(AWAY)
        cameras.finds("mug", False, False)
    with robot_with(taught) as (system, cameras):
        replies = system.client.listen(String, "teacher/reply")
        voice = system.client.publisher(String, "teacher/utterance")
        cameras.frames[""] = frame_of(AWAY)
        assert places(cameras.finds("чашка", False)) == near(BOOK)
        system.client.wait_for(voice.get_subscription_count, "a listener")
        cameras.frames[""] = frame_of(AHEAD, LEFT)
        assert places(cameras.finds("mug", True)) == near(LEFT)
        cameras.finds("чашка")
        voice.publish(String(data="where is the mug?"))
        reply = system.client.wait_for(lambda: replies, "a reply")[0].data
        assert reply == "I see white mug 0.66 m ahead and 0.25 m to my left."


def test_with_search_it_looks_at_once_and_says_what_it_lacks(taught):
    with robot_with(taught, scene="held") as (system, cameras):
        answers = system.client.listen(RecognizedObjects, "recognized_objects", keep=1)
        cameras.has_tf, cameras.frames[""] = False, frame_of(AHEAD, BOOK)
        system.client.wait_for(lambda: answers, "frames")
        assert not cameras.find("чашка").objects
        answer = cameras.find("чашка", search=True)
        assert [(one.in_view, one.pose.header.frame_id) for one in answer.objects] == [
            (True, "optical")
        ]
        assert "TF does not connect" in answer.message


def test_a_head_and_a_wrist_camera_share_one_world(taught, cli):
    with robot_with(taught) as (system, cameras):
        wrist = {"left_topic": "wrist/left/image_raw", "depth_topic": "wrist/depth/image_raw"}
        wrist |= {"nodes": "tracker", "camera_name": "wrist", "scene": "table"}
        with running(namespace=system.namespace, **wrist):
            cameras.frames = {"": frame_of(AHEAD, BOOK), "wrist/": frame_of(AHEAD, LEFT, BOOK)}
            cameras.finds("mug", True)
            for _ in range(20):
                assert [one.in_view for one in cameras.find("").objects] == [True, True]
            assert "tracker_wrist" in cli("doctor", f"namespace:={system.namespace}")
            assert system.client.call(SetBool, "enable", data=False).success
            cameras.finds("", False, False)
