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
            track_id = request.track_id and self._track_of(request)
            timed = replace(request, duration=step.length * duration, track_id=track_id)
            outcome = await robot.run_take(timed, transformation=step.transformation)
            # The later steps add to the same object, even if it is renamed meanwhile.
            request = replace(request, track_id=track_id, object_id=outcome.learnt.id)
        robot.say(f"I have recorded {request.label}. Please show it to me again on another day.")

    def _track_of(self, request: TakeRequest) -> int:
        """A chosen object that has lost its track is known by its name."""
        row = self._robot.in_view()
        if all(one.tracked.track_id != request.track_id for one in row):
            named = (one.tracked.track_id for one in row if one.label == request.label)
            return next(named, request.track_id)
        return request.track_id
