"""The answer to "which one do you mean?", by place or by name."""

import re
from collections.abc import Sequence

from icub_recognition.labels import label_key

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_FILLER = re.compile(
    r"^(?:i mean |it's |it is )?(?:the |number )?(?:one (?:on|in|to) (?:the|your) )?"
)


def parse_choice(sentence: str, labels: Sequence[str]) -> int | None:
    """Returns the index of the one object that the sentence means.

    `labels` go from left to right, and are empty for unknown objects.
    """
    said = label_key(sentence).strip(" ,.;:!?")
    core = _FILLER.sub("", said).removesuffix(" one")
    keys = [label_key(label) or "unknown" for label in labels]
    named = [index for index, key in enumerate(keys) if key in (said, core)]
    if named:
        return named[0] if len(named) == 1 else None
    last = len(labels) - 1
    places = {"left": 0, "leftmost": 0, "right": last, "rightmost": last, "last": last}
    if len(labels) == 3:
        places["middle"] = 1
    for words in (_ORDINALS, _NUMBERS, [str(number + 1) for number in range(len(labels))]):
        places |= {word: index for index, word in enumerate(words[: len(labels)])}
    return places.get(core)
