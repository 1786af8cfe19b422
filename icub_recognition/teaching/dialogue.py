"""The conversation with the teacher."""

import re
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple, Protocol

from icub_recognition.errors import Error, InputError
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, label_key
from icub_recognition.settings import did_you_mean
from icub_recognition.teaching.commands import (
    MAX_UTTERANCE,
    Command,
    Verb,
    parse,
    parse_name,
    sounds_like_talk,
)
from icub_recognition.teaching.takes import TakeRequest

PATIENCE = 6.0  # seconds for which a question can be answered
_MOST_LISTED = 20
Action = Callable[[], Awaitable[None]]


class Seen(NamedTuple):
    label: str  # empty when unknown
    category: str
    position: tuple[float, float, float] | None


class Robot(Protocol):
    """What the dialogue can do. Any of it may raise an Error, which is then said."""

    def say(self, text: str) -> None: ...
    def in_view(self) -> Sequence[Seen]: ...
    def stop(self) -> bool: ...
    def correction(self, request: TakeRequest) -> Action:
        """Holds on to the views just seen, and returns what learns them."""

    async def labels(self) -> list[str]: ...
    async def teach_aloud(self, request: TakeRequest) -> None: ...
    async def record(self, request: TakeRequest) -> None: ...
    async def forget(self, label: str) -> None: ...
    async def restore(self, label: str) -> None: ...


@dataclass(frozen=True)
class _Question:
    expires: float
    on_yes: Action | None  # None if it asks for a name


