"""Teaching with one plain camera: what is shown, what is chosen by a box, and photos."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import data, scenes
from benchmarks.common import namer_of, row, share
from benchmarks.tables import held_still, panned, without_depth
from icub_recognition.camera.frame import Frame
from icub_recognition.evaluation.lessons import ReplayedTake, give_lessons
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.views import Box, TrackedObject

CLIPS = [f"wild{number + 1}" for number in range(6)]
Tracked = list[tuple[int, list[TrackedObject]]]  # each frame's stamp and objects


def tracked(frames: Sequence[Frame], roi: Box | None = None) -> Tracked:
    tracker = Tracker()
    if roi:
        tracker.detector.choice.request(roi)
    return [(frame.stamp, tracker.process(frame).objects) for frame in frames]


def taught_from(label: str, frames: Sequence[Frame], roi: Box | None = None) -> Recognizer:
    give_lessons([ReplayedTake(label, roi=roi)], frames, Tracker(), recognizer := Recognizer())
    return recognizer


def named_boxes(recognizer: Recognizer, frames: Tracked) -> list[Box | None]:
    namer = namer_of(recognizer)
    return [
        next((one.box for one, answer in namer.process(*frame) if answer.label), None)
        for frame in frames
    ]


def book_iou() -> float:
    frames = data.plain_video("book")
    with taught_from("book", frames[:100]) as recognizer:
        boxes = named_boxes(recognizer, tracked(frames[100:]))
    truths = [(boxes[n - 100], truth) for n, truth in data.book_boxes().items() if n >= 100]
    return float(np.mean([box.iou(truth) if box else 0 for box, truth in truths]))


def _clips(pool: ThreadPoolExecutor) -> None:
    rests = list(pool.map(lambda name: tracked(data.plain_video(name)[70:]), CLIPS))

    def cells(name: str) -> list[str]:
        with taught_from(name, data.plain_video(name)[:70]) as recognizer:
            return [share(named_boxes(recognizer, rest)) for rest in rests]

    row("taught", *(f"named in {name}" for name in CLIPS))
    for name, line in zip(CLIPS, pool.map(cells, CLIPS), strict=True):
        row(name, *line)


def _handheld(name: str) -> tuple[str, str, str]:
    frames = data.plain_video(name)
    truths = [s.objects[0].box for s in scenes.all_scenes("handheld") if s.path.parent.name == name]
    with taught_from(name, frames[: len(frames) // 3], truths[0]) as recognizer:
        boxes = named_boxes(recognizer, tracked(frames, truths[0]))
    hits = [
        box and box.intersection(truth.square(1)).area
        for box, truth in zip(boxes, truths, strict=True)
    ]
    return name, share(hits), share(box and not hit for box, hit in zip(boxes, hits, strict=True))


def _is_reported(scene: scenes.Scene) -> bool:
    frames = held_still(without_depth(scene.frame()), 1, 10)
    swaying = [panned(frame, 3 * index) for index, frame in enumerate(frames)]
    return any(objects for _, objects in tracked(swaying))


def run() -> None:
    with ThreadPoolExecutor(2) as pool:
        book = pool.submit(book_iou)
        _clips(pool)
        print(
            f"The left eye of icwt_book: the box named book has a mean IoU of {book.result():.2f}."
        )
        row("from the first frame's box", "the named box holds the centre", "it is elsewhere")
        for cells in pool.map(_handheld, ["coke", "disc", "mug"]):
            row(*cells)
        rooms = [
            *scenes.lmo_scenes()[::10],
            *scenes.hots_scenes()[::4],
            *scenes.all_scenes("piles")[::6],
        ]
        reported = sum(pool.map(_is_reported, rooms))
        print(f"Something is reported in {reported} of {len(rooms)} rooms without a person.")
