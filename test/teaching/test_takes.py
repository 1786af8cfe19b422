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
    assert "With so few" in still.summary("")
    assert shown(turning, [(1, "blue can", number) for number in range(60)]) == 6
    assert len(turning.views) > 20


def test_a_given_duration_is_honoured():
    assert shown(Take(TakeRequest("can", duration=7), 0, longest=2), [(1, "blue can", 0)] * 60) == 7


def test_after_a_gap_in_the_stream_it_goes_on_with_the_same_object_but_not_another():
    for name, views in (("blue can", 2), ("red book", 1)):
        take = Take(TakeRequest("can", duration=20), 0)
        for track_id, view, time in ((1, view_of("blue can", 0), 0), (2, view_of(name, 9), 8)):
            take.offer(time * SECOND, [TrackedObject(track_id, view.box, view)], time)
        assert len(take.views) == views
