"""Small simulated recordings in iCubWorld's layout, for experiments that need that structure.

python -m benchmarks.simulated_world FOLDER
"""

import sys
from dataclasses import replace
from datetime import date
from itertools import product
from pathlib import Path

import cv2

from icub_recognition.memory.store import TakeState
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import TRANSFORMATIONS, Head, showing
from icub_recognition.sources.archive import Archive
from icub_recognition.sources.recording import Recording
from icub_recognition.views import Box

# Only the names are iCubWorld's: these let the off-the-shelf experiments run, not succeed.
_CATEGORIES = dict(
    zip(("perfume", "sodabottle", "ringbinder", "wallet"), OBJECT_NAMES, strict=False)
)


def record_world(
    root: Path, objects: int = 4, frames: int = 4, transformations: tuple = TRANSFORMATIONS
) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    for (category, name), number, way, day in product(
        _CATEGORIES.items(), range(objects), transformations, (1, 2)
    ):
        head, recording = Head((320, 240), pan=0.1 * day - 0.1), Recording(root)
        for index in range(frames):
            time = 1.3 * index + 0.4 * day
            faces = showing(name, time, way, variant=number)
            frame = head.frame(faces, time)
            dimmed = replace(frame, image=cv2.convertScaleAbs(frame.image, alpha=1.25 - 0.25 * day))
            recording.add(dimmed, Box(*cv2.boundingRect(head.see(faces).owners)))
        state = TakeState(f"{category} {number}", category, withdrawn=False)
        Archive(root).add(recording, f"{state.label} {way} {day}", state, way, date(2020, 1, day))
    return root


if __name__ == "__main__":
    record_world(Path(sys.argv[1]))
