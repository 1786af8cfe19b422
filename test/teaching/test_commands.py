import pytest

from icub_recognition.teaching.commands import Command, Verb, parse

UNDERSTOOD = {
    Command(Verb.TEACH, "red mug"): [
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
    ],
    Command(Verb.TEACH, "Anna's mug", "cup"): [
        "this is Anna's mug, it's a kind of cup",
        "This is Anna's mug. It is a type of cup.",
        "this is Anna's mug its a kind of cup",
        "this is Anna's mug, a sort of cup",
    ],
    Command(Verb.TEACH, "tazza/blu 2"): ["this is a tazza/blu 2"],
    Command(Verb.TEACH, "stop sign"): ["this is a stop sign"],
    Command(Verb.TEACH, "toy robot"): ["this is a toy robot"],
    Command(Verb.CORRECT, "bowl"): [
        "no, this is a bowl",
        "No. It's a bowl!",
        "no this is a bowl",
        "actually that is a bowl",
    ],
    Command(Verb.CORRECT, "bowl", old_label="mug"): ["no, it's not a mug, it's a bowl"],
    Command(Verb.REDO): ["redo", "Redo that."],
    Command(Verb.NOTHING): [
        "that is nothing",
        "No, that's nothing.",
        "ignore that",
        "this is just background",
    ],
    Command(Verb.WHAT): [
        "what is this?",
        "Whats that",
        "Can you tell me what this is?",
        "what do you see",
    ],
    Command(Verb.WHERE, "mug"): [
        "where is the mug?",
        "Where's my mug",
        "find the mug",
        "do you know where the mug is?",
    ],
    Command(Verb.LIST): ["what do you know?", "Which objects do you know", "list objects"],
    Command(Verb.FORGET, "mug"): ["forget the mug", "Please forget about the mug.", "delete mug"],
    Command(Verb.FORGET_ALL): [
        "forget everything",
        "Forget all objects!",
        "forget everything you know",
    ],
    Command(Verb.RESTORE, "mug"): ["restore the mug"],
    Command(Verb.UNDO): ["undo", "Undo that.", "take that back"],
    Command(Verb.STOP): ["stop", "STOP!", "cancel", "never mind", "stop learning"],
    Command(Verb.YES): ["yes", "Yes, please.", "yeah", "that's right"],
    Command(Verb.NO): ["no", "No, thanks.", "nope", "no, don't"],
}


@pytest.mark.parametrize(
    ("text", "command"), [(t, c) for c, texts in UNDERSTOOD.items() for t in texts]
)
def test_the_usual_rewordings(text, command):
    assert parse(text) == command


@pytest.mark.parametrize(
    "text",
    ["", "this is", "this is a", "this is great", "this is not a mug", "that is nothing to worry about",
     "don't forget the mug", "yes we can", "I said stop yesterday", "no " * 150 + "x", "it is so late"],
)  # fmt: skip
def test_what_is_no_command(text):
    assert parse(text) is None
