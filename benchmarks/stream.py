"""CPU time from JPEG files to answers, beside the baseline."""

import numpy as np
import torch

from benchmarks import baseline, data
from benchmarks.common import cpu_ms, first_label, play, row, share, taught, teach_book
from icub_recognition.sources import open_source


def run() -> None:
    torch.set_num_threads(1)
    with taught(data.cartons("train")) as recognizer:
        unknown = share(first_label(r) is None for r in play(recognizer, data.book_frames()))
        teach_book(recognizer)
        print(
            f"{recognizer.embedder.id}\nWith the cartons alone, the book is unknown in {unknown}."
        )
        source, labels = open_source(str(data.BOOK)), []
        networks = {
            "baseline": baseline.on_torch,
            "baseline on our runtime": baseline.on_our_runtime(),
        }
        stills = data.images(paths[0] for paths in data.cartons("test").values())
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in ("ours", *networks)}
        for _ in range(3):  # in turn, so that a busy moment does not fall on one of them alone
            times["ours"].append((
                cpu_ms(lambda: labels.extend(map(first_label, play(recognizer, source.frames()))), 200),
                cpu_ms(lambda: list(map(recognizer.recognize, stills)), len(stills)),
            ))  # fmt: skip
            for name, network in networks.items():
                times[name].append(_time_baseline(network, stills))
    medians = {name: np.median(runs, axis=0) for name, runs in times.items()}
    row("", "ms per stereo pair", "of the baseline", "ms per still", "of the baseline")
    for name, (pair, still) in medians.items():
        row(name, pair, pair / medians["baseline"][0], still, still / medians["baseline"][1])
    print(
        f"The book is named in {share(label == 'book' for label in labels[100:200])} of the last 100 frames."
    )


def _time_baseline(network: baseline.Network, stills: list[np.ndarray]) -> tuple[float, float]:
    frames = zip(range(60), open_source(str(data.BOOK)).frames(), strict=False)
    baseline.features(stills[0], network)
    return (
        cpu_ms(
            lambda: [baseline.stream_features(f.image, f.right, network) for _, f in frames], 60
        ),
        cpu_ms(lambda: [baseline.features(still, network) for still in stills], len(stills)),
    )
