import random

import pytest

from benchmarks.language import AT_ONCE, read
from icub_recognition.teaching.language.commands import Command, Intent, Role, Which

UNDERSTOOD = {
    Command(Intent.TEACH, "red mug"): [
        "this is a red mug",
        "THIS IS A RED MUG!",
        "Okay, robot, that's the red mug.",
        "it’s a red mug",
        "here is my red mug",
        "This one is called red mug",
        'this is "red mug"',
        "  this  is a red mug, please ",
        "learn this as a red mug",
        "I'm holding a red mug",
        "tihs is a red mug",
        "this is the red mug again",
        "this is a red mug, put it in the dishwasher",
    ],
    Command(Intent.TEACH, "Anna's mug", "cup"): [
        "this is Anna's mug, it's a kind of cup",
        "This is Anna's mug. It is a type of cup.",
        "this is Anna's mug its a kind of cup",
        "this is Anna's mug, a sort of cup",
    ],
    Command(Intent.TEACH, "tazza/blu 2"): ["this is a tazza/blu 2"],
    Command(Intent.TEACH, "stop sign"): ["this is a stop sign"],
    Command(Intent.TEACH, "toy robot"): ["this is a toy robot"],
    Command(Intent.CORRECT, "bowl"): [
        "no, this is a bowl",
        "No. It's a bowl!",
        "no this is a bowl",
        "actually that is a bowl",
        "it's actually a bowl",
        "no, a bowl",
    ],
    Command(Intent.CORRECT, "bowl", old_label="mug"): [
        "no, it's not a mug, it's a bowl",
        "that's not a mug, it's a bowl",
        "no, this is a bowl, not a mug",
    ],
    Command(Intent.TEACH, "bowl", which=Which(Role.LEFT, "left")): ["the left one is a bowl"],
    Command(Intent.TEACH, "test tube"): ["This is a test tube."],
    Command(Intent.TEACH, "湯のみ"): ["this is a 湯のみ"],
    Command(Intent.TEACH, "big problem"): ['this is a "big problem"'],
    Command(Intent.DENY, old_label="mug"): ["this is not a mug"],
    Command(Intent.DENY): ["this is wrong"],
    Command(Intent.SEVERAL): ["this is a mug and that is a bowl"],
    Command(Intent.IS_THERE, "cup"): ["is there a cup?"],
    Command(Intent.IS_THIS, "bowl"): ["is this a bowl?"],
    Command(Intent.WHAT_IS_IN_VIEW): ["what's on the table?", "what do you see"],
    Command(Intent.RENAME, "bowl", new_label="cereal bowl"): ["rename the bowl to cereal bowl"],
    Command(Intent.HELP): ["help"],
    Command(Intent.REDO): ["redo", "Redo that."],
    Command(Intent.BACKGROUND): [
        "that is nothing",
        "No, that's nothing.",
        "ignore that",
        "this is just background",
    ],
    Command(Intent.WHAT_IS_THIS): [
        "what is this?",
        "Whats that",
        "Can you tell me what this is?",
    ],
    Command(Intent.WHERE, "mug"): [
        "where is the mug?",
        "Where's my mug",
        "find the mug",
        "do you know where the mug is?",
    ],
    Command(Intent.WHAT_DO_YOU_KNOW): [
        "what do you know?",
        "Which objects do you know",
        "list objects",
    ],
    Command(Intent.FORGET, "mug"): ["forget the mug", "Please forget about the mug.", "delete mug"],
    Command(Intent.FORGET_EVERYTHING): [
        "forget everything",
        "Forget all objects!",
        "forget everything you know",
    ],
    Command(Intent.RESTORE, "mug"): ["restore the mug"],
    Command(Intent.UNDO): ["undo", "Undo that.", "take that back"],
    Command(Intent.STOP): ["stop", "STOP!", "cancel", "never mind", "stop learning"],
    Command(Intent.YES): ["yes", "Yes, please.", "yeah", "that's right", "ok"],
    Command(Intent.NO): ["no", "No, thanks.", "nope", "no, don't"],
}


@pytest.mark.parametrize(
    ("text", "command"), [(t, c) for c, texts in UNDERSTOOD.items() for t in texts]
)
def test_the_usual_rewordings_need_no_reading_back(parser, text, command):
    parsed = parser.parse(text)
    assert parsed == command
    assert parsed.is_sure or command.intent not in (*AT_ONCE, Intent.YES)


@pytest.mark.parametrize(
    "text",
    ["", "\u200b", "this is", "this is a", "this is great", "this is heavy", "it's upside down", "dunno",
     "that is nothing to worry about", "don't forget the mug", "I said stop yesterday", "it is so late"],
)  # fmt: skip
def test_what_is_no_command(parser, text):
    assert parser.parse(text).intent is Intent.REMARK


def test_sentences_that_it_was_never_fitted_on(parser):
    readings = read(parser, "sentences_held_out.tsv")
    assert sum(one.is_right for one in readings) >= 0.95 * len(readings)
    assert not any(one.is_unmeant_change for one in readings)


def test_whatever_is_typed_a_name_is_a_part_of_it(parser):
    rng = random.Random(0)
    pieces = [
        "this is ",
        "a ",
        "no, ",
        "forget ",
        "mug",
        " ",
        "'s",
        '"',
        "'",
        ".",
        "한",
        "☕",
        "\0",
        "é",
    ]
    for length in [*range(1, 40), 200, 500] * 3:
        text = "".join(rng.choices(pieces, k=length))
        command = parser.parse(text)
        assert command.label in " ".join(text.split())
        assert 0 <= command.confidence <= 1
