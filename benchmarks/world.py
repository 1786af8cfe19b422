"""Oriented boxes on the simulator, with a camera that moves and is pitched."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.common import namer_of, row, share
from benchmarks.orbit import Standing, frame_of, head_at
from icub_recognition.pipeline import Pipeline, Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.settings import TrackerSettings
from icub_recognition.world.model import World
from icub_recognition.world.solids import Solid

BOUNDS = 0.01, 0.01, 10  # of the centre and the extents in metres, and of the yaw in degrees
WIDE_TIN = Standing("blue can", 0, stretched_to=(0.2, 0.08, 0.2))
_BOXES = ("juice box", "red book", "toy block")


def errors_on_a_drive(seed: int, frames: int = 30) -> Iterator[tuple[str, float, float, float]]:
    """Yields the name and the three errors of each object in each frame; inf if it is missed."""
    random = np.random.default_rng(seed)
    yaws, start, pitch = (
        random.uniform(0, np.pi, 2),
        random.uniform(-0.4, 0),
        random.uniform(-0.9, -0.5),
    )
    objects = [
        Standing(_BOXES[seed % 3], -0.17, random.uniform(-0.08, 0.08), yaws[0]),
        (WIDE_TIN, Standing("blue can", 0))[seed % 2]._replace(x=0.17, yaw=yaws[1]),
    ]
    with Recognizer() as recognizer:
        pipeline = Pipeline(Tracker(TrackerSettings("table")), namer_of(recognizer), World("map"))
        for index in range(frames):
            head = head_at(start + 0.015 * index, pitch + 0.05 * np.sin(index / 6))
            frame = frame_of(head, objects, index / 10)
            noise = random.normal(0, 0.001, frame.depth.shape).astype(np.float32)
            result = pipeline.process(replace(frame, depth=frame.depth + noise))
            solids = [one.solid for one in result.locations if one.solid and one.solid.is_upright]
            for truth in objects:
                errors = min((_errors(solid, truth) for solid in solids), default=(np.inf,) * 3)
                yield "wide tin" if truth.stretched_to else truth.name, *errors


def _errors(solid: Solid, truth: Standing) -> tuple[float, float, float]:
    """A round object has no yaw, and a square one looks the same after a quarter turn."""
    width, height, depth = truth.size
    extents = np.abs(solid.size - [max(width, depth), min(width, depth), height]).max()
    period = 90 if width == depth else 180
    yaw = np.degrees(np.arctan2(solid.pose[1, 0], solid.pose[0, 0]) + truth.yaw) + 90
    off = abs((yaw + period / 2) % period - period / 2) if truth.name in _BOXES else 0
    return np.linalg.norm(solid.centre - truth.centre), extents, off


def run() -> None:
    results = [one for seed in range(100, 106) for one in errors_on_a_drive(seed)]
    row(
        "object", "poses", "within all bounds", "95th percentile: centre (mm)", "extents", "yaw (°)"
    )
    for name in (*sorted({one[0] for one in results}), "all"):
        errors = np.array([one[1:] for one in results if name in (one[0], "all")])
        worst = np.percentile(errors.clip(max=99), 95, axis=0) * [1000, 1000, 1]
        row(name, len(errors), share((errors <= BOUNDS).all(axis=1)), *map(float, worst))
