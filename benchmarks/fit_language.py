"""Fits the parser's network: `python -m benchmarks.fit_language`, in about ten minutes.

It learns from benchmarks/sentences, where `## intent` heads a section, `[mug]` marks a name and
`[kind:cup]` any other role. In each pass, the names are swapped and the sentences are disturbed.
"""

import random
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy
from tqdm import tqdm

from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.minilm import SentenceNetwork
from icub_recognition.networks.specs import MINILM, MINILM_ADAPTERS
from icub_recognition.networks.tokens import Tokenizer
from icub_recognition.teaching.language.commands import Intent, Role
from icub_recognition.teaching.language.parser import WORD

PASSES, BATCH, LEARNING_RATE = 20, 32, 3e-3
OPENINGS = (
    "ok,", "okay,", "um,", "uh", "so,", "hey,", "hey robot,", "robot,", "icub,", "hi,", "and", "now",
    "well,", "oh,", "hmm,", "alright,", "please,", "excuse me,", "listen,", "by the way,",
)  # fmt: skip
CLOSINGS = (", please", ", thanks", ", thank you", ", robot", ", mate", " :)", " lol", " btw", "!!")
NAMES = (Role.NAME, Role.OLD, Role.NEW, Role.BESIDE, Role.LEFT_OF, Role.RIGHT_OF)
MAY_HAVE_REMARK = (Intent.TEACH, Intent.CORRECT, Intent.WHERE, Intent.FORGET, Intent.RENAME)

Part = tuple[str, Role]


class Example(NamedTuple):
    intent: Intent
    parts: list[Part]


def read_examples() -> list[Example]:
    examples = []
    for file in sorted(Path(__file__).with_name("sentences").glob("*.txt")):
        for section in file.read_text().replace("’", "'").split("\n## ")[1:]:
            intent, *lines = filter(None, section.splitlines())
            found = [Example(Intent[intent.upper()], _parts_of(line)) for line in lines]
            examples += found * (3 if file.stem == "manual" else 1)  # these must never be in doubt
    return examples


def _parts_of(line: str) -> list[Part]:
    parts = []
    for index, text in enumerate(re.split(r"[][]", line)):
        role, _, words = text.rpartition(":")
        is_marked = index % 2
        parts.append((words, Role[(role or "name").upper()]) if is_marked else (text, Role.NONE))
    return parts


class Variations:
    def __init__(self, examples: list[Example]) -> None:
        self._words: dict[Role, list[str]] = defaultdict(list)
        for text, role in dict.fromkeys(part for one in examples for part in one.parts):
            self._words[Role.NAME if role in NAMES else role].append(text)
        remarks = [one.parts[0][0] for one in examples if one.intent is Intent.REMARK]
        self._asides = [text for text in remarks if len(text.split()) in range(3, 9)]

    def of(self, example: Example) -> Example:
        parts = [self._swapped(*part) for part in example.parts]
        if _chance(0.15):
            parts.insert(0, (random.choice(OPENINGS) + " ", Role.NONE))
        if example.intent is not Intent.IS_THIS:  # its question mark may be all that makes it one
            if example.intent in MAY_HAVE_REMARK and _chance(0.07):
                ending = random.choice(".,") + " " + random.choice(self._asides)
            else:
                ending = random.choice(CLOSINGS) if _chance(0.08) else ""
            if ending or _chance(0.4):
                parts[-1] = parts[-1][0].rstrip(".!?") + ending, Role.NONE
        for pattern, chance in (("[,.!]", 0.15), ("'", 0.12)):
            if _chance(chance):
                parts = [(re.sub(pattern, "", t) if r is Role.NONE else t, r) for t, r in parts]
        if _chance(0.2):
            index = random.choices(range(len(parts)), [len(text) for text, _ in parts])[0]
            parts[index] = _with_typo(parts[index][0]), parts[index][1]
        return Example(example.intent, _with_articles_mended(parts))

    def _swapped(self, text: str, role: Role) -> Part:
        if role in (*NAMES, Role.KIND, Role.COLOUR, Role.ORDINAL) and _chance(0.65):
            text = random.choice(self._words[Role.NAME if role in NAMES else role])
        if role in NAMES and _chance(0.05):
            text = f"{random.choice(self._words[Role.COLOUR])} {text}"
        return text, role


def _chance(probability: float) -> bool:
    return random.random() < probability


def _with_typo(text: str) -> str:
    if not (places := [match.start() for match in re.finditer(r"(?=[a-z]{2})", text)]):
        return text
    at, wrong = random.choice(places), random.choice("abcdefghijklmnopqrstuvwxyz")
    first, second = text[at : at + 2]
    typed = random.choice([second + first] * 3 + [first, first * 2 + second, first + wrong])
    return text[:at] + typed + text[at + 2 :]


def _with_articles_mended(parts: list[Part]) -> list[Part]:
    for index, (text, role) in enumerate(parts[1:]):
        if role is not Role.NONE:
            article = "an " if text[:1].lower() in "aeiou" else "a "
            parts[index] = re.sub(r"\ban? $", article, parts[index][0]), parts[index][1]
    return parts


def batches(examples: list[Example], tokenizer: Tokenizer) -> list[list[torch.Tensor]]:
    """Sentences of one length go together, so none is padded."""
    by_length = defaultdict(list)
    for intent, parts in random.sample(examples, len(examples)):
        by_letter = [list(Role).index(role) for text, role in parts for _ in text]
        words = list(WORD.finditer("".join(text for text, _ in parts)))
        tokens, owners = tokenizer.encode([word[0] for word in words])
        roles = np.array([*(max(by_letter[slice(*word.span())]) for word in words), 0])[owners]
        by_length[len(tokens)].append((tokens, list(Intent).index(intent), roles))
    found = [
        [torch.tensor(np.array(column)) for column in zip(*rows[at : at + BATCH], strict=True)]
        for rows in by_length.values()
        for at in range(0, len(rows), BATCH)
    ]
    return random.sample(found, len(found))


def fit() -> None:
    random.seed(0)
    torch.manual_seed(0)
    examples, tokenizer = read_examples(), Tokenizer(None)
    variations = Variations(examples)
    steps = batches([variations.of(one) for one in examples * PASSES], tokenizer)
    network = SentenceNetwork(find_weights(MINILM, None), len(Intent), len(Role)).train()
    fitted = {name: one for name, one in network.named_parameters() if one.requires_grad}
    optimizer = torch.optim.AdamW(fitted.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, len(steps), pct_start=0.08, anneal_strategy="linear",
        cycle_momentum=False,
    )  # fmt: skip
    for tokens, intents, roles in tqdm(steps, mininterval=20):
        with torch.autocast("cpu", torch.bfloat16):
            intent_logits, role_logits = network(tokens)
        loss = cross_entropy(intent_logits.float(), intents, reduction="sum")
        loss += 0.4 * cross_entropy(role_logits.float().transpose(1, 2), roles, reduction="sum")
        optimizer.zero_grad()
        (loss / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(fitted.values(), 1)
        optimizer.step()
        schedule.step()
    save_file({name: one.detach().half() for name, one in fitted.items()}, MINILM_ADAPTERS)


if __name__ == "__main__":
    fit()
