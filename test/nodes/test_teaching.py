import signal
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest
from rclpy.action import ActionClient
from std_msgs.msg import String

from benchmarks import data
from benchmarks.system import running
from icub_recognition.action import Teach
from icub_recognition.msg import RecognizedObjects, Take, TakeProgress
from icub_recognition.srv import (
    ForgetObject,
    LearnObject,
    ListHistory,
    MergeObjects,
    Redo,
    RenameObject,
    RestoreObject,
    SetCategory,
    Undo,
)
from support import read_lines


def test_learn_rename_forget_and_restore_by_service(robot):
    takes = robot.client.listen(Take, "teacher/takes")
    (untaught,) = robot.show("red book")
    assert (untaught.label, untaught.has_position) == ("", True)
    learnt = robot.learn(" Anna's book ", category="book")
    assert learnt.success
    assert (robot.known()["Anna's book"].views, robot.known()["Anna's book"].category) == (
        learnt.views,
        "book",
    )
    robot.names("Anna's book")
    take = robot.wait_for(lambda: takes and takes[0], "the take")
    assert (take.label, take.track_id, take.views) == (
        "Anna's book",
        untaught.track_id,
        learnt.views,
    )

    assert robot.call(RenameObject, "rename_object", label="anna's BOOK", new_label="novel").success
    robot.names("novel")
    assert robot.call(ForgetObject, "forget_object", label="novel").success
    robot.names("")
    assert "no object called" in robot.call(ForgetObject, "forget_object", label="novel").message
    assert robot.call(RestoreObject, "restore_object", label="novel").success
    robot.names("novel")


def test_services_act_by_id_and_undo_takes_back_what_any_caller_did(robot):
    robot.show("red book")
    book = robot.learn("book", duration=2.0).object_id
    assert robot.call(RenameObject, "rename_object", object_id=book, new_label="novel").success
    robot.names("novel")
    assert robot.answers[-1].objects[0].object_id == book
    robot.show("blue can")
    can = robot.learn("can").object_id
    before = robot.known()
    assert robot.call(SetCategory, "set_category", object_id=book, category="paper").success
    assert robot.call(MergeObjects, "merge_objects", object_id=can, into_label="novel").success
    assert robot.known()["novel"].views == before["novel"].views + before["can"].views
    merge = robot.call(ListHistory, "list_history").last
    assert (merge.kind, merge.description) == ("merge", "merging can into novel")
    assert robot.call(Undo, "undo", change_id=merge.id).success
    assert not robot.call(Undo, "undo", change_id=merge.id).success
    robot.say("undo", "I took back setting the category of novel")
    assert robot.known() == before
    assert robot.call(Redo, "redo").success
    assert robot.known()["novel"].category == "paper"
    assert not robot.call(ForgetObject, "forget_object", object_id=2**64 - 1).success


def test_a_rename_during_a_take_does_not_split_the_object(robot):
    robot.show("red book")
    book = robot.learn("book").object_id
    progress = robot.client.listen(TakeProgress, "teacher/progress")
    call = robot.client.start_call(LearnObject, "learn_object", label="book", duration=3.0)
    robot.wait_for(lambda: progress and progress[-1].running and progress[-1].views > 3, "views")
    assert robot.call(RenameObject, "rename_object", label="book", new_label="novel").success
    assert robot.wait_for(call.result, "the take").object_id == book
    assert list(robot.known()) == ["novel"]


@pytest.mark.parametrize(
    ("shown", "fields", "cause"),
    [
        (None, {"label": "mug"}, "No object is in view"),
        ("blue can", {"label": " "}, "empty"),
        ("blue can", {"label": "x" * 101}, "limit"),
        ("blue can", {"label": "mug", "duration": float("nan")}, "duration"),
        ("blue can", {"label": "mug", "track_id": 7}, "track id 7"),
    ],
)
def test_a_take_that_cannot_be_says_why_and_learns_nothing(robot, shown, fields, cause):
    robot.show(shown)
    answer = robot.learn(**fields)
    assert not answer.success
    assert cause in answer.message
    assert not robot.known()


def test_the_action_reports_progress_blocks_a_second_take_and_can_be_cancelled(robot):
    robot.show("blue can")
    action, feedback = ActionClient(robot.client.node, Teach, "teach"), []
    robot.wait_for(action.server_is_ready, "the action")

    def start(duration):
        sent = action.send_goal_async(Teach.Goal(label="can", duration=duration), feedback.append)
        return robot.wait_for(sent.result, "the goal")

    goal = start(60.0)
    robot.wait_for(lambda: feedback and feedback[-1].feedback.views > 1, "views")
    assert "already running" in robot.learn("other").message
    goal.cancel_goal_async()
    assert not robot.wait_for(goal.get_result_async().result, "the result").result.success
    assert not robot.known()
    assert robot.wait_for(start(1.0).get_result_async().result, "the result").result.success
    assert list(robot.known()) == ["can"]


