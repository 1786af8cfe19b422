import numpy as np
import pytest

from icub_recognition.recognition.rlsc import OnlineRLSC, balanced_moments, balanced_rlsc


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_adding_and_removing_equals_the_batch_solution(seed):
    random = np.random.default_rng(seed)
    rows, classes = random.normal(size=(600, 40)), random.integers(0, 5, 600)
    rlsc = OnlineRLSC(40, ridge=0.01)
    parts = np.array_split(random.permutation(600), random.integers(1, 9))
    if seed % 2:
        rlsc.refit((rows[part], classes[part].tolist()) for part in parts[:3])
    for part in parts[3 * (seed % 2) :]:
        rlsc.update(rows[part], classes[part].tolist())
    gone = (classes == 4) | (random.random(600) < 0.3)
    rlsc.update(rows[gone], classes[gone].tolist(), remove=True)
    rlsc.keep_classes([0, 1, 2, 3])

    x = np.c_[rows[~gone], np.ones((~gone).sum())]
    batch = np.linalg.solve(x.T @ x + 0.01 * np.eye(41), x.T @ np.eye(4)[classes[~gone]])
    assert rlsc.weights() == pytest.approx(batch.T, abs=1e-6)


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
