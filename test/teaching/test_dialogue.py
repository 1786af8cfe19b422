"""The dialogue's rules, with a notebook for a robot. test/nodes holds the same talk with the nodes."""

import asyncio

import pytest

from icub_recognition.teaching.commands import parse
from icub_recognition.teaching.dialogue import PATIENCE, Dialogue, Seen


class Notebook:
    def __init__(self):
        self.known, self.replies, self.now = ["mug", "The Hobbit"], [], 0.0
        self.dialogue = Dialogue(self)

    def hear(self, *sentences, spoken=False, after=1.0):
        for sentence in sentences:
            self.now += after
            asyncio.run(self.dialogue.hear(sentence, self.now, spoken))
        return self.replies[-1] if self.replies else None

    def say(self, text):
        self.dialogue.note_reply(text, self.now)
        self.replies.append(text)

    def in_view(self):
        return [Seen("", "cup", None)]

    def stop(self):
        return False

    def correction(self, request):
        return lambda: self.teach_aloud(request)

    async def labels(self):
        return list(self.known)

    async def teach_aloud(self, request):
        self.known.append(request.label)

    async def forget(self, label):
        self.known.remove(label)

    async def restore(self, label):
        self.known.append(label)


@pytest.fixture
def robot():
    return Notebook()


def test_forgetting_needs_a_yes_and_can_be_undone(robot):
    robot.hear("forget the hobbit", "no", "yes")
    assert robot.known == ["mug", "The Hobbit"]
    robot.hear("forget everything", "yes")
    assert robot.known == []
    robot.hear("undo")
    assert robot.known == ["mug", "The Hobbit"]


def test_a_yes_answers_only_the_last_question_and_only_for_a_while(robot):
    robot.hear("forget everything", "forget the mug", "yes", "yes")
    robot.hear("forget everything", "what do you know?", "yes")
    robot.hear("forget everything")
    robot.hear("yes", after=PATIENCE + 0.1)
    assert robot.known == ["The Hobbit"]


def test_a_spoken_name_needs_a_yes_only_if_it_is_new(robot):
    assert robot.hear("This is a bowl.", spoken=True) == "Did you say bowl?"
    assert "bowl" not in robot.known
    robot.hear("Yes.", "This is a mug.", spoken=True)
    assert robot.known[2:] == ["bowl", "mug"]


def test_talk_in_the_room_changes_nothing_and_gets_no_answer(robot):
    robot.hear(
        "This is a problem.", "Yes.", "Thank you.", "No, this is a bad idea.", "Yes.", spoken=True
    )
    assert (robot.known, robot.replies) == (["mug", "The Hobbit"], [])


def test_it_asks_for_the_name_of_what_it_does_not_know(robot):
    assert robot.hear("what is this") == "I see a cup that I do not know. What do you call it?"
    robot.hear("Anna's cup")
    assert robot.known[-1] == "Anna's cup"
    assert "did not understand" in robot.hear("Bob's cup")


def test_its_own_voice_is_no_command_and_spoils_no_question(robot):
    robot.hear("Forget the mug.", "Shall I forget mug?", "forget mug", spoken=True)
    assert len(robot.replies) == 1
    robot.hear("Yes.", spoken=True)
    assert robot.known == ["The Hobbit"]
    robot.hear(
        "what do you know", "what is this", "where is the hobbit", "undo", "blah", "stop", "yes"
    )
    sentences = [part for reply in robot.replies for part in reply.replace("?", ".").split(".")]
    assert not any(map(parse, sentences))


def test_too_long_a_sentence_or_name_is_refused(robot):
    assert "500 characters" in robot.hear("this is a " + "mug" * 10**6)
    assert "limit is 100" in robot.hear("this is a " + "mug" * 50)
