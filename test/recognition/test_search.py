import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import scenes
from benchmarks.scenes import Detection, Scene, Truth
from icub_recognition.errors import InputError
from icub_recognition.files import cache_folder
from icub_recognition.recognition import Recognizer
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import Head, laid_table
from icub_recognition.views import Box, read_rgb, to_jpeg
from support import teach


def table_with(*names):
    """The picture, and the true mask of each kind of object."""
    picture = replace(Head(), tilt=-0.4).see(laid_table(names))
    return picture.image, {name: picture.owners == 1 + OBJECT_NAMES.index(name) for name in names}


@pytest.fixture(scope="module")
def two_objects():
    with Recognizer() as recognizer:
        teach(recognizer, "red book", range(0, 60, 6), category="book")
        teach(recognizer, "blue can", range(0, 60, 6))
        yield recognizer


@pytest.mark.parametrize("size", [(640, 480), (2000, 1500)])
def test_it_finds_the_taught_objects_with_their_masks_and_not_the_others(two_objects, size):
    image, masks = table_with("red book", "toy block", "blue can")
    found = two_objects.find(cv2.resize(image, size))
    assert {(one.label, one.category) for one in found} == {
        ("red book", "book"),
        ("blue can", None),
    }
    assert found[0].confidence >= found[1].confidence
    for one in found:
        true = cv2.resize(masks[one.label].astype(np.uint8), size) > 0
        assert (one.mask & true).sum() / (one.mask | true).sum() > 0.8
        assert one.box.iou(Box(*cv2.boundingRect(one.mask.astype(np.uint8)))) > 0.95


def test_two_of_a_kind_are_both_found_in_an_upright_picture(two_objects):
    image, _ = table_with("blue can", "blue can")
    found = two_objects.find(image[:, 130:510])
    assert [one.label for one in found] == ["blue can"] * 2
    assert not (found[0].mask & found[1].mask).any()


def test_an_empty_table_gives_candidates_only_when_they_are_asked_for(two_objects):
    candidates = two_objects.find(table_with()[0], min_confidence=0)
    assert candidates
    assert max(one.confidence for one in candidates) < 0.4
    assert two_objects.find(np.zeros((1, 1, 3), np.uint8)) == []


def test_bad_input_is_refused_and_an_empty_memory_finds_nothing(recognizer):
    image = table_with("red book")[0]
    assert recognizer.find(image) == []
    with pytest.raises(InputError, match="uint8"):
        recognizer.find(image / 255)
    with pytest.raises(InputError, match="0 to 1"):
        recognizer.find(image, min_confidence=40)


@pytest.mark.long
def test_real_household_tables(real_data):
    lessons, shown = scenes.hots_lessons(), scenes.hots_scenes()[::12]
    with scenes.taught_from(lessons) as recognizer:
        found = [scenes.finder_of(recognizer)(read_rgb(scene.path)) for scene in shown]
    sure = [[one for one in each if one.confidence >= 0.4] for each in found]
    recall, precision = scenes.recall_and_precision(shown, sure, list(lessons))
    assert recall > 0.7
    assert precision > 0.9


def test_the_command_finds_what_release_0_1_0_was_taught(cli, memory, tmp_path):
    image, masks = table_with("blue can")
    (tmp_path / "table.jpg").write_bytes(to_jpeg(image))
    said = cli("find", tmp_path / "table.jpg", "--output", tmp_path / "new", "--memory", memory)
    _, label, _, *box = said.splitlines()[0].split("\t")
    assert label == "blue can"
    assert Box(*map(int, box)).iou(Box(*cv2.boundingRect(masks[label].astype(np.uint8)))) > 0.8
    assert np.abs(read_rgb(tmp_path / "new/table.found.jpg") - image.astype(int)).max() > 100


@pytest.mark.long
def test_without_its_model_only_the_search_fails_and_says_what_to_fetch(
    recognizer, memory, tmp_path
):
    for file in cache_folder().glob("*.onnx"):
        if not file.name.startswith("sam"):
            (tmp_path / "icub_recognition").mkdir(exist_ok=True)
            (tmp_path / "icub_recognition" / file.name).symlink_to(file)
    (picture := tmp_path / "table.jpg").write_bytes(to_jpeg(table_with()[0]))
    offline = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path),
        "HF_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }

    def run(command):
        words = [sys.executable, "-m", "icub_recognition.cli", command, picture, "--memory", memory]
        return subprocess.run(words, env=offline, capture_output=True, text=True)

    assert run("recognize").returncode == 0
    assert "save it as FOLDER/sam2.1-hiera-tiny/model.safetensors" in run("find").stderr


def test_average_precision_is_cocos():
    box, far = Box(0, 0, 100, 100), Box(500, 0, 100, 100)
    shown = [Scene(None, [Truth("a", box, True), Truth("a", far, False)])] * 2
    found = [
        [Detection("a", 0.9, far), Detection("a", 0.5, Box(0, 0, 100, 72))],
        [Detection("a", 0.7, Box(200, 0, 9, 9))],
    ]
    # Five of the ten IoUs reach half the recall, at half the precision.
    assert scenes.average_precision(shown, found) == pytest.approx(0.5 * 51 / 101 * 0.5)
