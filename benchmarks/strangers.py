"""Naming what was taught and no more, categories, and the calibration of `confidence`."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks import data
from benchmarks.common import (
    answers,
    first_label,
    play,
    remembering_features,
    row,
    share,
    taught,
    teach_book,
)
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Answer, Recognizer
from icub_recognition.views import Box

Choice = Callable[[data.EthView], bool]
_KINDS = ("apple", "car", "cup", "tomato")


@remembering_features()
def run() -> None:
    row("case", "named", "named rightly", "untaught are unknown")
    pooled = _case(
        "other kinds", lambda v: v.category in _KINDS, lambda v: v.category not in _KINDS
    )
    pooled += _case("one object", lambda v: v.name == "cup1", lambda v: v.category != "cup")
    alike = _case("look-alikes", lambda v: v.rank <= 5, lambda v: v.rank > 5)
    with taught(data.cartons("train")) as recognizer:
        pooled += answers(recognizer, data.cartons("test"))
        row(
            "live",
            "",
            "",
            share(first_label(r) is None for r in play(recognizer, data.book_frames())),
        )
        teach_book(recognizer)
        row(
            "the room",
            "",
            "",
            share(recognizer.recognize(crop).label is None for crop in room_crops()),
        )
    _categories()
    _few_beside_many()
    _calibration("other kinds, one object and cartons", pooled)
    _calibration("look-alikes", alike)


def room_crops() -> Iterator[np.ndarray]:
    """A square of each frame that is clear of the tracked book: teacher, arm or room."""
    random, tracker = np.random.default_rng(1), Tracker()
    for frame in data.book_frames():
        taken = [tracked.box.grown(20) for tracked in tracker.process(frame).objects]
        for side in random.integers(96, 256, 50).tolist():
            box = Box(*random.integers(0, [640 - side, 480 - side]).tolist(), side, side)
            if taken and not box.intersection(taken[0]).area:
                yield frame.image[box.slices]
                break


def _case(name: str, is_taught: Choice, is_stranger: Choice) -> list[tuple[str, Answer]]:
    with taught(data.eth(lambda v: is_taught(v) and v.is_level)) as recognizer:
        known = answers(recognizer, data.eth(lambda v: is_taught(v) and not v.is_level))
        strangers = answers(recognizer, data.eth(is_stranger))
    row(
        name,
        share(answer.label for _, answer in known),
        share(answer.label == label for label, answer in known),
        share(answer.label is None for _, answer in strangers),
    )
    return known + strangers


def _categories() -> None:
    with Recognizer() as recognizer:
        for name, paths in data.eth(lambda view: view.rank <= 5).items():
            recognizer.learn(name, data.images(paths), category=paths[0].parents[1].name)
        results = answers(recognizer, data.eth(lambda view: view.rank > 5, by="category"))
    print(
        f"Objects 6 to 10 get the right category in {share(a.category == c for c, a in results)} of views."
    )


def _few_beside_many() -> None:
    """A few cartons with five views, beside one label that holds 500 views of the others."""
    train, test = data.cartons("train"), data.cartons("test")
    few = list(train)[::4]
    many = [path for label, path in data.flat(train) if label not in few][:500]
    for count in (5, 500):
        groups = {label: train[label][:5] for label in few} | {"rest": many[:: 500 // count]}
        with taught(groups) as recognizer:
            results = answers(recognizer, {label: test[label] for label in few})
        print(f"5 views beside {count}: {share(a.label == c for c, a in results)} right.")


def _calibration(name: str, results: list[tuple[str, Answer]]) -> None:
    confidence = np.array([answer.confidence for _, answer in results])
    is_right = np.array([answer.candidates[0].label == label for label, answer in results])
    bins = np.minimum(confidence * 5, 4).astype(int)
    row(f"confidence ({name})", "images", "mean confidence", "right")
    error = 0.0
    for number in np.unique(bins):
        said, right = confidence[bins == number], is_right[bins == number]
        row(f"{number / 5:.1f} to {(number + 1) / 5:.1f}", len(said), said.mean(), right.mean())
        error += abs(said.sum() - right.sum()) / len(results)
    print(f"Expected calibration error: {error:.3f}")
