"""Where the hands and bodies are in a picture, by a linear probe on DINOv2's patches."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

PROBE_FILE = Path(__file__).with_name("people.txt")


class People(NamedTuple):
    """Probabilities for each pixel of a mask."""

    hand: np.ndarray
    person: np.ndarray  # hands included


def find_people(patches: np.ndarray, shape: tuple[int, ...]) -> People:
    """`patches` is (rows, columns, 384), and `shape` is the height and width of the result."""
    logits = cv2.resize(patches @ _probe()[:-1] + _probe()[-1], (shape[1], shape[0]))
    return People(*(1 + np.tanh(logits.transpose(2, 0, 1) / 2)) / 2)


@cache
def _probe() -> np.ndarray:
    return np.loadtxt(PROBE_FILE, np.float32)
