"""The guided recording: the five ways in which the paper's teacher moved each object."""

from dataclasses import replace
from typing import NamedTuple

from icub_recognition.errors import TeachingError
from icub_recognition.teaching.dialogue.robot import Robot
from icub_recognition.teaching.takes import TakeRequest

_TO_GET_READY = 3.0  # seconds


class Step(NamedTuple):
    transformation: str  # the folder's name in iCubWorld Transformations
    instruction: str
    length: float = 1  # in units of the setting `routine_duration`


STEPS = (
    Step("ROT2D", "Keep it in one place, and turn it like a steering wheel."),
    Step("ROT3D", "Keep it in one place, and show me all its sides."),
    Step("SCALE", "Move it closer and then farther away, without turning it."),
    Step("TRANSL", "Carry it around me, at one distance and without turning it."),
    Step("MIX", "Move it freely, as you would to show it to a child.", 2),
)


class GuidedRecording:
    def __init__(self, robot: Robot, request: TakeRequest) -> None:
        self.is_cancelled = False
        self._robot, self._request = robot, request

    async def run(self) -> None:
        robot, request = self._robot, self._request
        for number, step in enumerate(STEPS, 1):
            duration = robot.routine_duration()
            robot.say(f"Step {number} of {len(STEPS)}. {step.instruction}")
            await robot.sleep(min(_TO_GET_READY, duration))
            if self.is_cancelled:
                raise TeachingError("The recording was cancelled.")
            timed = replace(request, duration=step.length * duration)
            outcome = await robot.run_take(timed, transformation=step.transformation)
            # The later steps add to the same object, even if it is renamed meanwhile.
            request = replace(request, track_id=0, object_id=outcome.learnt.id)
        robot.say(f"I have recorded {request.label}. Please show it to me again on another day.")
