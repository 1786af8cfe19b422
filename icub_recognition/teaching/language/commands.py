"""What a sentence can ask for. The order of both enums is that of the network's outputs."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

MAX_UTTERANCE = 500  # characters
_SURE = 0.95  # a confidence; with less, the robot reads a change back before it makes it


class Intent(Enum):
    TEACH = auto()
    CORRECT = auto()
    DENY = auto()  # says that a name is wrong, and gives no other
    BACKGROUND = auto()
    RECORD = auto()
    SEVERAL = auto()  # names more than one object at once
    WHAT_IS_THIS = auto()
    IS_THIS = auto()
    IS_THERE = auto()
    HOW_MANY = auto()
    WHAT_IS_IN_VIEW = auto()
    WHERE = auto()
    WHAT_DO_YOU_KNOW = auto()
    RENAME = auto()
    SET_CATEGORY = auto()
    MERGE = auto()
    FORGET = auto()
    FORGET_EVERYTHING = auto()
    RESTORE = auto()
    UNDO = auto()
    REDO = auto()
    STOP = auto()
    HELP = auto()
    YES = auto()
    NO = auto()
    NAME = auto()  # only a name, as an answer
    CHOICE = auto()  # only says which object, as an answer
    REMARK = auto()  # anything else


class Role(Enum):
    """What a word does in its sentence."""

    NONE = auto()
    NAME = auto()
    OLD = auto()  # the name that is denied
    NEW = auto()  # the new name, or the object to merge into
    KIND = auto()  # a category
    # The others pick one of several objects.
    LEFT = auto()
    RIGHT = auto()
    MIDDLE = auto()
    NEAREST = auto()
    FARTHEST = auto()
    ORDINAL = auto()
    COLOUR = auto()
    BESIDE = auto()  # this and the next two mark the name of a neighbour
    LEFT_OF = auto()
    RIGHT_OF = auto()


class Which(NamedTuple):
    role: Role
    words: str


@dataclass(frozen=True)
class Command:
    intent: Intent
    label: str = ""
    category: str = ""
    old_label: str = ""
    new_label: str = ""
    which: Which | None = None
    confidence: float = field(default=1.0, compare=False)

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE
