"""A take learns one object."""

import pytest

from benchmarks import data
from benchmarks.takes import take_of
from icub_recognition.errors import InputError, TeachingError
from icub_recognition.teaching.lessons import Lesson, Lessons
from support import camera_messages, frame_of, view_of, write_bag

PAUSE = [None] * 18  # 3.6 s


def learn(recognizer, take):
    return Lessons(recognizer).learn(Lesson(take.id, "it", "", take.views, take.frames))


def best_names(recognizer, views):
    return {recognizer.recognize(view.image, view.mask).label for view in views}


def test_a_take_of_the_real_book_carries_on_after_a_dropout(real_data, recognizer):
    views = data.book_views()[:100]
    take = take_of(views[:8] + [None] * 5 + views[13:], track_ids=[1] * 8 + [2] * 92)
    assert take.hint(20) == ""
    assert sum(learn(recognizer, take).kept) >= 0.85 * len(take_of(views).views)


@pytest.mark.parametrize(("pause", "ids"), [(PAUSE, (1, 2)), ([], (0, 0)), ([], (7, 7))])
def test_a_dog_that_is_swapped_in_for_a_cow_is_left_out(real_data, recognizer, pause, ids):
    cow, dog = data.eth_turn("cow1"), data.eth_turn("dog1")
    track_ids = [ids[0]] * 5 + [ids[1]] * 99
    take = take_of(cow[:5] + pause + dog, track_ids)
    outcome = learn(recognizer, take)
    assert outcome.kept == [True] * 5 + [False] * (len(take.views) - 5)
    assert "I left out" in outcome.message
    assert best_names(recognizer, dog) == {None}
    take.kept = outcome.kept
    assert [take.shows_object(stretch.first_stamp) for stretch in take.stretches] == outcome.kept


def test_an_object_that_was_held_still_counts_and_a_glitch_does_not(recognizer):
    can, book = view_of("blue can", 0), [view_of("red book", index) for index in range(40)]
    assert learn(recognizer, take_of([can] * 5 + book)).kept[:2] == [True, False]
    assert learn(recognizer, take_of([can, *book])).kept[:2] == [False, True]


def test_a_take_that_goes_back_and_forth_learns_nothing(real_data, recognizer):
    cow, cup = data.eth_turn("cow1"), data.eth_turn("cup1")
    with pytest.raises(TeachingError, match="unlike things"):
        learn(recognizer, take_of(cow[:6] + cup[:6] + cow[6:] + cup[6:]))
    assert not recognizer.history()
    assert sum(learn(recognizer, take_of(cow[:6] + cup[:6] + cow[6:12])).kept) >= 10


@pytest.mark.parametrize(("returns", "says"), [(False, "Left out"), (True, "unlike things")])
def test_replay_teaches_one_object_or_refuses(cli, tmp_path, returns, says):
    shown = ["blue can"] * 10 + ["red book"] * 10 + ["blue can"] * 10 * returns
    frames = [frame_of(name, 2 * index) for index, name in enumerate(shown)]
    bag = write_bag(tmp_path / "bag", ((frame.stamp, camera_messages(frame)) for frame in frames))
    memory = "--memory", tmp_path / "objects.db"
    assert says in cli("replay", bag, "--teach", "can", *memory, status=int(returns))
    assert ("can" in cli("objects", "list", *memory).split()) != returns
    assert "can" not in cli("replay", bag, "--frames", "12:20", *memory).split()


def test_a_lesson_is_learnt_once_for_each_take_id_and_always_without_one(recognizer):
    lessons, views = (
        Lessons(recognizer),
        [view_of("blue can", index).pack() for index in (0, 9, 20)],
    )
    for lesson in [Lesson("a take", "can", "", views[:1])] * 2 + [
        Lesson("", "can", "", views[1:2])
    ] * 2:
        assert lessons.learn(lesson).kept == [True]
    with pytest.raises(InputError, match="another take"):
        lessons.learn(Lesson("a take", "can", "", views[2:]))
    assert recognizer.objects[0].views == 3


def test_a_repeated_lesson_names_the_change_that_stored_it_even_after_a_restart(recognizer):
    lessons, lesson = Lessons(recognizer), Lesson("1", "can", "", [view_of("blue can", 0).pack()])
    change_id = lessons.learn(lesson).change_id
    assert [change.id for change in recognizer.history()] == [change_id]
    lessons.learn(Lesson("2", "tin", "", [view_of("tea tin", 0).pack()]))
    recognizer.merge("can", "tin")
    assert lessons.learn(lesson).change_id == change_id
    assert Lessons(recognizer).learn(lesson).change_id == change_id


def test_a_take_of_a_new_name_does_not_join_an_object_that_gets_that_name_meanwhile(recognizer):
    lessons = Lessons(recognizer)
    lessons.learn(Lesson("1", "tin", "", [view_of("tea tin", 0).pack()]))
    lessons.preview(lesson := Lesson("2", "can", "", [view_of("blue can", 0).pack()]))
    recognizer.rename("tin", "can")
    assert lessons.learn(lesson).learnt.label == "can 2"


def test_a_real_look_alike_is_pointed_out_and_another_kind_is_not(real_data, recognizer):
    def teach(name):
        views = [view.pack() for view in data.eth_turn(name)[::2]]
        return Lessons(recognizer).learn(Lesson("", name, "", views))

    assert [teach(name).resembles for name in ("cow1", "pear1", "pear1")] == ["", "", ""]
    assert teach("pear2").message.endswith("It looks a lot like pear1, so I may confuse the two.")
