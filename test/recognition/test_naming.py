import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.common import namer_of
from icub_recognition.camera.frame import SECOND
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.naming import Namer
from icub_recognition.views import TrackedObject
from support import teach, view_of


@pytest.fixture(scope="module")
def two_objects():
    with Recognizer() as recognizer:
        teach(recognizer, "red book")
        teach(recognizer, "blue can")
        yield recognizer


def labels(stream, names, start=0, rate=10):
    said = []
    for index, name in enumerate(names, start):
        view = view_of(name, index % 60)
        ((_, answer),) = stream.process(index * SECOND // rate, [TrackedObject(1, view.box, view)])
        said.append(answer.label)
    return said


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize(("name", "expected"), [("blue can", "blue can"), ("toy block", None)])
def test_a_swap_on_one_track_is_followed_within_half_a_second(two_objects, name, expected, rate):
    said = labels(namer_of(two_objects), ["red book"] * rate + [name] * rate, rate=rate)
    assert set(said[:rate]) == {"red book"}
    assert set(said[rate + rate // 2 :]) == {expected}


def test_only_a_quick_cameras_frames_go_on_while_a_look_is_under_way(two_objects):
    shown, gate = ["red book"] * 5 + ["blue can"] * 25, threading.Event()
    with ThreadPoolExecutor(1) as background:
        slow, quick = (Namer(two_objects, 1, background=background) for _ in range(2))
        background.submit(gate.wait)
        try:
            said = labels(slow, shown, rate=2), labels(quick, shown, rate=30)
        finally:
            gate.set()
        background.submit(int).result()
        assert said == (shown, ["red book"] * 30)
        assert labels(quick, ["blue can"], start=30, rate=30) == ["blue can"]


def test_a_jump_back_in_time_starts_afresh(two_objects):
    stream = namer_of(two_objects)
    labels(stream, ["red book"] * 5, start=20)
    assert labels(stream, ["blue can"]) == ["blue can"]


def test_a_still_object_costs_no_network_time_but_its_answer_follows_the_memory(recognizer):
    teach(recognizer, "red book", [0])
    described, view = [], view_of("red book", 0)
    stream = Namer(recognizer, 1, lambda v: described.append(v) or recognizer.describe(v))
    still = [TrackedObject(1, view.box, view)]
    assert stream.process(0, still)[0][1].label == "red book"
    recognizer.rename("red book", "novel")
    assert stream.process(SECOND, still)[0][1].label == "novel"
    assert len(described) == 1
