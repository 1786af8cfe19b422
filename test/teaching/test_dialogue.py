"""The dialogue's rules, without ROS. test/nodes holds the same talk with the nodes."""

import pytest

from icub_recognition.teaching.commands import parse
from icub_recognition.teaching.dialogue import CONFIRMATION_TIMEOUT
from support import teach, view_of


@pytest.fixture
def robot(local_robot):
    teach(local_robot.recognizer, "tea tin", [0], "mug")
    teach(local_robot.recognizer, "juice box", [0], "The Hobbit", category="cup")
    local_robot.show([view_of("blue can", 0)])
    return local_robot


def test_forgetting_needs_a_yes_and_can_be_undone(robot):
    robot.hear("forget the hobbit", "no", "yes")
    assert robot.known == ["mug", "The Hobbit"]
    robot.hear("forget everything", "yes")
    assert robot.known == []
    robot.hear("undo")
    assert robot.known == ["mug", "The Hobbit"]


def test_a_yes_answers_only_the_last_question_and_only_for_a_while(robot):
    robot.hear("forget everything", "forget the mug", "yes", "yes")
    robot.hear("forget everything", "what do you know?", "yes")
    robot.hear("forget everything")
    robot.hear("yes", after=CONFIRMATION_TIMEOUT + 0.1)
    assert robot.known == ["The Hobbit"]


def test_a_spoken_name_needs_a_yes_only_if_it_is_new(robot):
    assert robot.hear("This is a bowl.", spoken=True) == "Did you say bowl?"
    assert "bowl" not in robot.known
    robot.hear("Yes.", spoken=True)
    assert robot.known == ["bowl", "mug", "The Hobbit"]
    assert "I learnt mug" in robot.hear("This is a mug.", spoken=True, after=20)


def test_talk_in_the_room_changes_nothing_and_gets_no_answer(robot):
    robot.hear(
        "This is a problem.", "Yes.", "Thank you.", "No, this is a bad idea.", "Yes.", spoken=True
    )
    assert (robot.known, robot.replies) == (["mug", "The Hobbit"], [])


def test_it_asks_for_the_name_of_what_it_does_not_know(robot):
    robot.recognizer.set_category("mug", "cup")
    assert robot.hear("what is this") == "I see a cup that I do not know. What do you call it?"
    robot.hear("Anna's cup")
    assert robot.known[0] == "Anna's cup"
    assert "did not understand" in robot.hear("Bob's cup")


def test_its_own_voice_is_no_command_and_spoils_no_question(robot):
    robot.hear("Forget the mug.", "Shall I forget mug?", "forget mug", spoken=True)
    assert len(robot.replies) == 1
    robot.hear("Yes.", spoken=True)
    assert robot.known == ["The Hobbit"]
    robot.hear(
        "what do you know", "what is this", "where is the hobbit", "undo", "blah", "stop", "yes"
    )
    robot.hear("redo", "restore the mug", "no, this is a can", "that is nothing", "undo")
    sentences = [part for reply in robot.replies for part in reply.replace("?", ".").split(".")]
    assert not any(map(parse, sentences))


def test_too_long_a_sentence_or_name_is_refused(robot):
    assert "500 characters" in robot.hear("this is a " + "mug" * 10**6)
    assert "limit is 100" in robot.hear("this is a " + "mug" * 50)


def test_a_spoken_undo_takes_back_only_the_change_that_it_asked_about(robot):
    assert robot.hear("Undo.", spoken=True) == "Shall I take back learning The Hobbit from 1 view?"
    robot.recognizer.rename("mug", "cup")
    assert "Nothing was taken back" in robot.hear("Yes.", spoken=True)
    assert robot.known == ["cup", "The Hobbit"]


def test_a_label_that_begins_with_an_article_is_taught_again_and_restored(robot):
    robot.hear("this is The Hobbit", "forget the hobbit", "yes", "restore The Hobbit")
    assert [(known.label, known.views) for known in robot.recognizer.objects] == [
        ("mug", 1),
        ("The Hobbit", 2),
    ]
    robot.hear("this is a hobbit")
    assert robot.known == ["hobbit", "mug", "The Hobbit"]


@pytest.mark.parametrize(("answers", "learnt"), [(["yes"], "mug"), (["no", "a tin"], "tin")])
def test_when_it_is_unsure_it_asks_and_learns_from_the_answer(robot, answers, learnt):
    robot.recognizer.min_confidence = 1
    robot.show([view_of("tea tin", 2)])
    assert robot.hear("what is this?") == "I am not sure. Is this the mug?"
    assert f"I learnt {learnt} from" in robot.hear(*answers)
    assert sum(known.views for known in robot.recognizer.objects) == 3
