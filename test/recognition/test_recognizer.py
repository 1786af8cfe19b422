import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from benchmarks import data
from benchmarks.backgrounds import laid_over
from benchmarks.common import answers, taught
from icub_recognition.errors import InputError, ModelError, StoreError, UnknownObjectError
from icub_recognition.memory import changes
from icub_recognition.memory.cache import FeatureCache
from icub_recognition.memory.store import Store
from icub_recognition.networks import runtime
from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.specs import DINOV2, MOBILENET
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.embedders.pretrained import PretrainedEmbedder
from support import pictures, recognize, teach, view_of


def scores(recognizer):
    return dict(recognize(recognizer, "red book").candidates)


def test_it_names_what_was_taught_and_nothing_else(recognizer):
    assert recognize(recognizer, "blue can").label is None
    teach(recognizer, "blue can", category="packet")
    teach(recognizer, "red book")
    known, untaught = recognize(recognizer, "blue can"), recognize(recognizer, "toy block")
    assert (known.label, known.category) == ("blue can", "packet")
    assert [candidate.label for candidate in known.candidates] == ["blue can", "red book"]
    assert untaught.label is None
    assert len(untaught.candidates) == 2
    assert 0 <= untaught.confidence < 0.5 < known.confidence <= 1


def test_a_new_object_of_a_known_kind_gets_the_category(recognizer):
    teach(recognizer, "juice box", category="packet")
    answer = recognize(recognizer, "blue can")
    assert (answer.label, answer.category) == (None, "packet")


def test_order_forgetting_and_restarts_leave_the_same_scores(recognizer, tmp_path):
    teach(recognizer, "red book")
    teach(recognizer, "blue can")
    with Recognizer(tmp_path / "objects.db") as other:
        teach(other, "blue can", [45, 30])
        teach(other, "tea tin")
        teach(other, "red book")
        teach(other, "blue can", [0, 15], label=" BLUE can ")
        before = scores(other)
        other.forget("Tea Tin")
        assert scores(other) == pytest.approx(scores(recognizer), abs=1e-4)
    with Recognizer(tmp_path / "objects.db") as other:
        assert other.labels == ["blue can", "red book"]
        assert scores(other) == pytest.approx(scores(recognizer), abs=1e-4)
        other.restore("tea tin")
        assert scores(other) == pytest.approx(before, abs=1e-4)


def test_a_change_that_fails_while_it_is_learnt_changes_nothing(recognizer, monkeypatch):
    teach(recognizer, "red book")
    teach(recognizer, "blue can")
    expected = scores(recognizer)
    recognizer.forget("blue can")
    before = scores(recognizer), recognizer.history()

    def failing(*_):
        raise StoreError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr(FeatureCache, "get", failing)
        with pytest.raises(StoreError):
            recognizer.restore("blue can")
        with pytest.raises(StoreError):
            teach(recognizer, "tea tin")
    assert (scores(recognizer), recognizer.history()) == before
    recognizer.restore("blue can")
    assert scores(recognizer) == pytest.approx(expected, abs=1e-4)


def test_a_checkpoint_catches_up_with_changes_made_without_the_networks(cartons_memory, cli):
    (label, paths), *_ = data.cartons("test").items()
    image = data.images(paths[:1])[0]
    cli("objects", "forget", label, "--memory", cartons_memory)
    with Recognizer(cartons_memory) as caught_up:
        expected = dict(caught_up.recognize(image).candidates)
    cli("objects", "purge", "--memory", cartons_memory)  # which drops the checkpoint
    with Recognizer(cartons_memory) as refitted:
        assert dict(refitted.recognize(image).candidates) == pytest.approx(expected, abs=1e-4)
    assert label not in expected


def test_a_damaged_checkpoint_costs_only_time(cartons_memory):
    with Recognizer(cartons_memory) as recognizer:
        expected = scores(recognizer)
    with closing(sqlite3.connect(cartons_memory)) as sql, sql:
        assert sql.execute("UPDATE checkpoints SET data = substr(data, 1, 9999)").rowcount == 1
    with Recognizer(cartons_memory) as recognizer:
        assert scores(recognizer) == pytest.approx(expected, abs=1e-4)


def test_the_checkpoint_goes_once_the_memory_is_small(cartons_memory):
    with Recognizer(cartons_memory) as recognizer:
        assert recognizer.store.database.rows("SELECT COUNT(*) FROM checkpoints") == [(1,)]
        recognizer.change(changes.forget_everything)
    with Store(cartons_memory) as store:
        assert store.database.rows("SELECT COUNT(*) FROM checkpoints") == [(0,)]


@pytest.mark.parametrize("damage", ["substr(data, 1, 99)", "zeroblob(length(data))", "17"])
def test_damaged_features_are_computed_again(tmp_path, damage):
    with Recognizer(tmp_path / "objects.db") as recognizer:
        teach(recognizer, "red book", [0, 15])
        teach(recognizer, "blue can", [0])
        before = scores(recognizer)
    with closing(sqlite3.connect(tmp_path / "objects.db")) as sql, sql:
        sql.execute(f"UPDATE features SET data = {damage} WHERE view = 1")
    with Recognizer(tmp_path / "objects.db") as recognizer:
        assert scores(recognizer) == pytest.approx(before, abs=1e-4)


