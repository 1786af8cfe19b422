"""A teacher who shows objects to a simulated head. For the demo and for tests, not for accuracy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from math import sin

import numpy as np

from icub_recognition.camera.calibration import Calibration
from icub_recognition.camera.frame import SECOND, Frame
from icub_recognition.simulation import props
from icub_recognition.simulation.rendering import Eye, Face, Picture, render, turn

RATE = 15  # frames per second
BASELINE = 0.068
TRANSFORMATIONS = ("ROT2D", "ROT3D", "SCALE", "TRANSL", "MIX")
SHOWING_TIME, PAUSE = 40.0, 1.0  # seconds; a newcomer needs time to type


@dataclass(frozen=True)
class Head:
    """Angles in radians. Eyes that verge are, like an iCub's, not calibrated."""

    size: tuple[int, int] = (640, 480)
    pan: float = 0
    tilt: float = 0
    position: tuple[float, float, float] = (0, 0, 0)
    vergence: float = 0
    has_depth: bool = False  # one colour camera with depth, in place of two eyes

    def eye(self, side: int) -> Eye:
        width, height = self.size
        focal, neck = 0.7 * width, turn(self.tilt, self.pan)
        k = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        shift = 0 if self.vergence else -focal * BASELINE * side
        lens = Calibration.of(self.size, k, p=np.c_[k, [shift, 0, 0]])
        inward = turn(self.vergence / 5, -self.vergence, self.vergence / 8) if side else np.eye(3)
        return Eye(lens, self.position + neck @ [BASELINE * side, 0, 0], neck @ inward)

    def see(self, faces: list[Face], side: int = 0) -> Picture:
        return render(faces, self.eye(side), _empty_room(self, side))

    def frame(self, faces: list[Face], time: float) -> Frame:
        stamp, left, lens = round((1 + time) * SECOND), self.see(faces), self.eye(0).lens
        if self.has_depth:
            return Frame(stamp, left.image, depth=left.depth, calibration=lens)
        return Frame(stamp, left.image, self.see(faces, 1).image, None, lens, self.eye(1).lens)


@lru_cache(maxsize=2)
def _empty_room(head: Head, side: int) -> Picture:
    return render(props.room(), head.eye(side))


def holding(
    name: str | None, rotation: np.ndarray, position: np.ndarray, variant: int = 0
) -> list[Face]:
    if name is None:
        return [props.teacher()]
    held = [face.moved(rotation, position) for face in props.object_faces(name, variant)]
    return [props.teacher(), props.arm(position + np.array([-0.02, 0.02, 0.07])), *held]


def showing(
    name: str | None, time: float, transformation: str = "MIX", variant: int = 0
) -> list[Face]:
    """The teacher, moving an object in one of the paper's five ways."""
    roll, yaw, scale, shift = (transformation in (one, "MIX") for one in TRANSFORMATIONS[:4])
    rotation = turn(0.35 * sin(1.1 * time) * yaw, 1.3 * time * yaw, 0.5 * sin(0.8 * time) * roll)
    x, y = 0.13 * sin(0.7 * time) * shift, 0.06 * sin(1.2 * time) * shift
    return holding(
        name, rotation, np.array([0.08 + x, 0.04 + y, 0.6 + 0.12 * sin(time) * scale]), variant
    )


def laid_table(names: tuple[str, ...]) -> list[Face]:
    faces = [props.table()]
    for index, name in enumerate(names):
        x, z = 0.24 * (index - (len(names) - 1) / 2), 0.72 + 0.1 * (index % 2)
        place = np.array([x, props.TABLE_TOP - props.size_of_object(name)[1] / 2, z])
        faces += [face.moved(turn(yaw=0.4 + index), place) for face in props.object_faces(name)]
    return faces


def on_show(time: float) -> str | None:
    """Each object in turn, with empty hands between them."""
    turn_number, within = divmod(time, SHOWING_TIME + PAUSE)
    names = props.OBJECT_NAMES
    return names[int(turn_number) % len(names)] if within < SHOWING_TIME else None


class Simulation:
    """One round of all the objects, as a source."""

    length: int | None = round(len(props.OBJECT_NAMES) * (SHOWING_TIME + PAUSE) * RATE)

    def frames(self) -> Iterator[Frame]:
        for index in range(self.length or 0):
            time = index / RATE
            yield replace(Head().frame(showing(on_show(time), time), time), number=index)
