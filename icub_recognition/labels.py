"""The names of objects and categories."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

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
    try:  # file names and arguments come undecoded where the locale is not UTF-8
        text = text.encode(errors="surrogateescape").decode()
    except UnicodeError as error:
        raise InputError(
            f"The {what} {text!a} is in another code page; give it as UTF-8."
        ) from error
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


def is_meant(query: str, label: str, category: str = "") -> bool:
    """Whether each word of the query is one of the label or the category, or is its plural."""
    words = _words(f"{label} {category}")
    return bool(wanted := _words(query)) and wanted <= words


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    """Singular and plural give the same stem, which need not be a word: "glas", "batteri"."""
    words = re.findall(r"[^\s_,./()-]+", label_key(text))
    stems = (re.sub(r"(?<=\w\w)('s|e?s|e)$", "", word) for word in words)
    stems = (re.sub(r"(?<=\w\w)s$", "", re.sub("y$", "i", re.sub("v$", "f", s))) for s in stems)
    return frozenset(stems)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def listed(names: Sequence[str]) -> str:
    """Joins names as in "a, b and c". A long list ends with a count of the rest."""
    if len(names) > _MOST_LISTED:
        names = [*names[:_MOST_LISTED], f"{len(names) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