def test_of_two_calls_at_once_the_first_is_taught(robot):
    robot.show("blue can")
    first = robot.client.start_call(LearnObject, "learn_object", label="can", duration=1.0)
    assert "already running" in robot.learn("other").message
    assert robot.wait_for(first.result, "the take").success


def test_an_object_swapped_in_during_a_take_is_not_learnt(robot):
    robot.show("blue can")
    progress = robot.client.listen(TakeProgress, "teacher/progress")
    call = robot.client.start_call(LearnObject, "learn_object", label="can", duration=3.0)
    # Less than a tenth of the take would count as a slip of the tracker.
    robot.wait_for(lambda: progress and progress[-1].views > 5, "views")
    robot.show("red book")
    assert "I left out" in robot.wait_for(call.result, "the take").message
    assert "show the first object again" in {one.hint for one in progress}
    robot.names("")
    robot.show("blue can")
    robot.names("can")


def test_a_conversation(robot):
    takes = robot.client.listen(Take, "teacher/takes")
    robot.show("blue can")
    robot.say("WHAT IS THIS", "What do you call it?")
    robot.say("a blue can, it's a kind of packet", "I learnt blue can")
    robot.names("blue can")
    robot.say("what's that?", "I see blue can.")
    robot.say("Where is the can?", " m from my camera")
    robot.say("no, this is a tin", "I took back the name blue can")
    robot.names("tin")
    robot.show("juice box")
    time.sleep(0.5)
    robot.say("That is nothing.", "no attention")
    robot.wait_for(lambda: not robot.answers[-1].objects, "the background to go unreported")
    robot.say("what do you know?", "I know tin.")
    robot.say("undo", "took back")
    robot.names("")
    robot.wait_for(lambda: takes[-1].taken_back, "the announcement")
    assert [take.label for take in takes if take.taken_back] == [""]
    assert [take.label for take in takes if take.id == takes[0].id] == ["blue can", "tin"]
    robot.say("forget everything", "Shall I")
    robot.say("yes", "Forgot tin")
    assert not robot.known()


def test_a_spoken_name_is_read_back_and_stop_cancels(robot):
    robot.show("red book")
    robot.say("This is a novel.", "Did you say novel?", topic="heard")
    robot.say("Yes.", "Learning novel", topic="heard")
    robot.say("Stop!", "cancelled", topic="heard")
    assert not robot.known()


def test_talk_in_a_terminal(robot, cli):
    robot.show("tea tin")
    said = cli("talk", "this is a tin", "what do you know?", f"namespace:={robot.system.namespace}")
    assert "robot: I learnt tin" in said
    assert said.endswith("robot: I know tin.\n")


def test_the_guided_recording_is_in_icubworlds_layout_and_replays(robot, cli, tmp_path):
    robot.show("toy block")
    robot.say("record the ../block, it's a kind of toy", "I have recorded")
    folder = robot.recordings / "toy/toy1"
    assert (folder / "label.txt").read_text() == "../block\n"
    assert {f.parts[-2] for f in folder.glob("*/day1")} == {
        "ROT2D",
        "ROT3D",
        "SCALE",
        "TRANSL",
        "MIX",
    }
    cli("replay", folder / "MIX/day1", "--output", tmp_path / "out")
    lines = read_lines(tmp_path / "out")
    assert len(lines) == len(list(folder.glob("MIX/day1/depth/*.png"))) >= 3
    assert all(0.4 < line["objects"][0]["position"][2] < 0.8 for line in lines)
    assert not list(robot.recordings.glob(".take*"))
    robot.say("undo", "I took back")
    robot.wait_for(lambda: not (folder / "MIX").exists(), "the last take to be withdrawn")


