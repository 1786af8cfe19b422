"""Whether a take keeps its object through a dropout, and leaves out one that is swapped in."""

from collections.abc import Callable, Sequence
from itertools import repeat
from random import Random

import numpy as np

from benchmarks import data
from benchmarks.common import remembering_features, row, share
from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import TeachingError
from icub_recognition.recognition import Recognizer
from icub_recognition.teaching.lessons import Lesson, Lessons
from icub_recognition.teaching.takes import Take, TakeRequest
from icub_recognition.views import TrackedObject, View

_PERIOD = 0.2  # seconds between frames, as in icwt_book
_TRIALS = 100
Showings = dict[str, list[View]]


def take_of(views: Sequence[View | None], track_ids: Sequence[int] = ()) -> Take:
    """None stands for a frame without the object."""
    take = Take(TakeRequest("it"), 0)
    for index, (view, track_id) in enumerate(zip(views, track_ids or repeat(1), strict=False)):
        objects = [TrackedObject(track_id, view.box, view)] if view else []
        take.offer(round(index * _PERIOD * SECOND), objects, index * _PERIOD)
    return take


def run() -> None:
    eth = {name: data.eth_turn(name) for name in data.eth(lambda view: view.rank <= 5)}
    clips = {f"wild{n}": data.clip_views(f"wild{n}")[::6] for n in range(1, 7)}
    book, renders = {"book": data.book_views()}, data.lmo_renders()

    def kind(name: str) -> str:
        return name.rstrip("0123456789")

    def are_animals(*names: str) -> bool:
        return len({kind(name) for name in names} & {"cow", "dog", "horse"}) == 2

    with remembering_features():
        row("one object, lost for 0.8 s", "views kept", "takes refused")
        for name, showings in (
            ("icwt_book", book),
            ("clips", clips),
            ("eth80", eth),
            ("lmo", renders),
        ):
            _dropouts(name, showings)
        row("two objects", "the second is left out")
        _swaps("eth80, other kinds", eth, lambda a, b: kind(a) != kind(b))
        _swaps("eth80, cows, dogs and horses", eth, are_animals)
        _swaps("eth80, the same kind", eth, lambda a, b: kind(a) == kind(b))
        _swaps("clips", clips)
        _swaps("lmo", renders)
        row("a correction", "moves the old views", "asks", "leaves them")
        _corrections("icwt_book, another part of the showing", book, None)
        _corrections("lmo, the same object", renders, None)
        _corrections("lmo, another object", renders, lambda *_: True)
        _corrections("eth80, the same object", eth, None)
        _corrections("eth80, another of its kind", eth, lambda a, b: kind(a) == kind(b))
        _corrections("clips, another object", clips, lambda *_: True)


def _pairs(showings: Showings, allowed: Callable[[str, str], bool], random: Random) -> list:
    pairs = [(a, b) for a in showings for b in showings if a != b and allowed(a, b)]
    return [(showings[a], showings[b]) for a, b in random.choices(pairs, k=_TRIALS)]


def _part(views: list[View], length: int, random: Random) -> list[View]:
    start = random.randint(0, max(len(views) - length, 0))
    return views[start : start + length]


def _kept(take: Take) -> list[bool] | None:
    with Recognizer() as recognizer:
        try:
            return Lessons(recognizer).learn(Lesson("", "it", "", take.views, take.frames)).kept
        except TeachingError:
            return None


def _dropouts(name: str, showings: Showings) -> None:
    random, outcomes = Random(0), []
    for _ in range(_TRIALS):
        views = _part(random.choice(list(showings.values())), 50, random)
        gap = random.randint(4, len(views) // 2)
        outcomes.append(_kept(take_of([*views[:gap], *[None] * 4, *views[gap + 4 :]])))
    kept = np.mean([np.mean(one) for one in outcomes if one])
    row(name, f"{kept:.1%}", share(one is None for one in outcomes))


def _swaps(name: str, showings: Showings, allowed: Callable = lambda *_: True) -> None:
    random, outcomes = Random(0), []
    for one, other in _pairs(showings, allowed, random):
        first = _part(one, 10, random)
        kept = _kept(take_of(first + _part(other, 25, random))) or []
        outcomes.append(not any(kept[len(take_of(first).views) :]))
    row(name, share(outcomes))


def _corrections(name: str, showings: Showings, allowed: Callable | None) -> None:
    """The first half of a showing is taught, and a later part is corrected on a new track."""
    random, outcomes = Random(0), []
    same = [(views, views) for views in random.choices(list(showings.values()), k=_TRIALS)]
    for taught, shown in _pairs(showings, allowed, random) if allowed else same:
        with Recognizer() as recognizer:
            lessons, take = Lessons(recognizer), take_of(taught[: len(taught) // 2])
            lessons.learn(Lesson("", "old", "", take.views))
            take = take_of(_part(shown[len(shown) // 2 :], 5, random)[::-1])
            outcome = lessons.learn(
                Lesson("", "new", "", take.views, take.frames, is_correction=True)
            )
        is_moved = outcome.learnt.views > sum(outcome.kept)
        outcomes.append("moves" if is_moved else "asks" if outcome.doubtful_views else "leaves")
    row(name, *(share(one == word for one in outcomes) for word in ("moves", "asks", "leaves")))
