"""From a sentence to a command, by a small network that gives its intent and each word's role."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import sentence_network
from icub_recognition.networks.tokens import Tokenizer
from icub_recognition.teaching.language.commands import MAX_UTTERANCE, Command, Intent, Role, Which

WORD = re.compile(r"""'s\b|(?:(?!'s\b)[^\s,.;:!?…"“”])+|\S""", re.IGNORECASE)
_QUOTED = r"""["“](?P<double>[^"“”]+?)[.,]?["”]|(?<!\S)['‘](?P<single>.+?)'(?!\w)"""
_WORD_OR_QUOTED = re.compile(f"{_QUOTED}|{WORD.pattern}", re.IGNORECASE)
_STAND_IN = "stapler"  # the network gets it for words in quotes, so that they are one plain name
_ROLES = list(Role)
_POINTERS = _ROLES[_ROLES.index(Role.LEFT) :]
_NEEDED = {
    Intent.TEACH: [Role.NAME], Intent.CORRECT: [Role.NAME], Intent.RECORD: [Role.NAME],
    Intent.IS_THIS: [Role.NAME], Intent.IS_THERE: [Role.NAME], Intent.WHERE: [Role.NAME],
    Intent.RESTORE: [Role.NAME], Intent.NAME: [Role.NAME], Intent.RENAME: [Role.NEW],
    Intent.SET_CATEGORY: [Role.KIND], Intent.MERGE: [Role.NAME, Role.NEW],
}  # fmt: skip


class Parser:
    def __init__(self, models: Path | None = None) -> None:
        """Raises ModelError if the network cannot be had."""
        self._tokenizer = Tokenizer(models)
        self._run = load_runner(sentence_network(), models, "cpu").run

    def parse(self, sentence: str) -> Command:
        text = " ".join(sentence[:MAX_UTTERANCE].split())
        text = text.lower() if text.isupper() and " " in text else text
        if re.fullmatch('["“][^"“”]+["”]', text):  # as when an example is copied
            text = text[1:-1]
        words = list(_WORD_OR_QUOTED.finditer(text.replace("’", "'")))
        tokens, owners = self._tokenizer.encode([_STAND_IN if w.lastgroup else w[0] for w in words])
        if owners.max() < 0:
            return Command(Intent.REMARK)
        (intents,), (by_token,) = self._run(tokens[None])
        members = np.equal.outer(range(len(words)), owners)
        by_word = members @ by_token / members.sum(axis=1, keepdims=True).clip(1)
        roles = dict(zip(Role, _softmax(by_word).T, strict=True))

        intent, certainty = _likeliest_intent(_softmax(intents), roles)
        spans = _spans(roles, _NEEDED.get(intent, ()))
        said = {role: _text_of(words[span], text) for role, span in spans.items()}
        which = next((Which(role, said[role].lower()) for role in _POINTERS if role in said), None)
        names = (said.get(role, "") for role in (Role.NAME, Role.KIND, Role.OLD, Role.NEW))
        label, category, old_label, new_label = names
        confidence = certainty * _agreement(spans, roles)
        return Command(intent, label, category, old_label, new_label, which, confidence)


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=float)
    return powers / powers.sum(axis=-1, keepdims=True)


def _likeliest_intent(chances: np.ndarray, roles: dict[Role, np.ndarray]) -> tuple[Intent, float]:
    """An intent is less likely if no word has a role that it needs."""
    scores = {
        intent: float(chance * np.prod([roles[role].max() for role in _NEEDED.get(intent, ())]))
        for intent, chance in zip(Intent, chances, strict=True)
    }
    return max(scores.items(), key=lambda entry: entry[1])


def _spans(roles: dict[Role, np.ndarray], needed: Collection[Role]) -> dict[Role, slice]:
    """Gives each role the run of words with the highest sum of log odds."""
    spans: dict[Role, slice] = {}
    for role, chances in roles.items():
        if role is not Role.NONE and (role in needed or chances.max() > 0.5):
            sums = np.r_[0, np.log((chances + 1e-9) / (1 - chances + 1e-9)).cumsum()]
            stop = 1 + int(np.argmax(sums[1:] - np.minimum.accumulate(sums[:-1])))
            spans[role] = slice(int(np.argmin(sums[:stop])), stop)
    return spans


def _agreement(spans: dict[Role, slice], roles: dict[Role, np.ndarray]) -> float:
    """Returns the chance of the least likely role that the spans give to any word."""
    chances = roles[Role.NONE].copy()
    for role, span in spans.items():
        chances[span] = roles[role][span]
    return float(chances.min())


def _text_of(words: list[re.Match[str]], text: str) -> str:
    """Leaves the quotes out, if they are around all of it."""
    if len(words) == 1 and (quoted := words[0].lastgroup):
        return text[slice(*words[0].span(quoted))].strip()
    return text[words[0].start() : words[-1].end()]
