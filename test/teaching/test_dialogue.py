"""The dialogue's rules, without ROS. test/nodes holds the same talk with the nodes."""

import pytest

from icub_recognition.teaching.dialogue.questions import CONFIRMATION_TIMEOUT
from icub_recognition.teaching.dialogue.robot import Located
from support import teach, view_of


@pytest.fixture
def robot(local_robot):
    teach(local_robot.recognizer, "tea tin", [0], "mug")
    teach(local_robot.recognizer, "juice box", [0], "The Hobbit", category="cup")
    local_robot.show([view_of("blue can", 8)])  # of the same kind as both, but like neither
    return local_robot


def test_forgetting_needs_a_yes_and_can_be_undone(robot):
    robot.hear("forget the hobbit", "no", "yes")
    assert robot.known == ["mug", "The Hobbit"]
    robot.hear("forget everything", "yes")
    assert robot.known == []
    robot.hear("undo")
    assert robot.known == ["mug", "The Hobbit"]


def test_a_yes_answers_only_the_last_question_and_a_spoken_one_only_for_a_while(robot):
    robot.hear("forget everything", "forget the mug", "yes", "yes")
    robot.hear("forget everything", "what do you know?", "yes")
    robot.hear("forget everything")
    robot.hear("yes", spoken=True, after=CONFIRMATION_TIMEOUT + 0.1)
    robot.hear("Forget everything.", "Did you have lunch?", "Yes.", spoken=True, after=1)
    assert robot.known == ["The Hobbit"]
    robot.hear("hmm", "ok", after=3600)
    assert robot.known == []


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
    assert "did not understand" in robot.hear("dunno")
    robot.hear("Anna's cup", after=600)
    assert robot.known[0] == "Anna's cup"
    assert 'Try "this is a mug"' in robot.hear("Bob's cup")


def test_its_own_voice_is_no_command_and_spoils_no_question(robot):
    robot.hear("Forget the mug.", "Shall I forget mug?", "forget mug", spoken=True)
    assert len(robot.replies) == 1
    robot.hear("Yes.", spoken=True)
    assert robot.known == ["The Hobbit"]
    robot.hear(
        "what do you know", "what is this", "where is the hobbit", "undo", "blah", "stop", "yes"
    )
    robot.hear("redo", "restore the mug", "no, this is a can", "that is nothing", "undo")
    robot.hear("help", "is this a can?", "stop", "rename the mug to cup", "is there a cup?")
    history, replies = robot.recognizer.history(), list(robot.replies)
    for reply in replies:  # heard so late that they are not known as echoes
        robot.hear(*filter(None, reply.replace("?", ".").split(".")), spoken=True, after=60)
    assert robot.recognizer.history() == history


def test_too_long_a_sentence_or_name_is_refused(robot):
    assert "500 characters" in robot.hear("this is a " + "mug" * 10**6)
    assert "limit is 100" in robot.hear(f'this is a "{"mug" * 50}"')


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


@pytest.fixture
def table(robot):
    """From left to right: the red book and the blue can, which it does not know, and the mug."""
    robot.show([view_of("red book", 0)], [view_of("blue can", 8)], [view_of("tea tin", 0)])
    return robot


@pytest.mark.parametrize(
    ("sentences", "index"),
    [
        (["the left one is a vase"], 0),
        (["the blue one is a vase"], 1),
        (["the one next to the mug is a vase"], 1),
        (["the second one is a vase"], 1),
        (["this is a vase", "the red one"], 0),
        (["this is a vase", "the fourth one", "number 2"], 1),
        (["the green one is a vase", "left"], 0),
        (["what is the one in the middle?", "a vase"], 1),
        (["is the left one a vase?", "yes"], 0),
        (["that's wrong", "a vase", "the mug"], 2),
    ],
)
def test_of_several_objects_the_one_meant_is_learnt(table, sentences, index):
    table.hear(*sentences)
    assert [one.label == "vase" for one in table.in_view()] == [n == index for n in range(3)]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("how many objects are there?", "I see 3 objects, among them white mug."),
        ("what's on the table?", " and white mug."),
        ("is there a mug?", "I see white mug in front of me"),
        ("how many mugs do you see?", "I see 1: white mug."),
        ("where is the whtie mug", "I see white mug"),
        ("is the right one a mug?", "I think so."),
        ("is the right one a spoon?", "I do not think so. I see white mug."),
        ("where was the cup?", "I last saw The Hobbit 1.00 m ahead, 5 minutes ago."),
        ("where is the fork?", "I do not know any fork."),
    ],
)
def test_questions_by_part_of_a_name_or_by_category(table, question, answer):
    table.recognizer.rename("mug", "white mug")
    table.remembered = [Located(2, "The Hobbit", False, "1.00 m ahead", 300)]
    assert answer in table.hear(question)


def test_it_renames_sets_categories_and_merges(robot):
    robot.hear("rename the mug to tea mug", "the tea mug is a kind of tableware")
    assert robot.hear("rename the mug to beaker") == "Shall I rename tea mug to beaker?"
    assert (
        robot.hear("merge the hobbit into the tea mug") == "Shall I merge The Hobbit into tea mug?"
    )
    robot.hear("yes")
    assert [known[1:] for known in robot.recognizer.objects] == [("tea mug", "tableware", 2)]


@pytest.mark.parametrize(("answer", "known"), [("yes", []), ("no", ["mgu"])])
def test_a_name_that_may_be_a_typo_is_read_back(robot, answer, known):
    assert robot.hear('this is a "mgu"') == "Did you mean mug?"
    robot.hear(answer)
    assert robot.known == [*known, "mug", "The Hobbit"]


def test_stop_closes_any_question(table):
    for sentence in ("forget the mug", "this is a vase", "that's wrong"):
        table.hear(sentence, "stop", "yes", "the left one", "a bowl")
    assert table.known == ["mug", "The Hobbit"]


def test_a_lesson_long_after_an_unanswered_question_is_about_what_is_shown_now(robot):
    robot.show([view_of("tea tin", 0)])
    robot.hear("that's wrong")
    robot.now += 600
    robot.show([view_of("blue can", 0)], first_id=2)
    robot.hear("this is a bowl")
    assert robot.known == ["bowl", "mug", "The Hobbit"]
    assert robot.in_view()[0].label == "bowl"


@pytest.mark.parametrize(
    "sentences",
    [
        ["no, that's not a plate, it's a vase"],
        ["the green one is a vase"],
        ["undo the rename"],
        ["forget the mug", "undo", "yes"],
    ],
)
def test_a_sentence_that_does_not_fit_the_situation_changes_nothing(robot, sentences):
    robot.show([view_of("tea tin", 0)])
    history = robot.recognizer.history()
    robot.hear(*sentences)
    assert robot.recognizer.history() == history


@pytest.mark.parametrize("sentence", ["this is a bowl", "rename the mug to bowl"])
def test_a_stop_reaches_a_sentence_that_is_waiting_for_the_memory(robot, sentence):
    objects = robot.objects

    async def slow_objects(*arguments):
        await robot.dialogue.hear("stop", robot.now + 1, spoken=False)
        return await objects(*arguments)

    robot.objects = slow_objects
    assert robot.hear(sentence) == "I stopped, and changed nothing."
    assert "bowl" not in robot.known
