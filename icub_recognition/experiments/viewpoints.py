"""The paper's Figure 17: in which frames of each sequence a network is right."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from icub_recognition.experiments.datasets import Sample, grouped

_COLOURS = ListedColormap(["black", "red", "white"])  # no frame, wrong, right
_IN_THE_PAPER = {"SCALE", "ROT2D"}

Row = dict[str, Any]


def to_rows(method: str, is_right: dict[Sample, bool]) -> list[Row]:
    """Returns a row for each object's sequence."""
    sequences = grouped(is_right, "category", "sequence", "instance")
    names = {sequence for _, sequence, _ in sequences}
    wanted = _IN_THE_PAPER if names >= _IN_THE_PAPER else names
    return [
        {"method": method, "category": category, "sequence": sequence, "instance": instance,
         "right": [is_right[sample] for sample in samples]}
        for (category, sequence, instance), samples in sequences.items()
        if sequence in wanted
    ]  # fmt: skip


@rc_context({"text.parse_math": False})
def plot(rows: list[Row], title: str, file: Path) -> None:
    lines = list(dict.fromkeys((row["method"], row["sequence"]) for row in rows))
    categories = list(dict.fromkeys(row["category"] for row in rows))
    figure = Figure((1 + 3 * len(categories), 1 + 2.2 * len(lines)), layout="constrained")
    grid = figure.subplots(len(lines), len(categories), squeeze=False)
    for (line, column), axes in np.ndenumerate(grid):
        key = (*lines[line], categories[column])
        own = [row for row in rows if (row["method"], row["sequence"], row["category"]) == key]
        cells = np.zeros((len(own) or 1, max((len(row["right"]) for row in own), default=1)))
        for cell_row, row in zip(cells, own, strict=False):
            cell_row[: len(row["right"])] = np.add(row["right"], 1)
        axes.imshow(cells, _COLOURS, vmin=0, vmax=2, aspect="auto", interpolation="nearest")
        axes.set(title=f"{key[2]}, {key[1]}", xlabel="frame", ylabel="" if column else key[0])
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.set_yticks(range(len(own)), [row["instance"] for row in own], fontsize=7)
    figure.suptitle(f"{title}: white is right, red is wrong, and black is past the end")
    figure.savefig(file, dpi=110)
