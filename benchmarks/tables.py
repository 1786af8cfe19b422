"""The scenes `table` and `anywhere` through the pipeline, on real tables."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import torch

from benchmarks import baseline, scenes
from benchmarks.common import cpu_ms, play, row
from benchmarks.scenes import Detection, Scene
from icub_recognition.camera.calibration import Calibration
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.pipeline import Result
from icub_recognition.recognition import Recognizer
from icub_recognition.views import Box, read_rgb

Change = Callable[[Frame], Frame]


def held_still(frame: Frame, seconds: float, rate: int) -> Iterator[Frame]:
    """The same picture with a sensor's noise."""
    noises = np.random.default_rng(0).normal(0, 2, (3, *frame.image.shape))
    images = [np.clip(frame.image + noise, 0, 255).astype(np.uint8) for noise in noises]
    for index in range(round(seconds * rate)):
        yield replace(frame, stamp=frame.stamp + index * SECOND // rate, image=images[index % 3])


def without_depth(frame: Frame) -> Frame:
    return replace(frame, depth=None)


def dimmed(frame: Frame) -> Frame:
    return replace(frame, image=frame.image // 6)


def rolled(frame: Frame) -> Frame:
    """A quarter turn counter-clockwise."""
    focal = frame.calibration.k[0]
    lens = Calibration.of((480, 640), [focal, 0, 239.5, 0, focal, 319.5, 0, 0, 1])
    image, depth = (np.rot90(one).copy() for one in (frame.image, frame.depth))
    return replace(frame, image=image, depth=depth, calibration=lens)


def last_results(
    recognizer: Recognizer, shown: Sequence[Scene], scene: str, change: Change = lambda f: f
) -> list[Result]:
    """Each table is held for 2 s."""

    def last(one: Scene) -> Result:
        return list(play(recognizer, held_still(change(one.frame()), 2, 5), scene))[-1]

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(last, shown))


def named(shown: Sequence[Scene], results: Sequence[Result], labels: Sequence[str]) -> tuple:
    """Returns recall and precision."""
    found = [
        [Detection(a.label, a.confidence, one.box) for one, a in result.objects if a.label]
        for result in results
    ]
    return scenes.recall_and_precision(shown, found, labels)


def listed(shown: Sequence[Scene], results: Sequence[Result]) -> tuple[float, float]:
    """Returns recall and precision, with names ignored."""

    def upright(box: Box, result: Result) -> Box:
        is_rolled = result.frame.image.shape[0] == 640
        return Box(640 - box.y - box.height, box.x, box.height, box.width) if is_rolled else box

    boxes = [[upright(one.box, result) for one, _ in result.objects] for result in results]
    return scenes.ignoring_names(shown, boxes)


def run() -> None:
    def report(name: str, figures: tuple) -> None:
        row(name, *(f"{figure:.1%}" for figure in figures))

    hots, piles = scenes.hots_scenes(), scenes.all_scenes("piles")
    with_depth = [scene for scene in hots if scene.depth]
    row("", "recall", "precision")
    with scenes.taught_from(scenes.hots_lessons()) as recognizer:
        for name, shown, scene, change in (
            ("table, hots with depth", with_depth, "table", lambda frame: frame),
            ("table, hots, one plain camera", hots, "table", without_depth),
            ("anywhere, hots, one plain camera", hots, "anywhere", without_depth),
        ):
            results = last_results(recognizer, shown, scene, change)
            report(name, named(shown, results, recognizer.labels))
        _costs(recognizer, with_depth[-1])
    with Recognizer() as empty:
        for name, shown, change in (
            ("hots with depth", with_depth, lambda frame: frame),
            ("hots with depth, at a sixth of the light", with_depth, dimmed),
            ("hots with depth, the camera on its side", with_depth, rolled),
            ("piles", piles, lambda frame: frame),
        ):
            report(
                f"nothing taught, {name}",
                listed(shown, last_results(empty, shown, "table", change)),
            )


def panned(frame: Frame, index: int) -> Frame:
    """A camera that sways by up to 30 pixels, once in three seconds at 30 Hz."""
    shift = np.array([[1, 0, 30 * np.sin(index * np.pi / 45)], [0, 1, 0]])
    image, depth = (
        one
        if one is None
        else cv2.warpAffine(
            one, shift, (640, 480), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )
        for one in (frame.image, frame.depth)
    )
    return replace(frame, image=image, depth=depth)


def _costs(recognizer: Recognizer, scene: Scene) -> None:
    torch.set_num_threads(1)
    image = read_rgb(scene.path)
    baseline.features(image)
    unit = cpu_ms(lambda: [baseline.features(image) for _ in range(20)], 20)
    results = play(recognizer, list(held_still(scene.frame(), 10, 30)), "table")
    first = cpu_ms(lambda: next(results), 1)
    still = cpu_ms(lambda: list(results), 299)
    print(
        f"A table with {len(scene.objects)} objects: {first:.0f} ms for its first frame, then "
        f"{still:.1f} ms a frame, which is {still / unit:.3f} of the baseline's image."
    )
