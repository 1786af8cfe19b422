"""One thread and two batch sizes for a network on CUDA.

cuDNN plans every layer again for each new thread and batch size, which is far slower than the layer.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from icub_recognition.recognition.specs import Spec

Run = Callable[[np.ndarray, np.ndarray], np.ndarray]  # a batch of pictures and of weights
_BATCH = 8


def in_fixed_batches(run: Run, spec: Spec) -> Run:
    thread = ThreadPoolExecutor(1)

    def padded(images: np.ndarray, weights: np.ndarray) -> np.ndarray:
        count = len(images)
        rows = np.arange(_BATCH if count > 1 else 1) % count
        return thread.submit(run, images[rows], weights[rows]).result()[:count]

    def batched(images: np.ndarray, weights: np.ndarray) -> np.ndarray:
        parts = (slice(start, start + _BATCH) for start in range(0, len(images), _BATCH))
        return np.concatenate([padded(images[part], weights[part]) for part in parts])

    for size in (1, _BATCH):  # now, and not at the first object
        images = np.zeros((size, spec.side, spec.side, 3), np.uint8)
        batched(images, np.ones((size, spec.grid, spec.grid), np.float32))
    return batched
