"""The names of objects and categories."""

import unicodedata
from collections.abc import Sequence

from icub_recognition.errors import InputError

MAX_LENGTH = 100
# Views of "nothing" are learnt under the one label that no user can give.
BACKGROUND = ""
_MOST_LISTED = 20
_JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji


def clean_label(text: str, what: str = "label") -> str:
    """Returns the label as it is stored, or raises an InputError that says what is wrong."""
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text, not {type(text).__name__}.")
    label = unicodedata.normalize("NFC", text.strip())
    if not label.strip(_JOINERS):
        raise InputError(f"The {what} is empty.")
    if len(label) > MAX_LENGTH:
        raise InputError(f"The {what} has {len(label)} characters; the limit is {MAX_LENGTH}.")
    for character in label:
        is_space = unicodedata.category(character) == "Zs"
        if not (character.isprintable() or is_space or character in _JOINERS):
            raise InputError(f"The {what} holds the unprintable character {character!r}.")
    return label


def clean_category(text: str | None) -> str:
    return clean_label(text, "category") if text and str(text).strip() else ""


def label_key(label: str) -> str:
    """Returns the same text for all spellings that mean one object."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().replace("’", "'").split())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def listed(names: Sequence[str]) -> str:
    """Joins names as in "a, b and c". A long list ends with a count of the rest."""
    if len(names) > _MOST_LISTED:
        names = [*names[:_MOST_LISTED], f"{len(names) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
