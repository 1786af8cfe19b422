"""Answers to the teacher's questions about what is in view, where things are, and what is known."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from icub_recognition.errors import InputError
from icub_recognition.labels import clean_label, counted, is_meant, listed
from icub_recognition.teaching.dialogue import names
from icub_recognition.teaching.dialogue.choices import pointed_at
from icub_recognition.teaching.dialogue.instruction import Instruction
from icub_recognition.teaching.dialogue.questions import Action, Questions, Turn
from icub_recognition.teaching.dialogue.robot import Located, Robot, Seen
from icub_recognition.teaching.language.commands import Command
from icub_recognition.teaching.takes import TakeRequest

_MOST_PLACES = 4  # in one reply


class Answers:
    def __init__(self, robot: Robot, questions: Questions, instruction: Instruction) -> None:
        self._robot, self._questions, self._instruction = robot, questions, instruction

    async def what_is_in_view(self, *_: object) -> None:
        self._robot.say(f"I see {names.described_row(self._robot.in_view())}.")

    async def what_is_this(self, command: Command, turn: Turn) -> None:
        row, meant = self._meant(command)
        if len(meant) == 1 or (row and command.which):
            await self._questions.choose(turn, meant, row, self._about(self._name_it, row))
        else:
            await self.what_is_in_view()

    async def is_this(self, command: Command, turn: Turn) -> None:
        row, meant = self._meant(command)
        if not row:
            raise InputError("I see no object.")
        compare = partial(self._compare, clean_label(command.label))
        await self._questions.choose(turn, meant, row, self._about(compare, row))

    async def where(self, command: Command, _: Turn) -> None:
        """It answers "is there" too."""
        found = await self._find(command.label)
        if in_view := [_with_place(one) for one in found if one.is_in_view]:
            self._robot.say(f"I see {'; '.join(in_view[:_MOST_PLACES])}.")
            return
        sentences = [f"I do not see {command.label} now."]
        if strangers := self._unknown_of_kind(command.label):
            sentences = [f"I see {names.described_row(strangers)}."]
        sentences += [f"I last saw {_with_place(one)}, {_ago(one.age)}." for one in found[:1]]
        self._robot.say(" ".join(sentences))

    async def how_many(self, command: Command, _: Turn) -> None:
        if command.label:
            row = [one.label for one in await self._find(command.label) if one.is_in_view]
            row += map(names.described, self._unknown_of_kind(command.label))
            self._robot.say(f"I see {len(row)}: {listed(row)}." if row else "I see none.")
        else:
            seen = self._robot.in_view()
            labels = [one.label for one in seen if one.label]
            among = f", among them {listed(labels)}" if labels else ""
            self._robot.say(f"I see {counted(len(seen), 'object')}{among}.")

    async def what_do_you_know(self, *_: object) -> None:
        labels = [known.label for known in await self._robot.objects() if known.label]
        self._robot.say(f"I know {listed(labels)}." if labels else "I know no objects yet.")

    def _meant(self, command: Command) -> tuple[list[Seen], list[Seen]]:
        """Returns all the objects in view, and those that "this" may be."""
        row, clicked = self._robot.in_view(), self._robot.use_choice()
        if command.which:
            return row, pointed_at(command.which, row)
        by_click = [one for one in row if clicked and one.tracked.track_id == clicked]
        return row, by_click or [one for one in row if not one.tracked.is_incidental] or row

    def _about(self, answer: Callable, row: list[Seen]) -> Callable[[Seen], Action]:
        def action_for(seen: Seen) -> Action:
            # A single object that is being shown need not keep its track until it gets its name.
            is_shown = len(row) == 1 and not seen.tracked.is_incidental
            return partial(answer, seen, 0 if is_shown else seen.tracked.track_id)

        return action_for

    async def _name_it(self, seen: Seen, track_id: int, turn: Turn) -> None:
        instruction = self._instruction

        async def teach(request: TakeRequest, later: Turn) -> None:
            await instruction.run_take(replace(request, track_id=track_id), later)

        async def ask_for_name(later: Turn) -> None:
            instruction.ask_for_name("Then what do you call it?", teach, later)

        if seen.guess:
            learn = partial(instruction.correction(track_id=track_id), TakeRequest(seen.guess))
            text = f"I am not sure. Is this {names.with_article(seen.guess)}?"
            self._questions.confirm(turn, text, learn, ask_for_name)
        elif seen.label:
            self._robot.say(f"I see {seen.label}.")
        else:
            text = f"I see {names.described(seen)}. What do you call it?"
            instruction.ask_for_name(text, teach, turn)

    async def _compare(self, name: str, seen: Seen, track_id: int, turn: Turn) -> None:
        description = f"I see {names.described(seen)}."
        if is_meant(name, seen.label, seen.category):
            self._robot.say(f"I think so. {description}")
        elif seen.label:
            self._robot.say(f"I do not think so. {description}")
        else:
            learn = partial(self._instruction.run_take, TakeRequest(name, track_id=track_id))
            self._questions.confirm(turn, f"{description} Shall I learn it as {name}?", learn)

    async def _find(self, name: str) -> list[Located]:
        objects = await self._robot.objects()
        if not (wanted := {known.id for known in names.loosely(name, objects)}):
            raise names.not_known(name, objects)
        for search in (False, True):
            found = [one for one in await self._robot.locate(search) if one.object_id in wanted]
            if any(one.is_in_view for one in found):
                break
        return found

    def _unknown_of_kind(self, name: str) -> list[Seen]:
        row = self._robot.in_view()
        return [one for one in row if not one.label and is_meant(name, "", one.category)]


def _with_place(located: Located) -> str:
    if located.is_in_view and not located.place:
        return f"{located.label} in front of me, but cannot tell how far"
    return f"{located.label} {located.place}".strip()


def _ago(seconds: float) -> str:
    for length, unit in ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")):
        if seconds >= 2 * length:
            return f"{counted(int(seconds / length), unit)} ago"
    return "just now" if seconds >= 0 else "earlier"  # a clock that was reset gives no age
