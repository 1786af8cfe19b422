"""What the dialogue needs from the robot. The acquisition node provides it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from icub_recognition.memory.history import Change
from icub_recognition.memory.store import KnownObject
from icub_recognition.teaching.language.commands import Command
from icub_recognition.teaching.lessons import Outcome
from icub_recognition.teaching.recent import Correction, Snapshot
from icub_recognition.teaching.takes import TakeRequest
from icub_recognition.views import TrackedObject

OnHint = Callable[[str, int, float], None]  # takes the hint, the views so far, and the time


_WORTH_ASKING = 0.1  # a confidence


def guess_of(label: str | None, confidence: float, candidates: Sequence[Any]) -> str:
    is_unsure = not label and confidence >= _WORTH_ASKING
    return candidates[0].label if is_unsure and candidates else ""


class Seen(NamedTuple):
    """An object in the picture, and what it was taken for."""

    tracked: TrackedObject
    label: str = ""  # empty when unknown
    category: str = ""
    guess: str = ""  # for an unknown object, the label that it may have


class Located(NamedTuple):
    """A taught object in the world model."""

    object_id: int
    label: str
    is_in_view: bool
    place: str  # in words; may be empty
    age: float  # seconds since it was seen


class Robot(Protocol):
    """Any method may raise an Error, whose message the robot then says."""

    def say(self, text: str) -> None: ...

    async def understand(self, sentence: str) -> Command: ...

    def in_view(self) -> list[Seen]:
        """Returns the objects from left to right."""

    async def locate(self, search: bool) -> list[Located]:
        """Returns those in view first. With `search`, the robot looks over the whole picture."""

    def snapshot(self) -> Snapshot: ...

    def last_answer(self, tracked: TrackedObject) -> Seen | None:
        """Returns what the object was last taken for, or None if it was not reported."""

    def use_choice(self) -> int:
        """Returns the track id of the object that was clicked, or 0, and clears the choice."""

    def stop(self) -> bool:
        """Cancels the running take or correction. Returns whether there was one."""

    async def objects(self, forgotten: bool = False) -> list[KnownObject]:
        """Returns the known objects and backgrounds, or the forgotten objects."""

    async def last_change(self) -> Change | None: ...

    def require_idle(self) -> None:
        """Raises if a take is running."""

    def routine_duration(self) -> float:
        """Returns the seconds of one step of a guided recording. Raises if it cannot record."""

    async def sleep(self, seconds: float) -> None: ...

    async def run_take(
        self, request: TakeRequest, on_hint: OnHint | None = None, transformation: str = "MIX"
    ) -> Outcome: ...

    async def correct(self, correction: Correction) -> Outcome:
        """It cancels a take that is gathering views."""

    # These return a sentence that says what was done.

    async def move_views(self, view_ids: Sequence[int], object_id: int) -> str: ...

    async def rename(self, object_id: int, label: str) -> str: ...

    async def set_category(self, object_id: int, category: str) -> str: ...

    async def merge(self, object_id: int, into_id: int) -> str: ...

    async def forget(self, object_id: int) -> str: ...

    async def forget_everything(self) -> str: ...

    async def restore(self, object_id: int) -> str: ...

    async def undo(self, change_id: int) -> str: ...

    async def redo(self) -> str: ...
