"""Recognises the robot's own replies when its microphone picks them up."""

import re
from collections import deque
from difflib import SequenceMatcher

_CHARACTERS_PER_SECOND = 10
_DELAY = 4.0  # seconds, from the end of a reply until its transcript may still arrive


class Echoes:
    def __init__(self) -> None:
        self._replies: deque[tuple[float, list[str]]] = deque(maxlen=8)  # until when each may echo

    def note_reply(self, text: str, now: float) -> None:
        # A reply is spoken only when the one before it has ended.
        start = max(now, self._replies[-1][0] - _DELAY) if self._replies else now
        self._replies.append((start + len(text) / _CHARACTERS_PER_SECOND + _DELAY, _words(text)))

    def is_echo(self, sentence: str, now: float) -> bool:
        """Whether these words are nearly the same as a part of what the robot is saying."""
        heard = _words(sentence)
        for said in (words for until, words in self._replies if now < until):
            for start in range(max(len(said) - len(heard), 0) + 1):
                part = said[start : start + len(heard)]
                if SequenceMatcher(None, " ".join(heard), " ".join(part)).ratio() > 0.85:
                    return True
        return False


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text[:2000].lower())
