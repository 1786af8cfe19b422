"""Which of several objects is meant: by place in the robot's picture, by colour, or by a neighbour."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from icub_recognition.labels import is_meant, label_key
from icub_recognition.teaching.dialogue.robot import Seen
from icub_recognition.teaching.language.commands import Role, Which
from icub_recognition.views import View

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_HUES = {  # degrees
    "red": (-18, 14), "orange": (14, 40), "brown": (10, 45), "yellow": (40, 70), "gold": (35, 60),
    "green": (70, 175), "turquoise": (160, 200), "blue": (175, 255), "purple": (255, 310),
    "violet": (255, 310), "pink": (-60, 0),
}  # fmt: skip
_GREYS = {
    "black": (0, 70),
    "grey": (70, 170),
    "gray": (70, 170),
    "silver": (90, 220),
    "white": (150, 256),
}
_LEAST_SHARE = 0.25  # of an object's pixels that must have the colour
_CLEAR = 1.5  # times better than the runner-up


def pointed_at(which: Which, row: Sequence[Seen]) -> list[Seen]:
    """`row` goes from left to right. Unless exactly one is returned, the robot has to ask."""
    match which.role:
        case Role.LEFT:
            return list(row[:1])
        case Role.RIGHT:
            return list(row[-1:])
        case Role.MIDDLE:
            return list(row[(len(row) - 1) // 2 : len(row) // 2 + 1])
        case Role.ORDINAL:
            return [one for index, one in enumerate(row) if which.words in _places(index, len(row))]
        case Role.NEAREST | Role.FARTHEST:
            by_distance = sorted(row, key=_distance_measure(row))
            return by_distance[:1] if which.role is Role.NEAREST else by_distance[-1:]
        case Role.COLOUR:
            return _of_colour(which.words, row)
    return _neighbours(which, row)


def named(name: str, row: Sequence[Seen]) -> list[Seen]:
    exact = [one for one in row if label_key(one.label or "unknown") == label_key(name)]
    return exact or [one for one in row if is_meant(name, one.label, one.category)]


def _places(index: int, count: int) -> list[str]:
    digits = [f"{index + 1}{ending}" for ending in ("", "st", "nd", "rd", "th")]
    words = [*_ORDINALS[index : index + 1], *_NUMBERS[index : index + 1], *digits]
    return [*words, "last"] if index == count - 1 else words


def _distance_measure(row: Sequence[Seen]) -> Callable[[Seen], float]:
    """Without depth, what stands lower in the picture is nearer."""
    if any(one.tracked.position is None for one in row):
        return lambda one: -(one.tracked.box.y + one.tracked.box.height)
    return lambda one: float(np.linalg.norm(np.asarray(one.tracked.position)))


def _of_colour(words: str, row: Sequence[Seen]) -> list[Seen]:
    shares = [_colour_share(one.tracked.view, words.split()[-1]) for one in row]
    least = max(max(shares, default=0) / _CLEAR, _LEAST_SHARE)
    return [one for one, share in zip(row, shares, strict=True) if share >= least]


def _colour_share(view: View, colour: str) -> float:
    hsv = cv2.cvtColor(view.image, cv2.COLOR_RGB2HSV)
    pixels = hsv[view.box.slices] if view.mask is None else hsv[view.mask > 0]
    half_hue, saturation, value = pixels.reshape(-1, 3).T.astype(int)
    is_coloured = (saturation > (60 if colour == "pink" else 110)) & (value > 50)
    if colour in _HUES:
        low, high = _HUES[colour]
        matches = is_coloured & ((2 * half_hue - low) % 360 < high - low)
    else:
        low, high = _GREYS.get(colour, (0, 0))
        matches = ~is_coloured & (value >= low) & (value < high)
    return matches.sum() / max(len(matches), 1)


def _neighbours(which: Which, row: Sequence[Seen]) -> list[Seen]:
    if len(anchors := named(which.words, row)) != 1:
        return []
    index = row.index(anchors[0])
    left, right = list(row[:index]), list(row[index + 1 :])
    others = {Role.LEFT_OF: left, Role.RIGHT_OF: right}.get(which.role, left + right)
    gaps = [math.dist(one.tracked.box.centre, row[index].tracked.box.centre) for one in others]
    return [one for one, gap in zip(others, gaps, strict=True) if gap <= _CLEAR * min(gaps)]
