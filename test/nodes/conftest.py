from collections import deque
from contextlib import contextmanager

import pytest
from std_msgs.msg import String

from benchmarks.system import running
from icub_recognition.camera.frame import from_time
from icub_recognition.msg import RecognizedObjects
from icub_recognition.srv import ForgetObject, LearnObject, ListObjects
from icub_recognition.teaching.language.parser import Parser
from support import RGBD, frame_of


class Robot:
    """The running nodes, with a teacher before their camera."""

    def __init__(self, system):
        self.system, self.client = system, system.client
        self.call, self.wait_for = self.client.call, self.client.wait_for
        self.shown, self.is_moving, self.frame_shown = None, True, None
        self.answers = self.client.listen(RecognizedObjects, "recognized_objects", keep=1)
        self.replies = self.client.listen(String, "teacher/reply")
        self._voices = {
            t: self.client.publisher(String, f"teacher/{t}") for t in ("utterance", "heard")
        }

    def frame_at(self, index):
        return self.frame_shown or frame_of(self.shown, index % 60 if self.is_moving else 0, RGBD)

    def show(self, name):
        """Returns once the nodes have answered for it."""
        self.shown, since = name, self.client.node.get_clock().now().nanoseconds + 150_000_000

        self.wait_for(
            lambda: self.answers and from_time(self.answers[-1].header.stamp) > since, "an answer"
        )
        return self.answers[-1].objects

    def names(self, label):
        self.wait_for(
            lambda: [one.label for one in self.answers[-1].objects] == [label], repr(label), 10
        )

    def learn(self, label, duration=1.0, **fields):
        return self.call(LearnObject, "learn_object", label=label, duration=duration, **fields)

    def known(self):
        return {known.label: known for known in self.call(ListObjects, "list_objects").objects}

    def say(self, text, expected, topic="utterance"):
        self.wait_for(self._voices[topic].get_subscription_count, "a listener")
        self.replies.clear()
        self._voices[topic].publish(String(data=text))
        return self.hears(expected)

    def hears(self, expected):
        def reply():
            return next((one.data for one in deque(self.replies) if expected in one.data), None)

        return self.wait_for(reply, f"a reply with {expected!r}")


@contextmanager
def _robot(**settings):
    with running(depth_topic="depth/image_raw", **settings) as system:
        robot = Robot(system)
        with system.camera(robot.frame_at, rate=10):
            robot.show(None)
            yield robot


@pytest.fixture(scope="session", autouse=True)
def converted_parser():
    """On a new machine, the first dialogue would wait for its download and conversion."""
    Parser()


@pytest.fixture(scope="session")
def start_robot():
    return _robot


@pytest.fixture(scope="module")
def _shared_robot(tmp_path_factory):
    recordings = tmp_path_factory.mktemp("recordings")
    with _robot(
        console=True, take_duration=1.5, routine_duration=0.5, recordings=recordings
    ) as robot:
        robot.recordings = recordings
        yield robot


@pytest.fixture
def robot(_shared_robot):
    """It knows nothing, and nothing is shown."""
    _shared_robot.call(ForgetObject, "forget_object", everything=True)
    _shared_robot.is_moving = True
    _shared_robot.show(None)
    return _shared_robot
