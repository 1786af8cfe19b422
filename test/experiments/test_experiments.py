import json
import threading
import time
from random import Random

import cv2
import numpy as np
import pytest

from icub_recognition.experiments.catalogue import EXPERIMENTS
from icub_recognition.experiments.datasets import DataSet, Sample, grouped, load_data
from icub_recognition.experiments.kernel_rlsc import KernelRLSC
from icub_recognition.experiments.runner import Trial
from icub_recognition.experiments.splits import CATEGORIZED, FINE_TUNED_ON
from icub_recognition.simulation.simulator import TRANSFORMATIONS
from support import view_of


def points(cli, name, data, tmp_path, cache, *options):
    cli("experiment", name, "--data", data, "--output", tmp_path, "--cache", cache,
        "--networks", "mobilenetv3", "--trials", 1, "--epochs", 1, *options)  # fmt: skip
    assert cv2.imread(str(tmp_path / f"{name}.png")).std() > 10
    return json.loads((tmp_path / f"{name}.json").read_text())["points"]


def pictures_at(root, names):
    for number, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(
            str(root / name), view_of("blue can" if "can" in name else "red book", number % 9).image
        )
    return root


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(set(EXPERIMENTS) - {"washington", "viewpoints"}))
def test_every_experiment_runs_on_simulated_recordings(cli, world, cache, tmp_path, name):
    found = points(cli, name, world, tmp_path, cache)
    best = max(point["mean"] for point in found if point["method"].startswith("mobilenetv3"))
    assert best > 0.25  # which is chance, among four categories


def test_the_map_of_viewpoints_has_each_frame(cli, world, cache, tmp_path):
    rows = points(cli, "viewpoints", world, tmp_path, cache)
    assert {row["sequence"] for row in rows} == {"ROT3D", "MIX"}
    assert {len(row["right"]) for row in rows} == {2}


@pytest.mark.long
def test_the_fine_tuned_classifiers_get_curves_of_their_own(cli, world, cache, tmp_path):
    found = points(cli, "identification", world, tmp_path, cache, "--finetune")
    assert len({point["method"] for point in found}) == 4


def test_an_experiment_sets_the_product_beside_the_paper_and_is_kept(cli, world, cache, tmp_path):
    first = points(cli, "identification", world, tmp_path, cache)
    assert {point["method"] for point in first} == {"mobilenetv3 + RLSC", "icub_recognition"}
    assert first[-1]["mean"] > 0.8
    written = {file: file.stat().st_mtime_ns for file in cache.iterdir()}
    assert points(cli, "identification", world, tmp_path, cache) == first
    assert {file: file.stat().st_mtime_ns for file in cache.iterdir()} == written


@pytest.mark.long
def test_a_cluster_that_loses_a_worker_gives_the_local_results(cli, world, cache, tmp_path):
    distributed = pytest.importorskip("distributed")
    local, shared = points(cli, "identification", world, tmp_path, cache), tmp_path / "shared"
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster:
        victim = cluster.workers[0].process.process

        def kill_half_way():
            while len(list(shared.glob("*.npy"))) < 30:
                time.sleep(0.05)
            victim._process.kill()

        threading.Thread(target=kill_half_way, daemon=True).start()
        assert (
            points(
                cli,
                "identification",
                world,
                tmp_path,
                shared,
                "--scheduler",
                cluster.scheduler_address,
            )
            == local
        )
        assert not victim.is_alive()


