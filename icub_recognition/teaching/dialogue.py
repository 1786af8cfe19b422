"""The conversation with the teacher."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from icub_recognition.errors import Error, InputError
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, label_key, listed
from icub_recognition.memory.store import KnownObject
from icub_recognition.settings import did_you_mean
from icub_recognition.teaching.choices import parse_choice
from icub_recognition.teaching.commands import (
    MAX_UTTERANCE,
    Command,
    Verb,
    parse,
    parse_name,
    sounds_like_talk,
)
from icub_recognition.teaching.echoes import Echoes
from icub_recognition.teaching.recent import Snapshot
from icub_recognition.teaching.robot import Robot, Seen
from icub_recognition.teaching.routine import GuidedRecording
from icub_recognition.teaching.takes import TakeRequest
from icub_recognition.views import TrackedObject

_BETWEEN_HINTS = 2.5  # seconds
# Seconds for which a question can be answered:
CONFIRMATION_TIMEOUT = 6.0  # short, so that a stray "yes" in the room confirms nothing
_SPOKEN_TIMEOUT, _TYPED_TIMEOUT = 12.0, 60.0  # for the questions that take some thought


class _Turn(NamedTuple):
    """When and how the teacher said a sentence."""

    now: float
    spoken: bool
    sentence: str = ""


Action = Callable[[_Turn], Awaitable[None]]


class _Option(NamedTuple):
    track_id: int
    label: str
    action: Action


@dataclass(frozen=True)
class _Question:
    """It asks for a yes, for a choice among objects or, with neither, for a name."""

    expires: float
    on_yes: Action | None = None
    options: Sequence[_Option] = ()
    on_no: Action | None = None


class Dialogue:
    """No reply holds a "yes" or reads as a command, since the robot may hear itself say it."""

    def __init__(self, robot: Robot) -> None:
        self.echoes = Echoes()
        self._robot = robot
        self._question: _Question | None = None
        self._recording: GuidedRecording | None = None

    async def hear(self, sentence: str, now: float, spoken: bool) -> None:
        question = self._open_question(now)
        # "Left", or an object's name, is a part of the question that it answers.
        may_be_choice = question and question.options and len(sentence.split()) <= 2
        is_echo = spoken and not may_be_choice and self.echoes.is_echo(sentence, now)
        if is_echo or not sentence.strip():
            return
        self._question = None
        await self._saying_errors(self._follow(sentence, question, _Turn(now, spoken, sentence)))

    async def point_at(self, track_id: int, now: float) -> None:
        """A click on an object answers the question "which one do you mean?"."""
        question = self._open_question(now)
        for option in question.options if question and track_id else ():
            if option.track_id == track_id:
                self._question = None
                self._robot.use_choice()
                await self._saying_errors(option.action(_Turn(now, spoken=False)))
                return

    def _open_question(self, now: float) -> _Question | None:
        return self._question if self._question and now <= self._question.expires else None

    async def _saying_errors(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Error as error:
            self._robot.say(str(error))

    async def _follow(self, sentence: str, question: _Question | None, turn: _Turn) -> None:
        if len(sentence) > MAX_UTTERANCE:
            raise InputError(f"I cannot follow more than {MAX_UTTERANCE} characters at once.")
        if question and question.options:
            index = parse_choice(sentence, [option.label for option in question.options])
            if index is not None:
                await question.options[index].action(turn)
                return
        command = parse(sentence)
        if command is None and question and not (question.on_yes or question.options):
            command = parse_name(sentence)
        if command is not None:
            await self._obey(command, question, turn)
        elif question and question.options:
            self._question = question
            self._robot.say(
                "Sorry, I cannot tell which. Please say its position, such as the second one."
            )
        elif question or not turn.spoken:  # other talk in the room is not meant for the robot
            self._robot.say("Sorry, I did not understand. Show me an object and tell me its name.")

    async def _obey(self, command: Command, asked: _Question | None, turn: _Turn) -> None:
        robot = self._robot
        match command.verb:
            case Verb.YES if asked and asked.on_yes:
                await asked.on_yes(turn)
            case Verb.NO if asked and asked.on_no:
                await asked.on_no(turn)
            case Verb.STOP | Verb.UNDO if self._stop():
                pass  # the take says how it ended
            case Verb.NO | Verb.STOP if asked:
                robot.say("All right, I leave things as they are.")
            case Verb.STOP if not turn.spoken:
                robot.say("I am not learning anything.")
            case Verb.YES | Verb.NO if not turn.spoken:
                robot.say("I have no question open.")
            case Verb.TEACH | Verb.CORRECT | Verb.RECORD:
                await self._teach(command, turn)
            case Verb.NOTHING:
                action = self._correction(TakeRequest(BACKGROUND), command)
                await self._if_sure(turn, "Shall I pay no attention to it from now on?", action)
            case Verb.WHAT:
                self._name_objects(turn)
            case Verb.WHERE:
                robot.say(self._place_of((await self._known(command.label)).label))
            case Verb.LIST:
                labels = [known.label for known in await robot.objects() if known.label]
                robot.say(f"I know {listed(labels)}." if labels else "I know no objects yet.")
            case Verb.FORGET:
                known = await self._known(command.label)
                self._confirm(
                    turn, f"Shall I forget {known.label}?", self._change(robot.forget, known.id)
                )
            case Verb.FORGET_ALL:
                if not (objects := await robot.objects()):
                    raise InputError("I know no objects yet.")
                question = f"Shall I forget every object that I know, {len(objects)} in all?"
                self._confirm(turn, question, self._change(robot.forget_everything))
            case Verb.RESTORE:
                known = await self._known(command.label, forgotten=True)
                robot.say(await robot.restore(known.id))
            case Verb.UNDO:
                if not (change := await robot.last_change()):
                    raise InputError("I have nothing to take back.")
                question = f"Shall I take back {change.description}?"
                await self._if_sure(turn, question, self._change(robot.undo, change.id))
            case Verb.REDO:
                await self._if_sure(
                    turn, "Shall I repeat what I took back?", self._change(robot.redo)
                )

    def _confirm(self, turn: _Turn, question: str, action: Action) -> None:
        self._question = _Question(turn.now + CONFIRMATION_TIMEOUT, action)
        self._robot.say(question)

    async def _if_sure(self, turn: _Turn, question: str, action: Action) -> None:
        """Acts on a typed sentence at once. A spoken one may be misheard, so it asks first."""
        if turn.spoken:
            self._confirm(turn, question, action)
        else:
            await action(turn)

    def _change(self, change: Callable[..., Awaitable[str]], *arguments: object) -> Action:
        async def action(_: _Turn) -> None:
            self._robot.say(await change(*arguments))

        return action

    async def _teach(self, command: Command, turn: _Turn) -> None:
        label, category = clean_label(command.label), clean_category(command.category)
        known = _find(label, await self._robot.objects())
        if known and label_key(known.label) not in label_key(turn.sentence):
            known = None  # "this is a mug" is not about the object called "my mug"
        request = TakeRequest(known.label if known else label, category)
        is_new = turn.spoken and known is None
        if is_new and sounds_like_talk(request.label):
            return
        if command.verb is Verb.CORRECT:
            action = self._correction(request, command)
        elif command.verb is Verb.RECORD:
            action = partial(self._record, request)
        else:
            action = partial(self._teach_aloud, request)
        if is_new:
            self._confirm(turn, f"Did you say {request.label}?", action)
        else:
            await action(turn)

    async def _teach_aloud(self, request: TakeRequest, turn: _Turn) -> None:
        robot, last_hint = self._robot, turn.now

        def say_hint(hint: str, views: int, now: float) -> None:
            nonlocal last_hint
            if now - last_hint > _BETWEEN_HINTS:
                last_hint = now
                robot.say(f"Views so far: {views}. Please {hint}.")

        robot.require_idle()
        robot.say(f"Learning {request.label}. Show me all its sides.")
        outcome = await robot.run_take(replace(request, track_id=robot.use_choice()), say_hint)
        robot.say(outcome.message)

    async def _record(self, request: TakeRequest, _: _Turn) -> None:
        self._robot.require_idle()
        self._stop()  # an earlier recording may be between two of its steps
        request = replace(request, track_id=self._robot.use_choice())
        recording = self._recording = GuidedRecording(self._robot, request)
        try:
            await recording.run()
        finally:
            if self._recording is recording:
                self._recording = None

    def _stop(self) -> bool:
        """Cancels the running take and the guided recording. Returns whether there was either."""
        recording, self._recording = self._recording, None
        if recording:
            recording.is_cancelled = True
        return self._robot.stop() or recording is not None

    def _correction(self, request: TakeRequest, command: Command) -> Action:
        """Holds on to what was just seen. The action asks which object is meant, if it must."""
        snapshot = self._robot.snapshot()
        pairs = [(one, self._robot.last_answer(one)) for one in snapshot.objects]
        reported = [(one, seen) for one, seen in pairs if seen]
        candidates = reported or [(one, Seen("", "", None)) for one in snapshot.objects]
        options = [
            _Option(one.track_id, seen.label, partial(self._correct, snapshot, request, one))
            for one, seen in candidates
        ]

        async def choose(turn: _Turn) -> None:
            clicked = self._robot.use_choice()
            by_click = [option for option in options if clicked and option.track_id == clicked]
            old_key = label_key(command.old_label)
            by_name = [
                option for option in options if old_key and label_key(option.label) == old_key
            ]
            if len(meant := by_click or by_name or options) == 1:
                await meant[0].action(turn)
                return
            self._question = _Question(_deadline(turn), options=options)
            row = listed([_described(seen) for _, seen in candidates])
            self._robot.say(
                f"Which one do you mean? From left to right in my picture, I see {row}."
            )

        return choose

    async def _correct(
        self, snapshot: Snapshot, request: TakeRequest, tracked: TrackedObject, turn: _Turn
    ) -> None:
        self._stop()
        outcome = await self._robot.correct(snapshot.correction(request, tracked))
        message = outcome.message
        if outcome.doubtful_views:
            move = self._change(self._robot.move_views, outcome.doubtful_views, outcome.learnt.id)
            self._question = _Question(_deadline(turn), move)
            message += f" Is this the same object that you taught me as {outcome.doubtful_name}?"
        self._robot.say(message)

    async def _known(self, name: str, forgotten: bool = False) -> KnownObject:
        objects = await self._robot.objects(forgotten)
        if (known := _find(name, objects)) is None:
            hint = did_you_mean(name, [one.label for one in objects])
            verb = "have not forgotten" if forgotten else "do not know"
            raise InputError(f"I {verb} any {name}.{hint}")
        return known

    def _name_objects(self, turn: _Turn) -> None:
        seen = self._robot.in_view()
        if not seen:
            self._robot.say("I see no object.")
        elif len(seen) == 1 and seen[0].guess:
            self._ask_about_guess(seen[0].guess, turn)
        elif len(seen) == 1 and not seen[0].label:
            self._question = _Question(turn.now + _SPOKEN_TIMEOUT)
            self._robot.say(f"I see {_described(seen[0])}. What do you call it?")
        else:
            self._robot.say(f"I see {listed([_described(one) for one in seen])}.")

    def _ask_about_guess(self, label: str, turn: _Turn) -> None:
        async def ask_for_name(later: _Turn) -> None:
            self._question = _Question(_deadline(later))
            self._robot.say("Then what do you call it?")

        learn = self._correction(TakeRequest(label), Command(Verb.CORRECT))
        self._question = _Question(_deadline(turn), learn, on_no=ask_for_name)
        self._robot.say(f"I am not sure. Is this {_with_article(label)}?")

    def _place_of(self, label: str) -> str:
        match = next((one for one in self._robot.in_view() if one.label == label), None)
        if match is None:
            return f"I do not see {label} now."
        if match.position is None:
            return f"I see {label} in front of me, but cannot tell how far."
        x, _, z = match.position
        side = f" and {abs(x):.2f} m to my {'right' if x > 0 else 'left'}" if abs(x) >= 0.03 else ""
        return f"I see {label} {z:.2f} m ahead{side}."


def _deadline(turn: _Turn) -> float:
    return turn.now + (_SPOKEN_TIMEOUT if turn.spoken else _TYPED_TIMEOUT)


def _find(name: str, objects: Sequence[KnownObject]) -> KnownObject | None:
    """The parser drops an article, which a label given by other means may have."""
    keys = {label_key(known.label): known for known in objects if known.label}
    spellings = (label_key(f"{article} {name}") for article in ("", "the", "my", "a", "an"))
    return next((keys[key] for key in spellings if key in keys), None)


def _with_article(label: str) -> str:
    return label if label.lower().startswith(("the ", "my ", "a ", "an ")) else f"the {label}"


def _described(seen: Seen) -> str:
    if seen.guess:
        return f"something that may be {_with_article(seen.guess)}"
    kind = seen.category or "object"
    return seen.label or f"{'an' if kind[0].lower() in 'aeiou' else 'a'} {kind} that I do not know"
