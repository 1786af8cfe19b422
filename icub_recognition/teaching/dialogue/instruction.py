"""Sentences that teach: lessons, corrections, backgrounds and guided recordings."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from icub_recognition.errors import InputError, TeachingError
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, label_key
from icub_recognition.teaching.dialogue import names
from icub_recognition.teaching.dialogue.choices import named, pointed_at
from icub_recognition.teaching.dialogue.questions import Action, Question, Questions, Turn
from icub_recognition.teaching.dialogue.robot import Robot, Seen
from icub_recognition.teaching.dialogue.routine import GuidedRecording
from icub_recognition.teaching.language.commands import Command, Intent, Which
from icub_recognition.teaching.recent import Snapshot
from icub_recognition.teaching.takes import TakeRequest

Learn = Callable[[TakeRequest, Turn], Awaitable[None]]
_BETWEEN_HINTS = 2.5  # seconds


class Instruction:
    def __init__(self, robot: Robot, questions: Questions) -> None:
        self._robot, self._questions = robot, questions
        self._recording: GuidedRecording | None = None

    async def teach(self, command: Command, turn: Turn) -> None:
        await self._with_name(command, partial(self._choose_and_learn, command), turn)

    async def correct(self, command: Command, turn: Turn) -> None:
        await self._with_name(command, self.correction(command.which, command.old_label), turn)

    async def deny(self, command: Command, turn: Turn) -> None:
        learn = self.correction(command.which, command.old_label)
        self.ask_for_name("Then what do you call it?", learn, turn, is_correction=True)

    async def ignore(self, command: Command, turn: Turn) -> None:
        action = partial(self.correction(command.which), TakeRequest(BACKGROUND))
        text = "Shall I pay no attention to it from now on?"
        await self._questions.if_sure(command.is_sure, turn, text, action)

    def stop(self) -> bool:
        """Cancels the running take and the guided recording. Returns whether there was either."""
        was_recording = self._cancel_recording()
        return self._robot.stop() or was_recording

    def ask_for_name(
        self, text: str, learn: Learn, turn: Turn, is_correction: bool = False
    ) -> None:
        """A bare name is about the object that was asked about. "This is" means what is shown now."""

        def on_answer(command: Command) -> Action | None:
            if command.intent is Intent.TEACH and is_correction:
                return partial(self.correct, command)
            is_answer = command.intent is Intent.NAME
            return partial(self._with_name, command, learn) if is_answer else None

        reminder = 'Please tell me its name, as in "a mug", or leave it.'
        self._questions.ask(turn, text, Question(reminder, on_answer))

    async def run_take(self, request: TakeRequest, turn: Turn) -> None:
        robot, last_hint = self._robot, turn.now

        def say_hint(hint: str, views: int, now: float) -> None:
            nonlocal last_hint
            if now - last_hint > _BETWEEN_HINTS:
                last_hint = now
                robot.say(f"Views so far: {views}. Please {hint}.")

        robot.require_idle()
        robot.say(f"Learning {request.label}. Show me all its sides.")
        robot.say((await robot.run_take(request, say_hint)).message)

    def correction(
        self, which: Which | None = None, old_label: str = "", track_id: int = 0
    ) -> Learn:
        """Holds on to what was just seen. The result asks which object is meant, if it must."""
        snapshot = self._robot.snapshot()
        reported = filter(None, map(self._robot.last_answer, snapshot.objects))
        row = list(reported) or list(map(Seen, snapshot.objects))

        async def learn(request: TakeRequest, turn: Turn) -> None:
            chosen = self._robot.use_choice() or track_id
            by_click = [one for one in row if chosen and one.tracked.track_id == chosen]
            unnamed = [one for one in row if not (old_label and one.label)]
            meant = by_click or named(old_label, row) or unnamed
            if which:
                meant = pointed_at(which, row)
            await self._questions.choose(
                turn, meant, row, lambda one: partial(self._correct, snapshot, request, one)
            )

        return learn

    async def _with_name(self, command: Command, learn: Learn, turn: Turn) -> None:
        """Reads the name back first, if it may be misheard, mistyped or no name at all."""
        label, category = clean_label(command.label), clean_category(command.category)
        objects = await self._robot.objects()
        self._questions.require_no_stop_since(turn)
        known = names.exactly(label, objects)
        if known and label_key(known.label) not in label_key(turn.sentence):
            known = None  # "this is a mug" is not about the object called "my mug"
        request = TakeRequest(known.label if known else label, category)
        action = partial(learn, request)

        async def read_back(later: Turn) -> None:
            if later.spoken and not known:
                self._questions.confirm(later, f"Did you say {label}?", action)
            elif not command.is_sure:
                self._questions.confirm(later, f"Shall I learn it as {request.label}?", action)
            else:
                await action(later)

        if not known and (similar := names.mistyped(label, objects)):
            as_known = partial(learn, replace(request, label=similar[0].label))
            self._questions.confirm(turn, f"Did you mean {similar[0].label}?", as_known, read_back)
        else:
            await read_back(turn)

    async def _choose_and_learn(self, command: Command, request: TakeRequest, turn: Turn) -> None:
        learn = self._record if command.intent is Intent.RECORD else self.run_take
        clicked, row = self._robot.use_choice(), []
        if command.which:
            if not (row := self._robot.in_view()):
                raise InputError("I see no object.")
            meant = pointed_at(command.which, row)
        else:
            with suppress(TeachingError):  # the take says why it saw nothing
                row = [one for one in self._robot.in_view() if not one.tracked.is_incidental]
            if clicked or len(row) < 2:
                await learn(replace(request, track_id=clicked), turn)
                return
            meant = [one for one in row if one.label == request.label]
            meant = meant or [one for one in row if not one.label]

        def learn_one(seen: Seen) -> Action:
            return partial(learn, replace(request, track_id=seen.tracked.track_id))

        await self._questions.choose(turn, meant, row, learn_one)

    async def _record(self, request: TakeRequest, _: Turn) -> None:
        self._robot.require_idle()
        self._cancel_recording()  # an earlier one may be between two of its steps
        recording = self._recording = GuidedRecording(self._robot, request)
        try:
            await recording.run()
        finally:
            if self._recording is recording:
                self._recording = None

    def _cancel_recording(self) -> bool:
        recording, self._recording = self._recording, None
        if recording:
            recording.is_cancelled = True
        return recording is not None

    async def _correct(
        self, snapshot: Snapshot, request: TakeRequest, seen: Seen, turn: Turn
    ) -> None:
        robot = self._robot
        self._cancel_recording()
        outcome = await robot.correct(snapshot.correction(request, seen.tracked))

        async def move_views(_: Turn) -> None:
            robot.say(await robot.move_views(outcome.doubtful_views, outcome.learnt.id))

        if outcome.doubtful_views:
            text = f"Is this the same object that you taught me as {outcome.doubtful_name}?"
            self._questions.confirm(
                turn, f"{outcome.message} {text}", move_views, is_proposal=False
            )
        else:
            robot.say(outcome.message)