def test_on_icubworld_the_trials_are_the_papers(tmp_path):
    samples = [
        Sample(tmp_path / f"{category}{n}{way}{day}{eye}{i}",
               category, f"{category}{n}", way, way == "MIX", day, eye)
        for category in CATEGORIZED + FINE_TUNED_ON for n in range(10) for way in TRANSFORMATIONS
        for day in (0, 1) for eye in (True, False) for i in range(12 if eye and not day else 1)
    ]  # fmt: skip
    data = DataSet("iCubWorld", tmp_path, samples)
    trials = list(EXPERIMENTS["instances"].trials(data, 10, Random(0)))
    assert [trial.x for trial in trials] == [1, 3, 5, 7] * 10
    assert len({len(trial.train) for trial in trials}) == 1
    assert len({s.instance for trial in trials for s in trial.tests["accuracy"]}) == 150
    assert [len(grouped(part, "instance")) for part in (trials[3].train, trials[3].validation)] == [
        105,
        30,
    ]
    for trial in EXPERIMENTS["identification"].trials(data, 10, Random(0)):
        assert len(grouped(trial.train, "instance")) == 50
        assert set(grouped(trial.tests["accuracy"], "sequence", "day", "is_left")) == {
            ("MIX", 0, True)
        }
    for name in set(EXPERIMENTS) - {"washington", "crops"}:
        for trial in EXPERIMENTS[name].trials(data, 2, Random(0)):
            tested = grouped([s for part in trial.tests.values() for s in part], trial.by).keys()
            assert len(tested) > 1
            assert not trial.train or tested <= grouped(trial.train, trial.by).keys(), name


@pytest.mark.parametrize(("by", "tested"), [("instance", "1.jpg"), ("category", "2.jpg")])
def test_a_trial_refuses_to_test_on_what_it_taught(tmp_path, by, tested):
    taught, test = (
        Sample(tmp_path / name, "mug", "mug1", "MIX", False) for name in ("1.jpg", tested)
    )
    with pytest.raises(AssertionError):
        Trial(0, by, [taught], [], {"accuracy": [test]})


def test_washington_as_it_is_downloaded(cli, tmp_path):
    names = [
        f"rgbd-dataset/{kind}/{kind}_{n}/{kind}_{n}_{video}_{frame}_{part}.png"
        for kind in ("soda_can", "note_book") for n in (1, 2) for video in (1, 2, 4)
        for frame in (1, 2) for part in ("crop", "maskcrop")
    ]  # fmt: skip
    root = pictures_at(tmp_path / "data", names)
    (root / "testinstance_ids.txt").write_text("****** trial 1 ******\nsoda_can_2\nnote_book_1\n")
    assert len(load_data(root).samples) == 12
    results = {
        (p["method"], p["x"]): p["mean"]
        for p in points(cli, "washington", root, tmp_path, tmp_path / "c")
    }
    assert results["icub_recognition", "categorization"] == 1
    assert len(results) == 4


def test_the_other_layouts(tmp_path, world):
    core = load_data(
        pictures_at(tmp_path / "a", ["s1/o5/C_01_05_000.png", "s3/o6/C_03_06_000.png"])
    )
    assert [(s.category, s.is_test) for s in core.samples] == [
        ("category01", False),
        ("category02", True),
    ]
    parts = [f"{part}/mug/mug3/MIX/day7/left/00000001.jpg" for part in ("part1", "part1_cropped")]
    assert [(s.instance, s.day) for s in load_data(pictures_at(tmp_path / "b", parts)).samples] == [
        ("mug3", 0)
    ]
    folders = load_data(pictures_at(tmp_path / "c", [f"my mug/{n}.jpg" for n in range(4)]))
    assert [s.is_test for s in folders.samples] == [False, False, False, True]
    assert load_data(world).samples[0].picture().shape == (128, 128, 3)


def test_data_without_the_structure_gets_the_reason(cli, tmp_path):
    root = pictures_at(tmp_path / "data", ["can/1.jpg", "book/1.jpg"])
    assert "three objects" in cli("experiment", "frames", "--data", root, status=1)
    assert "two days" in cli("experiment", "days", "--data", root, status=1)


@pytest.mark.parametrize("centres", [40, 400])
def test_kernel_rlsc_learns_what_no_line_can(centres):
    rows = np.random.default_rng(0).normal(size=(800, 2))
    classes = (np.linalg.norm(rows, axis=1) > 1.1).astype(int)
    rlsc = KernelRLSC(rows[:400], classes[:400], (rows[400:600], classes[400:600]), centres)
    assert np.mean(rlsc.predict(rows[600:]) == classes[600:]) > 0.94