def test_a_memory_from_another_network_opens_with_all_its_objects(tmp_path):
    with Recognizer(tmp_path / "objects.db") as recognizer:
        teach(recognizer, "red book")
        teach(recognizer, "blue can")
        before = scores(recognizer)
    with closing(sqlite3.connect(tmp_path / "objects.db")) as sql, sql:
        sql.execute("UPDATE features SET embedder = 'another network', data = x'00'")
    with Recognizer(tmp_path / "objects.db") as recognizer:
        assert recognize(recognizer, "red book").label == "red book"
        recognizer.finish_learning()
        assert scores(recognizer) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (1500, 2000)])
def test_images_of_any_size_are_all_kept(recognizer, shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    teach(recognizer, "red book", [0])
    assert recognizer.learn("Anna's mug/2", [image, image[::-1]]) == 2
    assert len(recognizer.views("anna’s MUG/2")) == 2
    assert recognizer.recognize(image).candidates[0].label == "Anna's mug/2"


@pytest.mark.parametrize(
    ("label", "images", "cause"),
    [
        ("  ", [np.zeros((9, 9, 3), np.uint8)], "empty"),
        ("x" * 101, [np.zeros((9, 9, 3), np.uint8)], "limit"),
        ("a\nb", [np.zeros((9, 9, 3), np.uint8)], "unprintable"),
        ("mug", [], "no views"),
        ("mug", np.zeros((9, 9, 3), np.uint8), "list"),
        ("mug", [np.zeros((9, 9, 3), np.uint8), np.zeros((9, 9, 3))], "uint8"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_learnt(recognizer, label, images, cause):
    with pytest.raises(InputError, match=cause):
        recognizer.learn(label, images)
    assert recognizer.labels == []


def test_a_misspelt_label_gets_a_suggestion(recognizer):
    teach(recognizer, "red book", [0])
    with pytest.raises(UnknownObjectError, match="Did you mean 'red book'"):
        recognizer.forget("red bok")


def test_a_second_recognizer_reads_but_cannot_write(tmp_path):
    with Recognizer(tmp_path / "objects.db") as writer:
        teach(writer, "red book")
        with Recognizer(tmp_path / "objects.db") as reader:
            assert recognize(reader, "red book").label == "red book"
            with pytest.raises(StoreError, match="another program"):
                reader.learn("can", pictures("blue can", [0])[0])


def test_models_from_a_folder_on_plain_torch_agree_with_the_tuned_runtime(
    recognizer, tmp_path, monkeypatch
):
    with pytest.raises(ModelError, match=r"model\.safetensors is missing"):
        Recognizer(models=tmp_path)
    for spec in (MOBILENET, DINOV2):
        shutil.copy(
            find_weights(spec.weights, None),
            tmp_path / f"{spec.name}.safetensors",
        )
    monkeypatch.setattr(runtime, "find_spec", lambda _: None)
    plain, views = (
        PretrainedEmbedder(tmp_path, "cpu"),
        [view_of("red book", 0), view_of("blue can", 0)],
    )
    assert "torch" in plain.id
    cosines = (plain.embed(views) * recognizer.embedder.embed(views)).sum(axis=1) / 2
    assert cosines.min() > 0.98


def test_a_warm_start_imports_neither_torch_nor_the_hub_nor_ros(recognizer):
    code = (
        "import sys; from icub_recognition.recognition import Recognizer; Recognizer(device='cpu');"
        "print({'torch', 'huggingface_hub', 'rclpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_real_look_alike_cartons(cartons_memory):
    with Recognizer(cartons_memory) as recognizer:
        results = answers(recognizer, data.cartons("test", most=5))
    assert np.mean([answer.label == label for label, answer in results]) > 0.85


def test_one_real_object_is_told_from_other_kinds(real_data):
    with taught(data.eth(lambda view: view.name == "cup1" and view.is_level)) as recognizer:
        known = answers(
            recognizer, data.eth(lambda view: view.name == "cup1" and not view.is_level)
        )
        untaught = answers(
            recognizer, data.eth(lambda v: v.category != "cup" and "-068-000" in v.path.name)
        )
    assert np.mean([answer.label == "cup1" for _, answer in known]) >= 0.9
    assert np.mean([answer.label is None for _, answer in untaught]) >= 0.95


def test_with_masks_it_learns_the_object_and_not_the_background(real_data, recognizer):
    backgrounds = data.images(paths[0] for paths in data.cartons("test").values())
    names = ["cow1", "cup1", "pear1"]
    views = {name: [view for view in data.eth_views() if view.name == name] for name in names}
    for name, background in zip(names, backgrounds, strict=False):
        images, masks = zip(*(laid_over(v, background) for v in views[name][-16::2]), strict=True)
        recognizer.learn(name, images, masks=masks)
    for index, name in enumerate(names):
        assert (
            recognizer.recognize(*laid_over(views[name][20], backgrounds[(index + 1) % 3])).label
            == name
        )
        assert recognizer.recognize(backgrounds[index]).label is None
