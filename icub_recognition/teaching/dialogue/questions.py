"""The one question that the robot has open, and what each answer to it does."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from icub_recognition.errors import InputError
from icub_recognition.teaching.dialogue.choices import named, pointed_at
from icub_recognition.teaching.dialogue.names import described_row
from icub_recognition.teaching.dialogue.robot import Seen
from icub_recognition.teaching.language.commands import Command, Intent

# Seconds for which speech can answer a question. A typed answer is never too late.
CONFIRMATION_TIMEOUT = 6.0  # short, so that a stray "yes" in the room confirms nothing
_THINKING_TIME = 12.0
LEFT_AS_IS = "All right, I leave things as they are."


class Turn(NamedTuple):
    """When and how the teacher said a sentence."""

    now: float
    spoken: bool
    sentence: str = ""


Action = Callable[[Turn], Awaitable[None]]


@dataclass(frozen=True)
class Question:
    reminder: str  # says what kind of answer is awaited
    on_answer: Callable[[Command], Action | None]  # None if the command is no answer to it
    on_click: Callable[[int], Action | None] | None = None  # takes a track id
    is_proposal: bool = False  # of a change, which "undo" then turns down


class Questions:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._question: Question | None = None
        self._listens_until = self._stopped_at = -math.inf

    def open_at(self, turn: Turn) -> Question | None:
        return None if turn.spoken and turn.now > self._listens_until else self._question

    def close(self) -> None:
        self._question = None

    def stop(self, turn: Turn) -> None:
        self._question, self._stopped_at = None, turn.now

    def require_no_stop_since(self, turn: Turn) -> None:
        """Call it after a wait, since the teacher may have said "stop" meanwhile."""
        if self._stopped_at > turn.now:
            raise InputError("I stopped, and changed nothing.")

    def stop_listening(self) -> None:
        """Once talk has moved on, a "yes" is not meant for the robot."""
        self._listens_until = -math.inf

    def ask(self, turn: Turn, text: str, question: Question, time: float = _THINKING_TIME) -> None:
        self._question, self._listens_until = question, turn.now + time
        self._say(text)

    def confirm(
        self,
        turn: Turn,
        text: str,
        on_yes: Action,
        on_no: Action | None = None,
        is_proposal: bool = True,
    ) -> None:
        def on_answer(command: Command) -> Action | None:
            if command.intent is Intent.YES and command.is_sure:
                return on_yes
            if command.intent in (Intent.NO, Intent.DENY):
                return on_no or self._leave
            return None

        # The robot's own voice takes up some of the time.
        time = CONFIRMATION_TIMEOUT if len(text) < 60 and not on_no else _THINKING_TIME
        self.ask(turn, text, Question(text, on_answer, is_proposal=is_proposal), time)

    async def if_sure(self, is_sure: bool, turn: Turn, text: str, action: Action) -> None:
        """Acts on a clear, typed sentence at once. A spoken one may be misheard."""
        if is_sure and not turn.spoken:
            await action(turn)
        else:
            self.confirm(turn, text, action)

    async def choose(
        self, turn: Turn, meant: Sequence[Seen], row: Sequence[Seen], act: Callable[[Seen], Action]
    ) -> None:
        """Acts on the one object that is meant, or asks for one of the whole row."""

        def if_single(candidates: Sequence[Seen]) -> Action | None:
            return act(candidates[0]) if len(candidates) == 1 else None

        def on_answer(command: Command) -> Action | None:
            if command.intent is Intent.CHOICE and command.which:
                return if_single(pointed_at(command.which, row))
            return if_single(named(command.label, row)) if command.intent is Intent.NAME else None

        def on_click(track_id: int) -> Action | None:
            return if_single([one for one in row if one.tracked.track_id == track_id])

        if action := if_single(meant):
            await action(turn)
            return
        text = "Which one do you mean? From left to right in my picture, I see "
        reminder = "Please click it, or say its position, such as the second one."
        question = Question(reminder, on_answer, on_click, is_proposal=True)
        self.ask(turn, f"{text}{described_row(row)}.", question)

    async def _leave(self, _: Turn) -> None:
        self._say(LEFT_AS_IS)
