import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from benchmarks.system import repeating, running
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.camera.frame import from_time
from icub_recognition.msg import RecognizedObjects, TrackedObject, TrackedObjects
from icub_recognition.nodes.common import messages
from icub_recognition.srv import LearnObject
from icub_recognition.views import Box
from situations import NAME, SITUATIONS, true_position
from support import camera_messages, frame_of, true_box, view_of


def publishing(client, messages_at, qos=lambda message: 10):
    def publish(index):
        for topic, message in messages_at(index, time.time_ns()).items():
            client.publisher(type(message), topic, qos(message)).publish(message)

    return repeating(publish, rate=10)


def status_with(system, text, node="tracker"):
    reports = system.client.listen(DiagnosticArray, "/diagnostics")

    def matching():
        statuses = (status for report in reports.copy() for status in report.status)
        return next(
            (
                s
                for s in statuses
                if s.name.endswith(f"{system.namespace}/{node}") and text in s.message
            ),
            None,
        )

    return system.client.wait_for(matching, f"a status with {text!r}")


# Replay faces all the situations in every run. These have code of their own in the node.
LIVE = ("like an iCub", "free-running", "only compressed", "short data", "like an ergoCub")


@pytest.mark.parametrize(
    "name",
    [name if name in LIVE else pytest.param(name, marks=pytest.mark.long) for name in SITUATIONS],
)
def test_what_real_cameras_send(name):
    situation = SITUATIONS[name]
    with (
        running(nodes="tracker", **situation.settings) as system,
        publishing(system.client, situation.messages),
    ):
        tracked = system.client.listen(TrackedObjects, "tracked_objects")
        if situation.is_refused:
            assert status_with(system, situation.says).level == b"\x02"
            tracked.clear()  # before camera_info came, there was no way to know
            time.sleep(0.3)
            assert not tracked
        else:
            system.client.wait_for(lambda: len(tracked) > 6, "frames")
            (found,) = tracked[-1].objects
            assert Box.from_roi(found.roi).iou(true_box(NAME)) > 0.8
            assert from_time(tracked[-1].header.stamp) > 0
            assert found.has_position == situation.has_position
            if found.has_position:
                assert messages.from_xyz(found.position) == pytest.approx(true_position(), abs=0.02)
        assert system.log().count(situation.says) == 1 or not situation.says
        assert "Traceback" not in system.log()


def test_best_effort_images_and_camera_info_latched_once():
    with running(nodes="tracker") as system:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

        def sent(index, stamp):
            return {
                t: m
                for t, m in camera_messages(frame_of(NAME), stamp).items()
                if "image" in t or not index
            }

        tracked = system.client.listen(TrackedObjects, "tracked_objects")
        with publishing(
            system.client,
            sent,
            lambda m: latched if isinstance(m, CameraInfo) else qos_profile_sensor_data,
        ):
            assert system.client.wait_for(
                lambda: tracked and tracked[-1].objects[0].has_position, "a position"
            )


@pytest.mark.long
def test_a_silent_eye_is_named_and_the_camera_may_come_back(cli):
    def one_eye(_, stamp):
        sent = camera_messages(frame_of(NAME), stamp)
        return {"left/image_raw": sent["left/image_raw"], "other/image": sent["right/image_raw"]}

    with running(nodes="tracker") as system:
        tracked = system.client.listen(TrackedObjects, "tracked_objects")
        with publishing(system.client, one_eye):
            message = status_with(
                system, f"No frames: nothing publishes {system.namespace}/right/image_raw."
            ).message
            assert f"{system.namespace}/other/image" in message
            said = cli("doctor", f"namespace:={system.namespace}", status=1)
            assert "right_topic:=" in said
            assert "icub-recognition run nodes:=recognition" in said
        for _ in range(2):
            tracked.clear()
            with system.camera(lambda _: frame_of(NAME), rate=10):
                system.client.wait_for(lambda: tracked, "frames")
            status_with(system, "has a publisher but is silent")


def test_a_camera_faster_than_the_nodes_has_frames_skipped_and_counted():
    with running(nodes="tracker") as system, system.camera(lambda _: frame_of(NAME), rate=400):
        time.sleep(1)
        status_with(system, "Running")
        figures = {entry.key: entry.value for entry in status_with(system, "Running").values}
        assert int(figures["skipped frames"]) > 0
        assert int(figures["frames"]) > 0


def test_with_sim_time_unstamped_frames_get_the_bags_time_and_a_scratch_memory():
    def looping_bag(index, _):
        return {
            "/clock": Clock(clock=messages.to_time((50 + index % 5) * 10**8))
        } | camera_messages(frame_of(NAME), 0)

    with running(use_sim_time=True, memory="") as system, publishing(system.client, looping_bag):
        answers = system.client.listen(RecognizedObjects, "recognized_objects")
        system.client.wait_for(
            lambda: len({a.objects[0].track_id for a in answers.copy()}) > 2, "two loops"
        )
        assert answers[-1].header.stamp.sec == 5
        assert "scratch memory" in system.log()


