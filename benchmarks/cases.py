"""Trials in which some objects are taught, and these and others are shown."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks import data, scenes
from icub_recognition.pipeline import Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.calibrating import teach_all
from icub_recognition.tracking.vision.chosen import chosen_mask
from icub_recognition.tracking.vision.networks import load_networks
from icub_recognition.views import Box, View, pictures_in, read_rgb

Views = dict[str, list[View]]  # by label
_FAMILIES = (
    "can", "juice_box", "pringles", "cup", "book", "pen", "marker", "mouse", "milk", "scissors",
    "fork", "spoon",
)  # fmt: skip


class Case(NamedTuple):
    data_set: str
    name: str
    taught: Views
    shown: Views  # a label that is not in `taught` should be unknown

    def teach(self) -> Recognizer:
        recognizer = Recognizer()
        teach_all(recognizer, self.taught)
        return recognizer


def _only(views: Views, labels: Sequence[str]) -> Views:
    return {label: views[label] for label in labels}


def whole(groups: data.Groups, step: int = 1) -> Views:
    return {label: [View.of(read_rgb(p)) for p in paths[::step]] for label, paths in groups.items()}


def _masked(lessons: scenes.Lessons) -> Views:
    return {label: [View.of(*pair) for pair in pairs] for label, pairs in lessons.items()}


def _relit(views: Views, gains: Sequence[float]) -> Views:
    return {
        label: [replace(view, image=np.uint8(view.image * gains)) for view in each]
        for label, each in views.items()
    }


def hots() -> Iterator[Case]:
    taught, shown = _masked(scenes.hots_lessons()), defaultdict(list)
    for scene in scenes.hots_scenes():
        image = read_rgb(scene.path)
        for truth, mask in zip(scene.objects, scenes.true_masks(scene), strict=True):
            shown[truth.label].append(View.of(image, mask))
    families = [[label for label in taught if label.startswith(f"{name}_")] for name in _FAMILIES]
    first, second = (_only(taught, [family[n] for family in families]) for n in (0, 1))
    yield Case("hots", "siblings, the first of each", first, shown)
    yield Case("hots", "siblings, the second of each", second, shown)
    yield Case("hots", "siblings, in blue light", first, _relit(shown, (0.65, 0.8, 1)))
    yield Case("hots", "siblings, in half the light", first, _relit(shown, (0.5, 0.5, 0.5)))
    yield Case("hots", "all taught", taught, shown)
    yield Case("hots", "two taught", _only(taught, list(taught)[7::20]), shown)
    for label in ("can_fanta", "mouse_black"):
        some = {name: views if name == label else views[:1] for name, views in shown.items()}
        yield Case("hots", f"only {label}", _only(taught, [label]), some)


def photos() -> Iterator[Case]:
    views = whole({f.name: pictures_in(f) for f in sorted((data.DATA / "photos").iterdir())})
    for name, labels in (("every second", list(views)[::2]), ("the others", list(views)[1::2])):
        shown = {label: each[2:] if label in labels else each for label, each in views.items()}
        yield Case("photos", name, {label: views[label][:2] for label in labels}, shown)
    shown = {label: each[2:] for label, each in views.items()}
    yield Case("photos", "only the duck", {"duck_toy": views["duck_toy"][:1]}, shown)


def cartons() -> Iterator[Case]:
    taught, shown = whole(data.cartons("train", 5)), whole(data.cartons("test"))
    yield Case("cartons", "cartons-5", taught, shown)
    yield Case("cartons", "every second taught", _only(taught, list(taught)[::2]), shown)


def eth80() -> Iterator[Case]:
    kinds = ("apple", "car", "cup", "tomato")
    choices: dict[str, tuple[Callable, Callable]] = {
        "other kinds": (lambda v: v.category in kinds, lambda v: v.category not in kinds),
        "one object": (lambda v: v.name == "cup1", lambda v: v.category != "cup"),
        "look-alikes": (lambda v: v.rank <= 5, lambda v: v.rank > 5),
    }
    for name, (is_taught, is_untaught) in choices.items():
        taught = whole(data.eth(lambda v, f=is_taught: f(v) and v.is_level))
        shown = whole(
            data.eth(lambda v, f=is_taught: f(v) and not v.is_level), 1 + len(taught) // 20
        )
        yield Case("eth80", name, taught, shown | whole(data.eth(is_untaught), 4))


def lmo() -> Iterator[Case]:
    """Its test pictures have no masks, so SAM makes them from the boxes."""

    def cut_out(scene: scenes.Scene) -> list[tuple[str, View]]:
        image, networks = read_rgb(scene.path), load_networks(None, "auto")
        truths = [truth for truth in scene.objects if truth.counts][::2]
        masks = [(truth, chosen_mask(networks, image, truth.box)) for truth in truths]
        return [(t.label, View.cut(image, mask, t.box)) for t, mask in masks if mask is not None]

    shown = defaultdict(list)
    with ThreadPoolExecutor(2) as pool:
        for pairs in pool.map(cut_out, scenes.lmo_scenes()[::5]):
            for label, view in pairs:
                shown[label].append(view)
    taught = _masked(scenes.lmo_lessons(from_photos=True))
    for name, labels in (("every second", list(taught)[::2]), ("the others", list(taught)[1::2])):
        yield Case("lmo", name, _only(taught, labels), shown)


def videos() -> Iterator[Case]:
    views = {f"wild{n}": data.clip_views(f"wild{n}")[::3] for n in range(1, 7)}
    views["book"] = data.book_views()
    cuts = {label: 100 if label == "book" else 23 for label in views}
    taught = {label: each[: cuts[label]] for label, each in views.items()}
    shown = {label: each[cuts[label] :] for label, each in views.items()}
    yield Case("videos", "clips 1 to 3", _only(taught, list(taught)[:3]), shown)
    yield Case("videos", "clips 4 to 6", _only(taught, list(taught)[3:6]), shown)
    yield Case("videos", "only the book", {"book": taught["book"][::3]}, shown)
    room = {"book": shown["book"], "room": list(map(View.of, _room_crops()))}
    yield Case(
        "videos", "the room", whole(data.cartons("train", 5)) | _only(taught, ["book"]), room
    )


def _room_crops() -> Iterator[np.ndarray]:
    """A square of each frame that is clear of the tracked book: teacher, arm or room."""
    random, tracker = np.random.default_rng(1), Tracker()
    for frame in data.book_frames():
        taken = [tracked.box.grown(20) for tracked in tracker.process(frame).objects]
        for side in random.integers(96, 256, 50).tolist():
            box = Box(*random.integers(0, [640 - side, 480 - side]).tolist(), side, side)
            if taken and not box.intersection(taken[0]).area:
                yield frame.image[box.slices]
                break


@cache
def all_cases() -> list[Case]:
    return [case for make in (hots, photos, cartons, eth80, lmo, videos) for case in make()]
