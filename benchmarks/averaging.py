"""One taught ETH-80 object replaces another in place every 2 s, on one track."""

from itertools import pairwise

import numpy as np

from benchmarks import data
from benchmarks.common import namer_of, remembering_features, row, share, taught
from icub_recognition.camera.frame import SECOND
from icub_recognition.views import TrackedObject, View, read_rgb


@remembering_features()
def run() -> None:
    """The views that were not taught are shown in name order, each for a tenth of a second."""
    shown = data.eth(lambda view: not view.is_level)
    orders = {
        "at random": np.random.default_rng(0).permutation(list(shown)),
        "by look-alikes": list(shown),
    }
    row(
        "swapped",
        "frames/s",
        "each frame alone",
        "stream",
        "name changes per showing: alone",
        "stream",
    )
    with taught(data.eth(lambda view: view.is_level)) as recognizer:
        for (name, order), rate in zip(orders.items(), (30, 10), strict=True):
            stream, stamp = namer_of(recognizer), 0
            said: list[list[tuple]] = []
            for label in order:
                said.append([])
                for index in range(2 * rate):
                    stamp += SECOND // rate
                    image = read_rgb(shown[label][5 + index * 10 // rate])
                    view = View.of(image)
                    ((_, answer),) = stream.process(stamp, [TrackedObject(1, view.box, view)])
                    if index >= rate / 2:
                        said[-1].append((label, recognizer.recognize(image).label, answer.label))
            right = [share(one[0] == one[i] for showing in said for one in showing) for i in (1, 2)]
            changes = [
                np.mean([sum(a[i] != b[i] for a, b in pairwise(s)) for s in said]) for i in (1, 2)
            ]
            row(name, rate, *right, *changes)
