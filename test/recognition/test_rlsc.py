import numpy as np
import pytest

from icub_recognition.recognition.rlsc import OnlineRLSC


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
