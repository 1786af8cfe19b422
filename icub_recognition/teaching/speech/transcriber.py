"""From one utterance to its words. The commands and the known names guide the recognition."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from icub_recognition.networks.whisper import RATE, Whisper
from icub_recognition.teaching.language.commands import Intent
from icub_recognition.teaching.language.parser import Parser

_TOKENS_PER_SECOND = 7  # more than anyone says, so a longer text means that Whisper is looping
_SINGLE_WORD = 1.8  # seconds, with the silence around it
_MOST_NAMES = 12
_EXAMPLES = (
    "This is a pencil. What is this? No, this is a bowl. Where is the key? What do you know? "
    "That is nothing. Forget the hat. Forget everything. Undo. Stop. Yes."
)
_LEAST_MEAN_LOG_PROBABILITY = -1.2
_LEAST_NAME_LOG_PROBABILITY = -3.2  # without it, a knock or a hum is taken for some name
_NAME_BONUS = 5.0  # in log probability, for a known name over any other single word


class Transcriber:
    def __init__(self, model: str, parser: Parser) -> None:
        self._whisper, self._parser = Whisper(model), parser
        self.transcribe(np.zeros(RATE, np.float32), [])  # the first run is slow

    def transcribe(self, sound: np.ndarray, names: Sequence[str]) -> str:
        """Returns no text if the sound holds no words that Whisper is sure of."""
        audio = self._whisper.encode(sound / max(float(np.abs(sound).max()), 0.01) * 0.7)
        hints = _EXAMPLES + "".join(f" {_as_sentence(name)}" for name in names[:_MOST_NAMES])
        most_tokens = int(_TOKENS_PER_SECOND * len(sound) / RATE)
        text, scores = self._whisper.decode(audio, hints, most_tokens)
        text = re.sub(r"^(.+[.?!])( \1)+$", r"\1", text)  # Whisper often repeats a short sentence
        if names and len(sound) < _SINGLE_WORD * RATE and not self._is_command(text):
            # A single word gives Whisper no context, so each similar known name is scored as well.
            similar = get_close_matches(text.lower(), names, _MOST_NAMES, cutoff=0)
            name_scores = self._whisper.score(audio, hints, list(map(_as_sentence, similar)))
            score, name = max(zip(name_scores, similar, strict=True))
            if score > max(sum(scores) - _NAME_BONUS, _LEAST_NAME_LOG_PROBABILITY):
                return name
        is_sure = len(scores) < most_tokens and np.mean(scores) > _LEAST_MEAN_LOG_PROBABILITY
        # On noise, Whisper often repeats its hints.
        is_copy_of_hints = text.count(".") + text.count("?") > 1 and text in hints
        return text if is_sure and not is_copy_of_hints else ""

    def _is_command(self, text: str) -> bool:
        command = self._parser.parse(text)
        return command.is_sure and command.intent not in (Intent.NAME, Intent.REMARK)


def _as_sentence(name: str) -> str:
    return f"{name[0].upper()}{name[1:]}."
