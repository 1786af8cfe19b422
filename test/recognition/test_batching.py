import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from icub_recognition.recognition.batching import in_fixed_batches
from icub_recognition.recognition.runtime import load_runner
from icub_recognition.recognition.specs import DETAIL


def test_any_callers_get_their_own_rows_from_one_thread_and_two_batch_sizes():
    network, calls = load_runner(DETAIL, None, "cpu").run, set()

    def watched(images, weights):
        calls.add((threading.get_ident(), len(images)))
        return network(images, weights)

    random = np.random.default_rng(0)
    images = random.integers(0, 256, (19, DETAIL.side, DETAIL.side, 3), np.uint8)
    weights = random.random((19, DETAIL.grid, DETAIL.grid), np.float32)
    run, expected = in_fixed_batches(watched, DETAIL), network(images, weights)
    with ThreadPoolExecutor(4) as pool:
        for rows in pool.map(lambda count: run(images[:count], weights[:count]), (1, 3, 9, 19)):
            assert np.array_equal(rows, expected[: len(rows)])
    assert sorted(size for _, size in calls) == [1, 8]
