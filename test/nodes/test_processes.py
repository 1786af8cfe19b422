import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest
from rclpy.action import ActionClient

from benchmarks.system import running
from icub_recognition.action import Teach
from icub_recognition.errors import Error
from icub_recognition.files import config_folder
from icub_recognition.msg import RecognizedObjects, TakeProgress
from icub_recognition.srv import LearnObject, ListObjects

COMMAND = [sys.executable, "-m", "icub_recognition.cli"]


def test_the_demo_teaches_tests_and_leaves_a_video(tmp_path):
    done = subprocess.run(
        [*COMMAND, "demo"], cwd=tmp_path, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Shown the toy block: 'unknown'" in done.stdout
    assert cv2.VideoCapture(str(tmp_path / "demo.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) > 100


@pytest.mark.parametrize(
    ("number", "delay"), [(signal.SIGINT, 0.7), (signal.SIGTERM, 1.5), (signal.SIGINT, 5)]
)
def test_a_signal_at_any_moment_ends_everything_quietly(number, delay):
    process = subprocess.Popen(
        [*COMMAND, "run", "source:=sim"], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    time.sleep(delay)
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_a_misspelt_parameter_given_to_a_node_is_refused_by_name():
    node = [
        sys.executable,
        "-m",
        "icub_recognition.nodes",
        "tracker",
        "--ros-args",
        "-p",
        "min_rang:=1",
    ]
    done = subprocess.run(node, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "Did you mean 'min_range'" in done.stderr


def test_the_files_of_the_working_folder_are_not_imported(tmp_path, monkeypatch):
    (tmp_path / "icub_recognition").mkdir()  # as in ~/.ros, and beside a checkout
    (tmp_path / "rclpy.py").write_text("raise SystemExit(2)")
    monkeypatch.chdir(tmp_path)
    with running(nodes="acquisition") as system:
        assert "empty" in system.client.call(LearnObject, "learn_object").message


def test_a_second_robot_on_the_same_memory_is_turned_away(tmp_path, capsys):
    memory = tmp_path / "a: 1.5 #é.db"
    with (
        running(nodes="recognition", memory=memory),
        pytest.raises(Error),
        running(nodes="recognition", memory=memory),
    ):
        pass
    assert "another program is its writer" in capsys.readouterr().out
    assert memory.exists()


@pytest.mark.long
def test_two_namespaces_share_neither_topics_nor_memory(start_robot):
    with start_robot(memory="") as one, start_robot(memory="") as other:
        one.show("red book")
        assert one.learn("book").success
        assert not other.show(None)
        assert not other.known()
        assert Path(
            os.environ["ROS_HOME"], f"icub_recognition{one.system.namespace}/objects.db"
        ).exists()


def test_each_node_comes_back_after_being_killed_in_a_take(start_robot, tmp_path):
    with start_robot(memory=tmp_path / "objects.db") as robot:
        progress = robot.client.listen(TakeProgress, "teacher/progress")
        for node in ("recognition", "tracker"):
            (before,) = robot.show("red book")
            progress.clear()
            call = robot.client.start_call(LearnObject, "learn_object", label=node, duration=2.0)
            robot.wait_for(lambda: progress and progress[-1].views, "views")
            robot.system.launcher.processes[node].kill()
            assert robot.wait_for(call.result, "the take", 60).success
        assert robot.show("red book")[0].track_id > before.track_id

        assert set(robot.known()) == {"recognition", "tracker"}


@pytest.mark.long
def test_callers_are_answered_when_acquisition_is_stopped_in_their_take(start_robot):
    with start_robot() as robot:
        progress = robot.client.listen(TakeProgress, "teacher/progress")
        action = ActionClient(robot.client.node, Teach, "teach")
        service = robot.client.node.create_client(LearnObject, "learn_object")
        fields = {"label": "half a take", "duration": 60.0}
        robot.show("red book")

        def by_service():
            return robot.client.start_call(LearnObject, "learn_object", **fields)

        def by_action():
            robot.wait_for(action.server_is_ready, "the action")
            goal = action.send_goal_async(Teach.Goal(**fields))
            return robot.wait_for(goal.result, "the goal").get_result_async()

        def is_gone():
            """The service outlives the action by a moment, and a call to it would be lost."""
            return not action.server_is_ready() and not service.service_is_ready()

        for ask, number in ((by_service, signal.SIGINT), (by_action, signal.SIGTERM)):
            progress.clear()
            call = ask()
            robot.wait_for(lambda: len(progress) > 5, "the take")
            robot.system.launcher.processes["acquisition"].send_signal(number)
            answer = robot.wait_for(call.result, "an answer")
            result = getattr(answer, "result", answer)
            assert not result.success
            assert not result.outcome_unknown
            assert "is stopping, so nothing was learnt" in result.message
            robot.wait_for(is_gone, "the old servers to go")
        assert robot.learn("book", duration=2.0).success
        assert list(robot.known()) == ["book"]


@pytest.mark.long
def test_a_change_that_times_out_is_not_called_a_failure(start_robot):
    with start_robot(console=True) as robot:
        robot.show("red book")
        book = robot.learn("book").object_id
        recognition = robot.system.launcher.processes["recognition"]
        recognition.send_signal(signal.SIGSTOP)
        try:
            _, answer = robot.system.post("rename", object_id=book, new_label="novel")
        finally:
            recognition.send_signal(signal.SIGCONT)
        assert "do not know whether the change was made" in answer["error"]
        robot.wait_for(lambda: list(robot.known()) == ["novel"], "the late rename")


@pytest.mark.long
def test_the_console_and_talk_are_answered_when_acquisition_is_killed(start_robot):
    with start_robot(console=True, take_duration=60) as robot, ThreadPoolExecutor() as pool:
        progress = robot.client.listen(TakeProgress, "teacher/progress")
        robot.show("red book")

        def cut_off(work, *arguments, **keywords):
            progress.clear()
            answer = pool.submit(work, *arguments, **keywords)
            robot.wait_for(lambda: len(progress) > 10 or answer.done(), "the take")
            robot.system.launcher.processes["acquisition"].kill()
            robot.wait_for(answer.done, "an answer")
            return answer.result()

        fields = {"label": "book", "category": "", "track_id": 0}
        status, answer = cut_off(robot.system.post, "teach", **fields)
        assert status == 409
        assert "not known whether the take was learnt" in answer["error"]
        talk = [*COMMAND, "talk", "this is a book", f"namespace:={robot.system.namespace}"]
        said = cut_off(subprocess.run, talk, capture_output=True, text=True).stderr
        assert "acquisition node does not answer" in said
        assert not robot.known()


def test_ros2_launch_where_it_is_installed(tmp_path):
    pytest.importorskip("launch_ros")
    pytest.importorskip("message_filters")
    from icub_recognition.nodes.clients.client import Client

    launch = [
        shutil.which("ros2"),
        "launch",
        "icub_recognition",
        "teach.launch.py",
        "source:=sim",
        "namespace:=launched",
    ]
    with subprocess.Popen(launch) as process, Client("test", "launched") as client:
        try:
            client.call(ListObjects, "list_objects", timeout=600)
            answers = client.listen(RecognizedObjects, "recognized_objects")
            client.wait_for(lambda: answers, "frames")
            assert client.call(LearnObject, "learn_object", label="mug", duration=2.0).success
            pytest.importorskip("cv_bridge")
            example = [
                sys.executable,
                config_folder().parent / "examples/save_the_mug.py",
                "--ros-args",
                "-r",
                "__ns:=/launched",
            ]
            assert "mug is at" in subprocess.check_output(
                example, cwd=tmp_path, text=True, timeout=90
            )
        finally:
            process.send_signal(signal.SIGINT)
