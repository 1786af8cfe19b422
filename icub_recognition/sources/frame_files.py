"""Works out, from their names, which files of a folder make up each frame."""

import logging
import re
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from icub_recognition.camera.frame import SECOND
from icub_recognition.errors import InputError
from icub_recognition.sources.listing import list_pictures, say_left_out

_PERIOD = SECOND // 10  # for pictures that come with no times
_ROLES = {  # the first that fits a folder's or a file's name decides
    "other": "masks?|labels?|ir|infra\\d?|disp|disparity|confidence",
    "depth": "depths?",
    "right": "right|r|cam_?1|image_?0?[13]",
    "left": "left|l|cam_?0|image_?0?[02]",
    "colour": "rgb|colou?r|images?|imgs?|frames?",
}
_WORDS = {role: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for role, words in _ROLES.items()}
_PLAIN_WORD = re.compile(
    r"(?<![a-z])(?:depths?|right|left|[lr]|rgb|colou?r|images?|imgs?|frames?)(?![a-z])"
)
_NOT_PICTURES = (".txt", ".yaml", ".yml", ".csv", ".json", ".md", ".ini")
_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    stamp: int
    left: Path
    right: Path | None = None
    depth: Path | None = None


def find_entries(folder: Path) -> list[Entry]:
    """Raises InputError where the names allow more than one reading."""
    files = _by_role(folder)
    lefts = files.pop("left", None) or files.pop("colour", [])
    if not lefts:
        return []
    partners = {role: _pair(lefts, files.pop(role)) for role in ("right", "depth") if role in files}
    say_left_out([f for rest in files.values() for f in rest], "of no eye and no depth")
    whole = [left for left in lefts if all(left in pairs for pairs in partners.values())]
    say_left_out(sorted(set(lefts) - set(whole)), f"with no {' or '.join(partners)} picture")

    stamps = _stamps(lefts) or {f: SECOND + n * _PERIOD for n, f in enumerate(lefts)}
    return [
        Entry(stamps[left], left, **{role: pairs[left] for role, pairs in partners.items()})
        for left in sorted(whole, key=stamps.__getitem__)
    ]


def _by_role(folder: Path) -> dict[str, list[Path]]:
    groups: dict[tuple[str, str], list[Path]] = defaultdict(list)  # by role and subfolder
    for file in list_pictures(folder, _NOT_PICTURES):
        top, *below = file.relative_to(folder).parts
        if below:
            groups[_role_of(top) if below[:-1] in ([], ["data"]) else "", top].append(file)
        else:
            groups["", ""].append(file)
    loose = groups.pop(("", ""), [])
    if any(role in ("left", "colour") for role, _ in groups):
        groups["other", ""] = loose
    else:
        for file, role in zip(loose, _roles_of_files(loose), strict=True):
            groups[role, ""].append(file)

    files: dict[str, list[Path]] = {}
    for role, name in sorted(groups, key=lambda key: not re.search("align|regist", key[1].lower())):
        if role and role not in files:
            files[role] = groups[role, name]
        else:
            files.setdefault("other", []).extend(groups[role, name])
    return files


def _role_of(name: str) -> str:
    return next((role for role, word in _WORDS.items() if word.search(name.lower())), "")


def _roles_of_files(files: list[Path]) -> list[str]:
    """In one folder, a word of the name tells them apart or, for depth, its 16 bits."""
    roles = []
    for file in files:
        numbered = re.sub(
            r"image_?\d+|cam_?\d{2,}", "", file.stem.lower()
        )  # these count frames here
        roles.append(_role_of(numbered) or "colour")
    if "right" in roles and "left" not in roles and "colour" not in roles:
        return ["colour"] * len(files)
    colours = [file for file, role in zip(files, roles, strict=True) if role == "colour"]
    if len({file.stem for file in colours}) < len(colours):
        roles = ["depth" if _is_deep(f) else role for f, role in zip(files, roles, strict=True)]
    return roles


def _is_deep(file: Path) -> bool:
    with suppress(OSError, Image.DecompressionBombError), Image.open(file) as picture:
        return picture.mode.startswith("I")
    return False


def _key(file: Path) -> tuple[int | str, ...]:
    """What the files of one frame share: `left_007` and `7-depth` give the same."""
    parts = re.findall(r"\d+|[^\W\d_]+", _PLAIN_WORD.sub(" ", file.stem.lower()))
    return tuple(int(part) if part.isdecimal() else part for part in parts)


def _pair(lefts: list[Path], others: list[Path]) -> dict[Path, Path]:
    """By the times in their names, else by the rest of their names, else in their order."""
    if (own := _stamps(lefts)) and (theirs := _stamps(others)):
        tolerance = np.median(np.diff(sorted(own.values()))) / 2 if len(own) > 1 else _PERIOD / 2
        times = np.array([theirs[file] for file in others])
        nearest = {left: others[np.abs(times - own[left]).argmin()] for left in lefts}
        pairs = {a: b for a, b in nearest.items() if abs(own[a] - theirs[b]) <= tolerance}
    else:
        by_key = {_key(file): file for file in others}
        pairs = {left: by_key[_key(left)] for left in lefts if _key(left) in by_key}
        if not pairs and len(lefts) == len(others):
            _log.warning(
                "%s and its like are paired with %s and its like by their order.",
                lefts[0],
                others[0],
            )
            return dict(zip(lefts, others, strict=True))
    if not pairs:
        raise InputError(
            f"{lefts[0]} and {others[0]} and their like pair by neither name, time nor count."
        )
    say_left_out(sorted(set(others) - set(pairs.values())), "with no colour picture")
    return pairs


def _stamps(files: list[Path]) -> dict[Path, int] | None:
    """Returns the times in the names, if all have one: seconds with a fraction, or Unix time."""
    stamps = {}
    for file in files:
        match = re.search(r"(?<![\d.])(\d+\.\d{3,9}|1\d{9}(?:\d{3}){0,3})(?!\d)", file.stem)
        if not match:
            return None
        text = match[1]
        stamps[file] = int(Decimal(text) * SECOND) if "." in text else int(text.ljust(19, "0"))
    return stamps if len(set(stamps.values())) == len(files) else None
