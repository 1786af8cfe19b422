"""The guided recording: the five ways in which the paper's teacher moved each object."""

from typing import NamedTuple


class Step(NamedTuple):
    transformation: str  # the folder's name in iCubWorld Transformations
    instruction: str
    length: float = 1  # in units of the routine's step


STEPS = (
    Step("ROT2D", "Keep it in one place, and turn it like a steering wheel."),
    Step("ROT3D", "Keep it in one place, and show me all its sides."),
    Step("SCALE", "Bring it closer and take it back, without turning it."),
    Step("TRANSL", "Carry it around me, at one distance and without turning it."),
    Step("MIX", "Move it freely, as you would to show it to a child.", 2),
)
