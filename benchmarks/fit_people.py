"""Fits the linear probe that marks hands and bodies on DINOv2's patches.

python -m benchmarks.fit_people

The boxes below are model-labelled, and SAM turns them into masks. People are recoloured at random,
so that the probe cannot rest on the colour of skin or clothes.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import data
from benchmarks.common import row
from icub_recognition.networks.mask_predictor import MaskPredictor, resize_to_area
from icub_recognition.networks.patches import PatchNetwork
from icub_recognition.recognition.logistic import logistic_regression
from icub_recognition.tracking.vision.people import PROBE_FILE
from icub_recognition.views import pictures_in, read_rgb

# By video and frame: hands with bare forearms, the rest of people, and what is held.
# A box is left, top, right and bottom, in hundredths of the picture.
_LABELS = {
    ("book", 0): ("", "14 5 33 33, 2 32 48 82, 7 74 45 100", "43 34 70 78"),
    ("book", 33): ("60 57 71 62", "27 0 41 13, 17 10 54 62, 22 55 56 100", "50 38 78 59"),
    ("book", 66): ("32 45 40 53", "0 8 38 62, 4 52 32 100", "31 47 57 64"),
    ("book", 90): ("58 35 73 53", "8 0 45 66, 15 55 48 100", "42 22 68 72"),
    ("coke", 0): ("46 17 82 37", "80 0 100 28", "47 34 53 48"),
    ("coke", 25): ("42 22 76 43", "74 0 100 33", "42 37 50 54"),
    ("coke", 75): ("41 23 50 35, 58 10 77 25", "74 0 100 24", "42 29 48 48"),
    ("disc", 0): ("9 20 23 43, 53 13 68 28", "10 0 74 24", "31 41 54 71"),
    ("disc", 65): ("11 29 40 61, 60 13 74 28", "0 0 78 45", "31 41 53 71"),
    ("disc", 100): ("8 4 44 47, 60 13 74 28", "4 0 78 22", ""),
    ("mug", 0): ("11 15 27 43, 64 8 80 39", "12 0 80 20", ""),
    ("mug", 60): ("0 24 36 70, 70 4 91 34", "0 0 84 30", "30 50 58 89"),
    ("mug", 125): ("6 24 59 71, 80 10 100 90", "5 0 100 32", "55 55 82 90"),
    ("wild1", 10): ("0 23 81 72", "", "43 21 100 66"),
    ("wild1", 60): ("0 28 56 61", "", "24 24 86 60"),
    ("wild2", 10): ("0 14 62 65", "", "27 25 82 51"),
    ("wild2", 60): ("0 10 58 66", "", "25 24 77 51"),
    ("wild3", 10): ("12 44 61 70", "0 61 27 93", "4 41 90 64"),
    ("wild3", 60): ("12 44 53 71", "0 64 25 96", "2 42 89 61"),
    ("wild4", 10): ("0 40 59 82", "", "21 29 70 86"),
    ("wild4", 60): ("0 34 43 76", "", "10 27 62 84"),
    ("wild5", 10): ("0 48 65 90", "", "43 48 68 67"),
    ("wild5", 60): ("0 52 58 93", "", "30 51 62 80"),
    ("wild6", 10): ("0 26 58 92", "", "55 23 86 53"),
    ("wild6", 60): ("0 23 73 97", "", "49 23 79 50"),
}
_VARIATIONS = 14
_CERTAIN = 0.75  # patches with a smaller share of one class lie on an outline, and are left out


class Example(NamedTuple):
    source: str
    image: np.ndarray
    classes: np.ndarray  # (height, width, 2) from 0 to 1: hand, and any part of a person


def examples() -> Iterator[Example]:
    predictor = MaskPredictor(None, "auto")
    for (video, number), boxes in _LABELS.items():
        image = data.plain_video(video)[number].image
        picture, masks = predictor.encode(image), []
        for text in boxes:
            masks.append(np.zeros(picture.shape, np.float32))
            for box in filter(None, text.split(",")):
                corners = np.array(box.split(), float).reshape(2, 2) / 100
                masks[-1][max(picture.masks_in(*corners), key=lambda m: m.quality).coarse] = 1
        hand, body, held = masks
        classes = np.dstack([hand, np.maximum(hand, body)]) * (1 - held * (1 - hand))[..., None]
        yield from [Example(video, image, cv2.resize(classes, image.shape[1::-1]))] * _VARIATIONS
    for name, step in (("hots/rgb", 3), ("piles/rgb", 4), ("photos", 1), ("eth80", 80)):
        for image in map(read_rgb, pictures_in(data.DATA / name)[::step]):
            yield Example(name, image, np.zeros((*image.shape[:2], 2), np.float32))


def vary(example: Example, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns a random part of the picture in other colours, and its classes."""
    random, (_, image, classes) = np.random.default_rng(seed), example
    tint = random.uniform(0.25, 1.1) * random.uniform(0.8, 1.2, 3)
    recoloured = image[..., random.permutation(3)] if random.random() < 0.4 else image
    image = image + classes[..., 1:] * (recoloured * tint - image)
    if random.random() < 0.2:
        image = np.repeat(image.mean(axis=2, keepdims=True), 3, axis=2)
    share = min(random.uniform(0.35, 1.3), 1)
    height, width = (round(share * side) for side in image.shape[:2])
    top, left = random.integers(np.subtract(image.shape[:2], (height, width)) + 1)
    turns, mirror = random.choice([0, 0, 0, 1, 2, 3]), random.choice([1, -1])
    image, classes = (
        np.rot90(one[top : top + height, left : left + width, :][:, ::mirror], turns).copy()
        for one in (image.clip(0, 255).astype(np.uint8), classes)
    )
    return resize_to_area(image, round(share**2 * 420 * 308), 14, 560), classes


def report() -> None:
    network, everything = PatchNetwork(None, "auto"), list(examples())

    def rows_of(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        image, classes = vary(everything[seed], seed)
        patches = network.embed(image, image.shape[0] * image.shape[1])
        shares = cv2.resize(classes, patches.shape[1::-1], interpolation=cv2.INTER_AREA)
        certain = (np.maximum(shares, 1 - shares) > _CERTAIN).all(axis=2)
        rows = np.c_[patches[certain], np.ones(certain.sum(), np.float32)]
        return rows, shares[certain] > 0.5, np.full(len(rows), everything[seed].source)

    with ThreadPoolExecutor(2) as pool:
        rows, targets, sources = map(
            np.concatenate, zip(*pool.map(rows_of, range(len(everything))), strict=True)
        )

    def fit(chosen: np.ndarray) -> np.ndarray:
        return np.array([logistic_regression(rows[chosen], t, 2000) for t in targets[chosen].T])

    row("left out of the fit", "a person's patches found", "other patches marked")
    for group in (["book"], ["coke"], ["disc", "mug"], [f"wild{n + 1}" for n in range(6)]):
        held_out = np.isin(sources, group)
        marked, truth = rows[held_out] @ fit(~held_out)[1] > 0, targets[held_out, 1]
        row(", ".join(group), f"{marked[truth].mean():.1%}", f"{marked[~truth].mean():.1%}")
    header = "Hands, then people. `python -m benchmarks.fit_people` writes this file."
    np.savetxt(PROBE_FILE, fit(np.ones(len(rows), bool)).T, "%.3f", header=header)


if __name__ == "__main__":
    report()
