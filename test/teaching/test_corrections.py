import asyncio
from dataclasses import replace

import pytest

from benchmarks import data
from icub_recognition.errors import InputError
from support import teach, view_of


@pytest.fixture
def robot(local_robot):
    return local_robot


def turning(name, indices=range(0, 12, 2)):
    return [view_of(name, index) for index in indices]


def names(robot, views):
    return [robot.recognizer.recognize(view.image, view.mask).label for view in views]


def state(robot):
    store = robot.recognizer.store
    return store.objects(), store.objects(forgotten=True), store.backgrounds(), store.owners()


def test_undo_takes_back_a_correction_whole_and_no_more(robot):
    robot.show(turning("blue can"))
    robot.hear("this is a mug, it's a kind of cup")
    taught = state(robot)
    assert "I took back the name mug" in robot.hear("no, this is a bowl")
    (bowl,) = robot.recognizer.objects
    assert (bowl.id, bowl.label, bowl.category) == (taught[0][0].id, "bowl", "")
    robot.hear("undo")
    assert state(robot) == taught


def test_a_correction_does_not_learn_undone_views_again(robot):
    robot.show(turning("blue can"))
    robot.hear("this is a mug", "undo")
    undone = set(robot.recognizer.store.database.rows("SELECT id FROM views"))
    robot.hear("no, this is a bowl")
    assert robot.known == ["bowl"]
    assert not undone & {(view,) for view in robot.recognizer.store.owners()}


def test_the_old_name_keeps_the_takes_that_show_something_else(robot):
    for track_id, name in enumerate(("red book", "blue can"), 1):
        robot.show(turning(name), first_id=track_id)
        robot.hear("this is a book")
    robot.now += 3600
    robot.show(turning("blue can", [3, 2]), first_id=3)  # it ends in a taught pose, so none asks
    assert robot.hear("no, this is a can").endswith("I took back the name book.")
    assert names(robot, turning("blue can")) == ["can"] * 6
    assert names(robot, turning("red book")) == ["book"] * 6


def test_that_is_nothing_is_listed_undone_and_forgotten_like_any_lesson(robot):
    robot.show(turning("toy block"))
    robot.hear("that is nothing")
    assert len(robot.recognizer.store.backgrounds()) == 1
    robot.hear("forget everything", "yes")
    assert not robot.recognizer.store.owners()
    robot.hear("undo", "undo")
    assert state(robot) == ([], [], [], {})


@pytest.mark.parametrize(
    "answer", ["the right one", "Tin.", "click", "click first", "no, that's not a tin, it's a can"]
)
def test_of_two_objects_only_the_one_meant_is_corrected(robot, answer):
    for track_id, (name, label) in enumerate((("red book", "book"), ("blue can", "tin")), 1):
        robot.show(turning(name), first_id=track_id)
        robot.hear(f"this is a {label}")
    robot.show(turning("red book"), turning("blue can"), first_id=3)
    robot.clicked = 4 * (answer == "click first")
    if answer.startswith("no"):
        robot.hear(answer)
    elif "Which one" in robot.hear("no, that is a can"):
        assert robot.replies[-1].endswith("I see book and tin.")
        assert (answer != "click first", robot.known) == (True, ["book", "tin"])
        robot.now += 1 if answer == "Tin." else 20
        if answer == "Tin.":
            robot.hear(answer, spoken=True)
        elif answer == "click":
            asyncio.run(robot.dialogue.point_at(4, robot.now))
        else:
            robot.hear("hmm", answer)
    assert robot.known == ["book", "can"]
    assert names(robot, turning("red book") + turning("blue can")) == ["book"] * 6 + ["can"] * 6


def test_a_click_on_an_object_that_has_gone_is_answered_and_teaches_nothing(robot):
    def lost():
        raise InputError("I have lost the object that you chose.")

    robot.show(turning("red book"), turning("blue can"))
    assert "Which one" in robot.hear("this is a mug")
    robot.use_choice = lost
    asyncio.run(robot.dialogue.point_at(2, robot.now))
    assert robot.replies[-1] == "I have lost the object that you chose."
    assert robot.known == []


@pytest.mark.parametrize(
    ("sentence", "index"),
    [("The left one.", 0), ("the one on the right", 2), ("middle", 1), ("number 2", 1),
     ("the first one", 0), ("the Bowl", 2), ("mug", None), ("4", None), ("stop", None)],
)  # fmt: skip
def test_an_object_is_chosen_by_place_or_by_a_name_that_only_it_has(robot, sentence, index):
    shown = {"red book": "red mug", "blue can": "blue mug", "tea tin": "bowl"}
    for name, label in shown.items():
        teach(robot.recognizer, name, [0], label)
    robot.show(*(turning(name, [0]) for name in shown))
    robot.hear("no, that is a vase", sentence)
    assert [one.label == "vase" for one in robot.in_view()] == [n == index for n in range(3)]


@pytest.mark.parametrize("is_followed", [True, False])
def test_the_real_book_is_corrected_long_after_its_lesson(real_data, robot, is_followed):
    views = data.book_views()
    robot.show(views[:100:2])
    robot.hear("this is a mug")
    robot.now += 0 if is_followed else 3600
    robot.show(views[100:125])
    reply = robot.hear("no, this is a book")
    assert ("Is this the same object that you taught me as mug?" in reply) != is_followed
    robot.hear("yes")
    assert robot.known == ["book"]
    assert names(robot, views[125::5]).count("book") >= 13


@pytest.mark.long
def test_with_one_plain_camera_another_object_on_the_same_desk_takes_nothing_away(real_data, robot):
    first, second = data.clip_views("wild6")[::6], data.clip_views("wild2")[::6]
    robot.show(first[:15])
    robot.hear("this is the first toy")
    taught = robot.recognizer.objects
    robot.show(first[15:20] + second[:8])
    robot.hear("no, this is the second toy")
    assert robot.recognizer.objects[:1] == taught
    assert names(robot, [first[17], second[9]]) == ["first toy", "second toy"]


def test_a_look_alike_is_asked_about_and_a_no_leaves_the_old_object_whole(real_data, robot):
    one, other = data.eth_turn("cup1"), data.eth_turn("cup4")
    robot.show(one)
    robot.hear("this is Anna's cup")
    taught = robot.recognizer.objects
    robot.show(other, first_id=2)
    assert "you taught me as Anna's cup?" in robot.hear("no, this is Bob's cup")
    robot.hear("no")
    assert robot.recognizer.objects[:1] == taught
    assert names(robot, [one[0], other[-1]]) == ["Anna's cup", "Bob's cup"]


def test_a_track_without_a_mask_is_no_evidence_of_sameness(real_data, robot):
    one, other = ([replace(v, mask=None) for v in data.eth_turn(n)] for n in ("cup1", "cup4"))
    robot.show(one)
    robot.hear("this is Anna's cup")
    robot.show(other)
    robot.hear("no, this is Bob's cup")
    assert robot.known == ["Anna's cup", "Bob's cup"]