class Dialogue:
    """No reply holds a "yes" or reads as a command, since the robot may hear itself say it."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._question: _Question | None = None
        self._undo: deque[tuple[str, Action]] = deque(maxlen=20)
        self._said: deque[tuple[float, list[str]]] = deque(maxlen=8)  # until when it may echo

    def note_reply(self, text: str, now: float) -> None:
        start = max(now, self._said[-1][0] - 4) if self._said else now  # replies queue up
        self._said.append((start + len(text) / 10 + 4, _words(text)))

    def note_take(self, label: str, take_back: Action) -> None:
        self._undo.append((f"the last lesson about {label or 'the background'}", take_back))

    async def hear(self, sentence: str, now: float, spoken: bool) -> None:
        if not sentence.strip() or (spoken and self._is_echo(sentence, now)):
            return
        question, self._question = self._question, None
        if question and now > question.expires:
            question = None
        try:
            if len(sentence) > MAX_UTTERANCE:
                raise InputError(f"I cannot follow more than {MAX_UTTERANCE} characters at once.")
            command = parse(sentence)
            if command is None and question and question.on_yes is None:
                command = parse_name(sentence)
            if command is not None:
                await self._obey(command, question, now, spoken)
            elif question or not spoken:  # other talk in the room is none of the robot's business
                self._robot.say(
                    "Sorry, I did not understand. Show me an object and tell me its name."
                )
        except Error as error:
            self._robot.say(str(error))

    async def _obey(
        self, command: Command, asked: _Question | None, now: float, spoken: bool
    ) -> None:
        robot = self._robot

        async def confirm(question: str, action: Action, needed: bool = True) -> None:
            if not needed:
                return await action()
            self._question = _Question(now + PATIENCE, action)
            return robot.say(question)

        match command.verb:
            case Verb.YES if asked and asked.on_yes:
                await asked.on_yes()
            case Verb.NO | Verb.STOP if asked:
                robot.say("All right, I leave things as they are.")
            case Verb.STOP if robot.stop():
                pass  # the take says how it ended
            case Verb.YES | Verb.NO | Verb.STOP:
                if not spoken:
                    is_stop = command.verb is Verb.STOP
                    robot.say(
                        "I am not learning anything." if is_stop else "I have no question open."
                    )
            case Verb.TEACH | Verb.CORRECT | Verb.RECORD:
                request = TakeRequest(clean_label(command.label), clean_category(command.category))
                action = self._lesson(command.verb, request)
                is_new = spoken and _find(request.label, await robot.labels()) is None
                if not (is_new and sounds_like_talk(request.label)):
                    await confirm(f"Did you say {request.label}?", action, needed=is_new)
            case Verb.NOTHING:
                action = robot.correction(TakeRequest(BACKGROUND))
                await confirm("Shall I pay no attention to it from now on?", action, needed=spoken)
            case Verb.WHAT:
                self._name_objects(now)
            case Verb.WHERE:
                robot.say(self._place_of(await self._known(command.label)))
            case Verb.LIST:
                labels = await robot.labels()
                robot.say(f"I know {_listed(labels)}." if labels else "I know no objects yet.")
            case Verb.FORGET:
                label = await self._known(command.label)
                await confirm(f"Shall I forget {label}?", partial(self._forget, [label]))
            case Verb.FORGET_ALL:
                if not (labels := await robot.labels()):
                    raise InputError("I know no objects yet.")
                question = f"Shall I forget every object that I know, {len(labels)} in all?"
                await confirm(question, partial(self._forget, labels))
            case Verb.RESTORE:
                await robot.restore(command.label)
                robot.say(f"I know {command.label} again.")
            case Verb.UNDO if not robot.stop():
                if not self._undo:
                    raise InputError("I have nothing to take back.")
                change = self._undo[-1]
                await confirm(
                    f"Shall I take back {change[0]}?", partial(self._revert, change), spoken
                )

    def _lesson(self, verb: Verb, request: TakeRequest) -> Action:
        if verb is Verb.CORRECT:
            return self._robot.correction(request)
        return partial(
            self._robot.record if verb is Verb.RECORD else self._robot.teach_aloud, request
        )

    async def _known(self, name: str) -> str:
        labels = await self._robot.labels()
        if (label := _find(name, labels)) is None:
            raise InputError(f"I do not know any {name}.{did_you_mean(name, labels)}")
        return label

    async def _forget(self, labels: list[str]) -> None:
        forgotten: list[str] = []

        async def restore() -> None:
            for label in forgotten:
                await self._robot.restore(label)

        self._undo.append((f"forgetting {_listed(labels)}", restore))
        for label in labels:
            await self._robot.forget(label)
            forgotten.append(label)
        self._robot.say(f"I have forgotten {_listed(labels)}.")

    async def _revert(self, change: tuple[str, Action]) -> None:
        self._undo.remove(change)
        await change[1]()
        self._robot.say(f"I took back {change[0]}.")

    def _name_objects(self, now: float) -> None:
        seen = self._robot.in_view()
        if not seen:
            self._robot.say("I see no object.")
        elif len(seen) == 1 and not seen[0].label:
            self._question = _Question(now + 2 * PATIENCE, None)
            self._robot.say(f"I see {_described(seen[0])}. What do you call it?")
        else:
            self._robot.say(f"I see {_listed([_described(one) for one in seen])}.")

    def _place_of(self, label: str) -> str:
        match = next((one for one in self._robot.in_view() if one.label == label), None)
        if match is None:
            return f"I do not see {label} now."
        if match.position is None:
            return f"I see {label} in front of me, but cannot tell how far."
        x, _, z = match.position
        side = f" and {abs(x):.2f} m to my {'right' if x > 0 else 'left'}" if abs(x) >= 0.03 else ""
        return f"I see {label} {z:.2f} m ahead{side}."

    def _is_echo(self, sentence: str, now: float) -> bool:
        """Whether these words are, nearly, a stretch of what the robot is saying."""
        heard = _words(sentence)
        for until, said in self._said:
            for start in range(max(len(said) - len(heard), 0) + 1 if now < until else 0):
                stretch = said[start : start + len(heard)]
                if SequenceMatcher(None, " ".join(heard), " ".join(stretch)).ratio() > 0.85:
                    return True
        return False


def _find(name: str, labels: Sequence[str]) -> str | None:
    """The parser drops an article, which a label given by other means may have."""
    keys = {label_key(label): label for label in labels}
    spellings = (label_key(f"{article} {name}") for article in ("", "the", "my", "a", "an"))
    return next((keys[key] for key in spellings if key in keys), None)


def _described(seen: Seen) -> str:
    kind = seen.category or "object"
    return seen.label or f"{'an' if kind[0].lower() in 'aeiou' else 'a'} {kind} that I do not know"


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_LISTED:
        names = [*names[:_MOST_LISTED], f"{len(names) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text[:2000].lower())
