from icub_recognition.camera.frame import SECOND
from icub_recognition.teaching.takes import Take, TakeRequest
from icub_recognition.views import TrackedObject
from support import view_of


def shown(take, frames):
    """Offers (track id, name, view) at 8 Hz, and returns the time at which the take ends."""
    for index, (track_id, name, number) in enumerate(frames):
        view, now = view_of(name, number), index / 8
        take.offer(index * SECOND // 8, [TrackedObject(track_id, view.box, view)], now)
        if take.is_over(now):
            return now
    return None


def test_the_default_take_ends_early_only_when_new_views_stop_coming():
    still, turning = Take(TakeRequest("can"), 0, longest=6), Take(TakeRequest("can"), 0, longest=6)
    assert shown(still, [(1, "blue can", 0)] * 60) == 3
    assert (len(still.views), still.hint(3)) == (1, "turn it round")
    assert shown(turning, [(1, "blue can", number) for number in range(60)]) == 6
    assert len(turning.views) > 20


def test_a_given_duration_is_honoured():
    assert shown(Take(TakeRequest("can", duration=7), 0, longest=2), [(1, "blue can", 0)] * 60) == 7


def test_it_does_not_move_on_to_an_object_that_stood_beside_its_own():
    can, book = (
        TrackedObject(n, v.box, v)
        for n, v in enumerate([view_of("blue can", 0), view_of("red book", 0)], 1)
    )
    take = Take(TakeRequest("can", duration=20), 0)
    found = [
        take.offer(n, objects, n) for n, objects in enumerate([[can, book], [book], [book, can]])
    ]
    assert found == [can, None, can]
