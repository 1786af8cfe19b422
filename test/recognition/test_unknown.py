"""Saying "unknown", and reviewing a memory."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import cases, unknown
from benchmarks.common import namer_of
from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import InputError
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.calibrating import run_trial
from icub_recognition.recognition.confidence import Cues
from icub_recognition.views import TrackedObject
from support import pictures, recognize, teach, view_of


@pytest.fixture(scope="module")
def siblings(real_data):
    case = next(cases.hots())
    with case.teach() as recognizer:
        yield recognizer, case.shown


def test_untaught_siblings_on_real_tables_are_mostly_unknown(siblings):
    recognizer, shown = siblings
    weights = recognizer.embedder.calibration.confidence
    named, refused, error = unknown.figures(run_trial(recognizer, shown), weights)
    assert named >= 0.9
    assert refused >= 0.75
    assert error < 0.15


def test_a_red_cup_and_a_white_bowl_are_not_the_black_cup(siblings):
    recognizer, shown = siblings
    others = [recognizer.name(view) for view in shown["cup_red"] + shown["bowl"]]
    assert np.mean([answer.label is None for answer in others]) > 0.7
    assert all(answer.candidates for answer in others)


def test_a_taught_object_is_named_in_dim_blue_light(siblings):
    recognizer, shown = siblings
    views = shown["can_cassis"] + shown["juice_box_green"]
    relit = [replace(view, image=np.uint8(view.image * (0.45, 0.55, 0.7))) for view in views]
    assert [recognizer.name(view).label for view in relit].count(None) <= len(views) // 5


def test_min_confidence_trades_misses_against_wrong_names(recognizer):
    teach(recognizer, "red book", category="book")
    assert (recognize(recognizer, "red book").label, recognize(recognizer, "tea tin").label) == (
        "red book",
        None,
    )
    recognizer.min_confidence = 0
    assert recognize(recognizer, "tea tin").label == "red book"
    recognizer.min_confidence = 1
    unsure = recognize(recognizer, "red book")
    assert (unsure.label, unsure.category, unsure.candidates[0].label) == (None, "book", "red book")
    with pytest.raises(InputError, match="0 to 1"):
        Recognizer(min_confidence=50)


def test_an_answer_gives_its_nearest_view(recognizer):
    teach(recognizer, "red book", [0, 15, 30])
    teach(recognizer, "blue can")
    answer = recognize(recognizer, "red book", 15)
    assert np.array_equal(recognizer.view(answer.nearest_view), recognizer.views("red book")[1])


def test_a_name_is_not_carried_over_a_gap_in_the_track(recognizer):
    teach(recognizer, "red book")
    namer, view = namer_of(recognizer), view_of("red book", 0)
    assert namer.process(SECOND, [TrackedObject(1, view.box, view)])[0][1].confidence > 0.8
    other = replace(view, image=view.image[..., ::-1].copy())  # the same book in blue
    assert namer.process(2 * SECOND, [TrackedObject(1, view.box, other)])[0][1].label is None


def test_check_lists_duplicates_weak_objects_and_misfiled_views(cli, tmp_path):
    with Recognizer(tmp_path / "m.db") as recognizer:
        teach(recognizer, "red book", range(0, 60, 6))
        teach(recognizer, "blue can", range(0, 60, 6))
        assert not [issue for issue in recognizer.check() if issue.kind != "weak"]
        teach(recognizer, "red book", range(0, 60, 6), label="novel")
        teach(recognizer, "tea tin", [0])
        images, masks = pictures("red book", [7])
        recognizer.learn("blue can", images, masks=masks)
        said = cli("objects", "check", "--memory", tmp_path / "m.db")  # beside a writer
    assert said.count("duplicate\t") == 1
    assert "weak\ttea tin has only 1 view." in said
    assert "misfiled\tView 32 of blue can seems to show " in said


def test_calibrate_fits_a_model_that_refuses_untaught_objects(real_data, cli, tmp_path):
    for name in ("backpack", "can", "clock", "duck_toy"):
        shutil.copytree(real_data / "photos" / name, tmp_path / "photos" / name)
    weights = eval(cli("calibrate", tmp_path / "photos").splitlines()[0], {"Cues": Cues})
    case = next(cases.photos())
    with case.teach() as recognizer:
        named, refused, _ = unknown.figures(run_trial(recognizer, case.shown), weights)
    assert min(named, refused) > 0.7