@pytest.mark.long
def test_the_real_book_is_taught_corrected_undone_and_restored_live(cartons_memory, cli):
    frames = data.book_frames()

    def play(system, frames):
        """As an iCub sends them: with no stamps."""
        answers = system.client.listen(RecognizedObjects, "recognized_objects")
        for frame in frames:
            system.client.publish_frame(frame, 0)
            time.sleep(0.08)
        return [one.objects[0].label for one in answers.copy() if one.objects]

    @contextmanager
    def started():
        with running(memory=cartons_memory) as system:
            answers = system.client.listen(RecognizedObjects, "recognized_objects")
            with system.camera(lambda _: frames[0], rate=10, stamp=0):
                system.client.wait_for(lambda: answers, "a first answer")
            yield system

    def talk(system, *sentences):
        return cli("talk", *sentences, f"namespace:={system.namespace}")

    with started() as system:
        call = system.client.start_call(LearnObject, "learn_object", label="mug", duration=8.5)
        assert play(system, frames[:100]).count("") >= 80
        assert system.client.wait_for(call.result, "the take").views >= 40
        with system.camera(lambda index: frames[105 + index % 15], rate=10, stamp=0):
            said = talk(system, "no, this is a book")
            if "you taught me as mug?" in said:  # if the tracker lost it on the way
                talk(system, "yes")
        assert "mug" not in cli("objects", "list", "--memory", cartons_memory)
    with started() as system:
        assert play(system, frames[100:]).count("book") >= 80
        talk(system, *["undo"] * (1 + ("you taught me" in said)))
        assert play(system, frames[105:125]).count("mug") >= 16
        assert system.client.call(ForgetObject, "forget_object", label="mug").success
        assert "mug" not in play(system, frames[105:125])
        talk(system, "restore the mug")
        assert play(system, frames[105:125]).count("mug") >= 16


def test_without_the_speech_extra_it_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "soxr.py").write_text("raise ModuleNotFoundError(name='soxr')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with running(nodes="speech") as system:
        assert system.launcher.processes["speech"].wait(60) == 2
        assert "pip install '.[speech]'" in system.log()


@pytest.mark.long
def test_teaching_by_voice(start_robot, tmp_path):
    soundfile = pytest.importorskip("soundfile")
    import numpy as np
    import soxr

    from benchmarks.voices import silence, spoken

    parts = [silence(1), spoken("This is a lemon."), silence(3), spoken("Yes."), silence(1)]
    sound = soxr.resample(np.concatenate(parts), 16_000, 44_100)
    soundfile.write(tmp_path / "teacher.wav", np.c_[sound, sound], 44_100)
    with start_robot(speech=True, speech_input=tmp_path / "teacher.wav", take_duration=1) as robot:
        heard = robot.client.listen(String, "teacher/heard")
        robot.show("juice box")
        robot.wait_for(lambda: len(heard) == 2, "two sentences", timeout=600)
        robot.hears("I learnt lemon")


@pytest.mark.long
def test_teaching_through_a_microphone(start_robot, microphone, tmp_path):
    from benchmarks.voices import spoken

    def speak(text):
        pytest.importorskip("soundfile").write(tmp_path / "said.wav", spoken(text), 16_000)
        subprocess.run(["paplay", tmp_path / "said.wav"], check=True)

    with start_robot(speech=True, take_duration=1) as robot:
        robot.show("juice box")
        robot.wait_for(lambda: "Listening" in robot.system.log(), "speech", timeout=600)
        time.sleep(2)  # the server's silence comes in pieces of that length at first
        speak("This is a lemon.")
        robot.hears("Did you say lemon?")
        speak("Yes.")
        robot.hears("I learnt lemon")


@contextmanager
def lesson_stopped_while_saving(robot):
    """Yields the call to learn "book". Recognition gets to it when the block ends."""
    robot.show("red book")
    progress = robot.client.listen(TakeProgress, "teacher/progress")
    recognition = robot.system.launcher.processes["recognition"]
    call = robot.client.start_call(LearnObject, "learn_object", label="book", duration=1.0)
    robot.wait_for(lambda: progress and progress[-1].views, "views")
    recognition.send_signal(signal.SIGSTOP)
    try:
        robot.wait_for(lambda: progress[-1].progress == 1, "the take's end")
        robot.client.publisher(String, "teacher/utterance").publish(String(data="stop"))
        reports = len(progress)
        robot.wait_for(lambda: len(progress) > reports, "one more report")
        yield call
    finally:
        recognition.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("delay", [0, pytest.param(7, marks=pytest.mark.long)])
def test_a_stop_that_comes_while_the_take_is_being_saved_takes_it_back(robot, delay):
    with lesson_stopped_while_saving(robot) as call:
        time.sleep(delay)  # a lesson that gets no answer is sent again
    assert "cancelled" in robot.wait_for(call.result, "an answer").message
    assert not robot.known()


@pytest.mark.long
def test_a_stop_says_that_it_came_too_late_if_another_change_has_followed(robot):
    robot.show("tea tin")
    tin, names = robot.learn("tin").object_id, (f"tin {number}" for number in count())
    with lesson_stopped_while_saving(robot) as call:
        pass
    while not call.done():  # one of these waits behind the lesson, and so comes before its undo
        robot.call(RenameObject, "rename_object", object_id=tin, new_label=next(names))
    assert "too late to stop" in call.result().message
    assert "book" in robot.known()