def test_every_output_of_a_frame_has_its_stamp(robot):
    kinds = {
        "recognized_objects": RecognizedObjects, "gaze_target": PointStamped, "gaze_pixel/left": PointStamped,
        "object_points": PointCloud2, "debug_image": Image, "tracked/left/image": Image,
        "tracked/depth/image": Image, "tracked/left/camera_info": CameraInfo,
    }  # fmt: skip
    robot.show("blue can")
    received = {topic: robot.client.listen(kind, topic, keep=20) for topic, kind in kinds.items()}
    markers = robot.client.listen(MarkerArray, "markers")

    def common_frame():
        by_stamp = {
            t: {from_time(m.header.stamp): m for m in r.copy()} for t, r in received.items()
        }
        stamps = set.intersection(*map(set, by_stamp.values()))
        return stamps and {topic: by_stamp[topic][max(stamps)] for topic in kinds}

    frame = robot.wait_for(common_frame, "all the outputs")
    (can,) = frame["recognized_objects"].objects
    points = np.frombuffer(frame["object_points"].data, np.float32).reshape(-1, 4)[:, :3]
    assert points.mean(axis=0) == pytest.approx(messages.from_xyz(can.position), abs=1e-4)
    assert frame["gaze_target"].point == can.position
    assert (decode_colour(frame["debug_image"]) != decode_colour(frame["tracked/left/image"])).any()
    assert [marker.text for marker in robot.wait_for(lambda: markers, "markers")[-1].markers] == [
        "",
        "",
        "unknown",
    ]


def set_parameter(robot, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return robot.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]


def test_parameters_change_while_running_and_bad_ones_are_refused(robot):
    assert set_parameter(robot, "tracker", "scene", "centre").successful
    assert not robot.show(None)[0].has_position
    assert set_parameter(robot, "tracker", "scene", "auto").successful
    assert set_parameter(robot, "tracker", "min_range", 1).successful
    assert not robot.show("blue can")
    assert "below max_range" in set_parameter(robot, "tracker", "max_range", 0.5).reason
    assert set_parameter(robot, "tracker", "min_range", 0.15).successful
    assert "held, table" in set_parameter(robot, "tracker", "scene", "floor").reason
    assert "Cannot read" in set_parameter(robot, "tracker", "ignore_mask", "/no/such.png").reason
    assert "scenne" in set_parameter(robot, "tracker", "scenne", "held").reason
    assert not set_parameter(robot, "tracker", "left_topic", "elsewhere").successful
    (described,) = robot.call(
        DescribeParameters, "tracker/describe_parameters", names=["max_range"]
    ).descriptors
    assert (described.floating_point_range[0].to_value, "farther" in described.description) == (
        20,
        True,
    )
    assert robot.show("blue can")


def test_enable_pauses_and_resumes(robot, cli):
    assert robot.call(SetBool, "enable", data=False).success
    assert "Paused" in cli("doctor", f"namespace:={robot.system.namespace}")
    robot.answers.clear()
    time.sleep(0.4)
    assert not robot.answers
    robot.call(SetBool, "enable", data=True)
    assert robot.show("blue can")


def test_vision_msgs_where_they_are_installed(robot):
    vision = pytest.importorskip("vision_msgs.msg")
    robot.show("blue can")
    robot.learn("blue can")
    topics = {
        "detections_2d": vision.Detection2DArray,
        "detections_3d": vision.Detection3DArray,
    }
    received = [robot.client.listen(kind, topic) for topic, kind in topics.items()]
    robot.wait_for(lambda: all(received), "both")
    flat, solid = (one[-1] for one in received)
    assert flat.detections[0].results[0].hypothesis.class_id == "blue can"
    assert 0.4 < solid.detections[0].bbox.center.position.z < 0.8


def test_another_detector_may_send_bare_crops():
    def detection(index, stamp):
        header, tracked = messages.to_header(stamp, "camera"), TrackedObject(track_id=1)
        if index % 2:  # every other message is of no use, and must do no harm
            tracked.view.crop = messages.to_image(view_of(NAME, index % 60).image, header)
        return {"tracked_objects": TrackedObjects(header=header, objects=[tracked])}

    with running(nodes="acquisition,recognition") as system, publishing(system.client, detection):
        answers = system.client.listen(RecognizedObjects, "recognized_objects")
        assert system.client.call(LearnObject, "learn_object", label="book", duration=2.0).success
        system.client.wait_for(
            lambda: answers and answers[-1].objects[0].label == "book", "the book"
        )


def test_another_detectors_boxes_are_tracked_where_vision_msgs_is_installed():
    vision = pytest.importorskip("vision_msgs.msg")

    def sent(_, stamp):
        camera, detection, box = (
            camera_messages(frame_of(NAME), stamp),
            vision.Detection2D(),
            true_box(NAME),
        )
        detection.bbox.center.position.x, detection.bbox.center.position.y = box.centre
        detection.bbox.size_x, detection.bbox.size_y = float(box.width), float(box.height)
        header = camera["left/image_raw"].header
        return camera | {"boxes": vision.Detection2DArray(header=header, detections=[detection])}

    with (
        running(nodes="tracker", detections_topic="boxes") as system,
        publishing(system.client, sent),
    ):
        tracked = system.client.listen(TrackedObjects, "tracked_objects")
        system.client.wait_for(
            lambda: sum(bool(one.objects) for one in tracked.copy()) > 5, "objects"
        )
        objects = [one for message in tracked.copy() for one in message.objects]
        assert len({one.track_id for one in objects}) == 1
        assert Box.from_roi(objects[-1].roi).iou(true_box(NAME)) > 0.8
