from random import Random

import numpy as np
import pytest

from benchmarks import data
from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.memory.changes import NewTake, delete_view, forget
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.embedders.pretrained import PretrainedEmbedder
from icub_recognition.recognition.rlsc import RowSums, balanced_moments, balanced_rlsc, solve_dual
from icub_recognition.views import View

WIDTH = PretrainedEmbedder.blocks.detail.stop


def least_squares(rows, targets):
    x = np.c_[rows.astype(float), np.ones(len(rows))]
    return np.linalg.solve(x.T @ x + 0.01 * np.eye(x.shape[1]), x.T @ targets)


def batch_scores(recognizer, probes):
    """The detail and shape scores of the textbook solution for the views that count now."""
    cache = FeatureCache(recognizer.store.database, recognizer.embedder.id)
    order = [known.id for known in recognizer.classifier.objects]
    owners = recognizer.store.owners()

    def read(view, augmented):
        return np.frombuffer(cache.get(Key(view, augmented)), np.float16).astype(float)

    plain = np.array([read(view, False) for view in owners])
    varied = np.array([read(view, True) for view in owners]).reshape(-1, WIDTH)
    y = np.equal.outer(list(owners.values()), order).astype(float)
    counts = y.sum(axis=0)

    x = np.vstack([plain[:, :WIDTH], varied])
    weights = least_squares(x, np.vstack([y, y.repeat(6, axis=0)]))
    lift = counts**-0.1 / np.mean(counts**-0.1)
    detail = (probes[:, :WIDTH] @ weights[:-1] + weights[-1]) * lift

    shapes = np.pad(plain[:, WIDTH:], ((0, 0), (0, 1)), constant_values=1)
    weighted = shapes.T / (y @ counts)
    ridge = np.diag([0.2] * (shapes.shape[1] - 1) + [0])
    weights = np.linalg.solve(weighted @ shapes + ridge, weighted @ (y - 1 / len(order)))
    shape = 8 * np.maximum(probes[:, WIDTH:] @ weights[:-1] + weights[-1], 0) ** 2
    return len(x), detail, shape


@pytest.mark.parametrize(("most_views", "has_more_rows"), [(20, False), (90, True)])
def test_both_solvers_equal_the_batch_solution_through_500_changes(
    cartons_memory, most_views, has_more_rows
):
    """On every tenth column of real features, so that each step can be checked quickly."""
    with Recognizer(cartons_memory) as recognizer:
        cache = FeatureCache(recognizer.store.database, recognizer.embedder.id)
        owners = recognizer.store.owners()
        rows = {
            view: np.frombuffer(cache.get(Key(view, True)), np.float16).reshape(-1, WIDTH)[:, ::10]
            for view in owners
        }
    random, sums, learnt = Random(most_views), RowSums.empty(rows[1].shape[1]), []
    for _ in range(500):
        if len(learnt) < random.randint(most_views // 2, most_views):
            learnt.append(view := random.choice(list(owners)))
            sums.add(rows[view], [owners[view]] * 6)
        else:
            view = learnt.pop(random.randrange(len(learnt)))
            sums.remove(rows[view], [owners[view]] * 6)

        x, classes = np.vstack([rows[v] for v in learnt]), np.repeat([owners[v] for v in learnt], 6)
        order = sorted(set(classes))
        batch = least_squares(x, np.equal.outer(classes, order)).T
        assert np.abs(sums.solve(order, 0.01) - batch).max() < 1e-5
        assert np.abs(solve_dual(x, classes, order, 0.01) - batch).max() < 1e-5
    assert (len(x) > x.shape[1]) == has_more_rows


@pytest.mark.parametrize("changes", [40, pytest.param(500, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("objects", "has_more_rows"), [(6, False), pytest.param(22, True, marks=pytest.mark.long)]
)
def test_after_any_history_the_classifier_is_the_batch_solution(
    cartons_memory, objects, has_more_rows, changes
):
    random = Random(objects)
    pictures = data.images(paths[0] for paths in data.cartons("test").values())
    views = [View.of(picture).pack() for picture in pictures]
    with Recognizer(cartons_memory) as recognizer:
        probes = recognizer.embedder.embed([view.unpack() for view in views])
        store = recognizer.store
        recognizer.change(lambda _: [forget(store, label) for label in recognizer.labels[objects:]])

        for step in range(1, changes + 1):
            known = random.choice(recognizer.objects)
            match random.choice(["teach", "delete", "undo", "swap", "swap"]):
                case "teach":
                    recognizer.commit(NewTake(str(step), known.label, "", [random.choice(views)]))
                case "delete" if known.views > 1:
                    recognizer.change(delete_view, random.choice(store.view_ids(known.id)))
                case "undo" if sum(not one.undone for one in recognizer.history()) > 62 - objects:
                    recognizer.undo()
                case _ if len(recognizer.labels) >= objects:
                    recognizer.forget(known.id)
                case _:
                    recognizer.restore(random.choice(store.objects(forgotten=True)).id)
            if step % 100 == 0 or step == changes:
                recognizer.finish_learning()
                rows, *expected = batch_scores(recognizer, probes)
                assert (rows > WIDTH) == has_more_rows
                actual = recognizer.classifier.score_terms(probes)[:2]
                assert np.array(actual) == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_the_balanced_rlsc_is_least_squares_with_each_class_weighted_alike(seed):
    random = np.random.default_rng(seed)
    *groups, gone = (random.normal(1, size=(count, 12)) for count in random.integers(1, 40, 5))
    moments = balanced_moments([gone, *groups]) - balanced_moments([gone])

    counts = [len(group) for group in groups]
    x, y = np.c_[np.vstack(groups), np.ones(sum(counts))], np.eye(4).repeat(counts, axis=0)
    weighted = x.T / np.repeat(counts, counts)
    batch = np.linalg.solve(weighted @ x + np.diag([0.2] * 12 + [0]), weighted @ (y - 1 / 4))
    assert balanced_rlsc(groups, moments, 0.2) == pytest.approx(batch.T, abs=1e-5)
