"""Matches the names that people say to those in the memory, and puts what is seen into words."""

import re
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import OSA

from icub_recognition.errors import InputError
from icub_recognition.labels import is_meant, label_key, listed
from icub_recognition.memory.store import KnownObject
from icub_recognition.settings import did_you_mean
from icub_recognition.teaching.dialogue.robot import Seen

_ARTICLES = ("the", "my", "a", "an")
_SHORT = 4  # letters; "pen" and "pan" are two words, and neither is a slip


def exactly(name: str, objects: Sequence[KnownObject]) -> KnownObject | None:
    """The parser drops an article, which a label given by other means may have."""
    keys = {label_key(known.label): known for known in objects if known.label}
    spellings = (label_key(f"{article} {name}") for article in ("", *_ARTICLES))
    return next((keys[key] for key in spellings if key in keys), None)


def loosely(name: str, objects: Sequence[KnownObject]) -> list[KnownObject]:
    """Matches by part of a label or by category and, failing that, forgives a typo."""
    matches = [one for one in objects if one.label and is_meant(name, one.label, one.category)]
    return matches or mistyped(name, objects)


def not_known(name: str, objects: Sequence[KnownObject], forgotten: bool = False) -> InputError:
    hint = did_you_mean(name, [known.label for known in objects])
    return InputError(f"I {'have not forgotten' if forgotten else 'do not know'} any {name}.{hint}")


def mistyped(name: str, objects: Sequence[KnownObject]) -> list[KnownObject]:
    return [one for one in objects if _is_slip(label_key(name), label_key(one.label))]


def _is_slip(typed: str, label: str) -> bool:
    if OSA.distance(typed, label, score_cutoff=1) != 1 or re.search(r"\d", typed + label):
        return False
    differing = set(typed.split()) ^ set(label.split())
    return sorted(typed) == sorted(label) or max(map(len, differing)) > _SHORT


def with_article(label: str) -> str:
    return label if label.lower().partition(" ")[0] in _ARTICLES else f"the {label}"


def described(seen: Seen) -> str:
    if seen.guess:
        return f"something that may be {with_article(seen.guess)}"
    kind = seen.category or "object"
    return seen.label or f"{'an' if kind[0].lower() in 'aeiou' else 'a'} {kind} that I do not know"


def described_row(row: Sequence[Seen]) -> str:
    """Unknown objects that stand side by side are counted."""
    parts = []
    for words, same in groupby(row, described):
        first, *others = same
        if others and not (first.label or first.category or first.guess):
            parts.append(f"{1 + len(others)} objects that I do not know")
        else:
            parts += [words] * (1 + len(others))
    return listed(parts) if parts else "no object"
