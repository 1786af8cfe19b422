"""Sentences that change what is in the memory already."""

import re
from collections.abc import Awaitable, Callable

from icub_recognition.errors import InputError
from icub_recognition.labels import clean_category, clean_label, listed
from icub_recognition.memory.store import KnownObject
from icub_recognition.teaching.dialogue import names
from icub_recognition.teaching.dialogue.questions import Action, Questions, Turn
from icub_recognition.teaching.dialogue.robot import Robot
from icub_recognition.teaching.language.commands import Command

# "Undo the rename" must not take back a lesson.
_KINDS = {
    "lesson": "lesson|teach|taught|learn", "correction": "correct", "rename": "renam",
    "category": "categor", "merge": "merg", "forget": "forg|delet", "delete": "delet",
    "restore": "restor", "import": "import",
}  # fmt: skip


class Edits:
    def __init__(self, robot: Robot, questions: Questions) -> None:
        self._robot, self._questions = robot, questions

    async def rename(self, command: Command, turn: Turn) -> None:
        known, label = await self._known(command.label), clean_label(command.new_label)
        action = self._change(self._robot.rename, known.id, label)
        text = f"Shall I rename {known.label} to {label}?"
        await self._questions.if_sure(_is_clear(command, known), turn, text, action)

    async def set_category(self, command: Command, turn: Turn) -> None:
        known, category = await self._known(command.label), clean_category(command.category)
        action = self._change(self._robot.set_category, known.id, category)
        text = f"Shall I put {known.label} in the category {category}?"
        await self._questions.if_sure(_is_clear(command, known), turn, text, action)

    async def merge(self, command: Command, turn: Turn) -> None:
        known, into = await self._known(command.label), await self._known(command.new_label)
        text = f"Shall I merge {known.label} into {into.label}?"
        self._questions.confirm(turn, text, self._change(self._robot.merge, known.id, into.id))

    async def forget(self, command: Command, turn: Turn) -> None:
        known = await self._known(command.label)
        action = self._change(self._robot.forget, known.id)
        self._questions.confirm(turn, f"Shall I forget {known.label}?", action)

    async def forget_everything(self, _: Command, turn: Turn) -> None:
        if not (objects := await self._robot.objects()):
            raise InputError("I know no objects yet.")
        text = f"Shall I forget every object that I know, {len(objects)} in all?"
        self._questions.confirm(turn, text, self._change(self._robot.forget_everything))

    async def restore(self, command: Command, turn: Turn) -> None:
        known = await self._known(command.label, forgotten=True)
        action = self._change(self._robot.restore, known.id)
        if _is_clear(command, known):
            await action(turn)
        else:
            self._questions.confirm(turn, f"Shall I restore {known.label}?", action)

    async def undo(self, command: Command, turn: Turn) -> None:
        if not (change := await self._robot.last_change()):
            raise InputError("I have nothing to take back.")
        action = self._change(self._robot.undo, change.id)
        text = f"Shall I take back {change.description}?"
        kinds = [kind for kind, words in _KINDS.items() if re.search(words, turn.sentence.lower())]
        is_clear = command.is_sure and (not kinds or change.kind in kinds)
        await self._questions.if_sure(is_clear, turn, text, action)

    async def redo(self, command: Command, turn: Turn) -> None:
        text = "Shall I repeat what I took back?"
        await self._questions.if_sure(command.is_sure, turn, text, self._change(self._robot.redo))

    def _change(self, change: Callable[..., Awaitable[str]], *arguments: object) -> Action:
        async def action(turn: Turn) -> None:
            self._questions.require_no_stop_since(turn)
            self._robot.say(await change(*arguments))

        return action

    async def _known(self, name: str, forgotten: bool = False) -> KnownObject:
        name, objects = name or self._label_in_view(), await self._robot.objects(forgotten)
        if known := names.exactly(name, objects):
            return known
        if len(matches := names.loosely(name, objects)) > 1:
            choices = listed([one.label for one in matches])
            raise InputError(f"That fits {choices}. Please say it again with the whole name.")
        if not matches:
            raise names.not_known(name, objects, forgotten)
        return matches[0]

    def _label_in_view(self) -> str:
        row, clicked = self._robot.in_view(), self._robot.use_choice()
        labels = [one.label for one in row if not clicked or one.tracked.track_id == clicked]
        if len(labels) != 1 or not labels[0]:
            raise InputError("I cannot tell which object you mean. Please say it with its name.")
        return labels[0]


def _is_clear(command: Command, known: KnownObject) -> bool:
    return command.is_sure and names.exactly(command.label, [known]) is not None
