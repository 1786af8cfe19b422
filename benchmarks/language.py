"""Understanding sentences that the parser was not fitted on."""

import csv
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import row, share
from icub_recognition.teaching.language.commands import Command, Intent, Role
from icub_recognition.teaching.language.parser import Parser

FOLDER = Path(__file__).parents[1] / "test/teaching"
# Typed and with no doubt, these change the memory at once. All other changes need a yes.
AT_ONCE = (
    Intent.TEACH, Intent.CORRECT, Intent.BACKGROUND, Intent.RECORD, Intent.RENAME,
    Intent.SET_CATEGORY, Intent.RESTORE, Intent.UNDO, Intent.REDO,
)  # fmt: skip


class Reading(NamedTuple):
    sentence: str
    is_right: bool
    command: Command

    @property
    def is_unmeant_change(self) -> bool:
        return not self.is_right and self.command.intent in AT_ONCE and self.command.is_sure


def read(parser: Parser, name: str) -> list[Reading]:
    lines = (FOLDER / name).read_text().splitlines()[1:]
    readings = []
    for sentence, *meaning in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
        command = parser.parse(sentence)
        readings.append(Reading(sentence, _as_columns(command) == meaning, command))
    return readings


def _as_columns(command: Command) -> list[str]:
    """Returns the intent, the name, the other name or category, and which object is meant."""
    intent = command.intent.name.lower()
    if command.intent in (Intent.REMARK, Intent.NAME, Intent.CHOICE):
        return ["remark", "", "", ""]  # with no question open, the three are treated alike
    which = ""
    if command.which:
        role, words = command.which
        which = role.name.lower().replace("_", " ")
        if role in (Role.COLOUR, Role.BESIDE, Role.LEFT_OF, Role.RIGHT_OF):
            which += f":{words}"
        which = words if role is Role.ORDINAL else which
    other = command.new_label or command.old_label or command.category
    return [intent, command.label.lower(), other.lower(), which]


def _letters(sentence: str) -> str:
    return "".join(filter(str.isalnum, sentence.lower()))


def run() -> None:
    from benchmarks.fit_language import read_examples  # it imports torch

    parser = Parser()
    fitted = {_letters("".join(text for text, _ in one.parts)) for one in read_examples()}
    row(
        "sentences",
        "count",
        "right",
        "unmeant changes",
        "right changes read back",
        "also in the fitted ones",
    )
    for name in ("sentences.tsv", "sentences_held_out.tsv"):
        readings = read(parser, name)
        changes = [one for one in readings if one.is_right and one.command.intent in AT_ONCE]
        row(
            name, len(readings), share(one.is_right for one in readings),
            sum(one.is_unmeant_change for one in readings),
            share(not one.command.is_sure for one in changes),
            sum(_letters(one.sentence) in fitted for one in readings),
        )  # fmt: skip
    for what, sentences in (
        ("usual", [one.sentence for one in readings]),
        ("longest", ["?" * 500]),
    ):
        times = []
        for sentence in sentences:
            began = time.monotonic()
            parser.parse(sentence)
            times.append(1000 * (time.monotonic() - began))
        print(f"A {what} sentence: {np.median(times):.0f} ms, and {max(times):.0f} ms at most.")
