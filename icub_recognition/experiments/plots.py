"""An experiment's outcomes as a table and a plot: the mean and spread over the trials."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from icub_recognition.experiments.runner import Outcome

Point = dict[str, Any]


def summarise(outcomes: Iterable[Outcome]) -> list[Point]:
    trials = defaultdict(list)
    for panel, curve, x, accuracy in outcomes:
        trials[panel, curve, x].append(accuracy)
    return [
        {
            "panel": panel,
            "method": curve,
            "x": x,
            "mean": np.mean(all_),
            "deviation": np.std(all_),
            "trials": all_,
        }
        for (panel, curve, x), all_ in trials.items()
    ]


def as_text(points: list[Point]) -> str:
    lines = []
    for panel, own in _split(points, "panel").items():
        lines.append(f"{panel}:")
        for method, curve in _split(own, "method").items():
            cells = (f"{p['x']}: {100 * p['mean']:.1f} ± {100 * p['deviation']:.1f}" for p in curve)
            lines.append(f"  {method:<44} " + "   ".join(cells))
    return "\n".join(lines)


@rc_context({"text.parse_math": False})  # a folder's name is text, even with a $ in it
def plot(points: list[Point], title: str, x_label: str, file: Path) -> None:
    panels, methods = _split(points, "panel"), list(_split(points, "method"))
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = Figure((2.5 + 4 * columns, 1 + 3.4 * rows), layout="constrained")
    drawn: dict[str, Any] = {}
    for number, (panel, own) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(
            rows, columns, number, title=panel, xlabel=x_label, ylabel="accuracy (%)"
        )
        places, width = list(_split(own, "x")), 0.8 / len(methods)
        for method, curve in _split(own, "method").items():
            index = methods.index(method)
            xs, means, spreads = (
                np.array([p[key] for p in curve]) for key in ("x", "mean", "deviation")
            )
            style: dict[str, Any] = {"yerr": 100 * spreads, "color": f"C{index}", "capsize": 2}
            if isinstance(places[0], str):
                xs = np.array([places.index(x) for x in xs]) + (index + 0.5) * width - 0.4
                drawn[method] = axes.bar(xs, 100 * means, width, **style)
                axes.set_xticks(range(len(places)), places, rotation=30 * (len(places) > 5))
            else:
                drawn[method] = axes.errorbar(xs, 100 * means, marker="o", **style)
                axes.set_xscale("log" if max(places) > 12 * min(places) else "linear")
                axes.set_xticks(places, map(str, places))
                axes.minorticks_off()
        axes.grid(axis="y", alpha=0.3)
    figure.legend(list(drawn.values()), list(drawn), loc="outside lower center", ncols=2)
    figure.suptitle(title)
    figure.savefig(file, dpi=110)


def _split(points: list[Point], key: str) -> dict[Any, list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[point[key]].append(point)
    return groups
