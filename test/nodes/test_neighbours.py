"""What other nodes and programs may do beside ours."""

import time

import cv2
import pytest

from benchmarks.system import running
from icub_recognition.msg import RecognizedObjects, TrackedObject, TrackedObjects
from icub_recognition.nodes.common import messages
from icub_recognition.srv import DeleteViews, LearnObject, ListObjects
from support import view_of


def test_sixteen_calls_at_once_are_all_answered(robot):
    robot.show("red book")
    calls = [
        robot.client.start_call(LearnObject, "learn_object", label=f"book {n}", duration=1.0)
        for n in range(16)
    ]
    answers = [robot.wait_for(call.result, "an answer") for call in calls]
    assert sum(answer.success for answer in answers) == len(robot.known()) == 1
    assert not robot.call(DeleteViews, "delete_views", view_id=2**64 - 1).success


def test_too_many_objects_are_refused_and_a_nan_is_no_position():
    with running(nodes="recognition") as system:
        client, header = system.client, messages.to_header(time.time_ns(), "camera")
        answers = client.listen(RecognizedObjects, "recognized_objects")
        publisher = client.publisher(TrackedObjects, "tracked_objects")
        one = TrackedObject(has_position=True)
        one.position.x, one.view.crop = (
            float("nan"),
            messages.to_image(view_of("blue can", 0).image, header),
        )
        for count, is_done in (
            (101, lambda: "100 objects at most" in system.log()),
            (1, lambda: answers),
        ):
            message = TrackedObjects(header=header, objects=[one] * count)
            client.wait_for(
                lambda m=message, d=is_done: d() or publisher.publish(m) or time.sleep(0.2), "it"
            )
        assert [one.has_position for one in answers[0].objects] == [False]


def test_the_commands_change_a_running_memory_through_its_services(cli, memory, tmp_path):
    (photos := tmp_path / "photos/box").mkdir(parents=True)
    cv2.imwrite(str(photos / "1.png"), view_of("juice box", 0).image[..., ::-1])
    with running(nodes="recognition", memory=memory) as system:
        cli("learn", photos.parent, "--whole", "--memory", memory)
        cli("objects", "rename", "blue can", "tin", "--memory", memory)
        assert "no object" in cli("objects", "forget", "blue can", "--memory", memory, status=1)
        known = system.client.call(ListObjects, "list_objects").objects
        assert [one.label for one in known] == ["box", "red book", "tin"]


@pytest.mark.long
def test_an_optional_node_that_cannot_start_takes_no_other_with_it(tmp_path):
    pytest.importorskip("silero_vad")
    with running(nodes="recognition", speech=True, speech_input=tmp_path / "no.wav") as system:
        system.client.wait_for(lambda: "speech" not in system.launcher.processes, "its end", 60)
        assert "no.wav" in system.log()
        assert system.client.call(ListObjects, "list_objects").success
