"""Top-1 on single images beside the baseline, and what each ingredient adds."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import baseline, data
from benchmarks.common import answers, remembering_features, row, taught
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.detail_rlsc import DETAIL_RIDGE
from icub_recognition.recognition.rlsc import RowSums, predict
from icub_recognition.views import View, read_rgb

_LAST_MAP = 960  # the columns of MobileNetV3's last map, which come first


def tasks() -> dict[str, tuple[data.Groups, data.Groups]]:
    by_kind = data.eth(lambda view: True, by="category")
    return {
        "cartons": (data.cartons("train"), data.cartons("test")),
        "cartons-5": (data.cartons("train", 5), data.cartons("test")),
        "eth-views": (data.eth(lambda v: v.is_level), data.eth(lambda v: not v.is_level)),
        "eth-category": tuple(
            {k: paths[part] for k, paths in by_kind.items()}
            for part in (slice(82), slice(82, None))
        ),
    }


def run() -> None:
    ratios: dict[str, list[float]] = {}
    row("task", "baseline", "ours", "error ratio")
    for task, (teach, test) in tasks().items():
        with remembering_features(), taught(teach) as recognizer:
            ours = np.mean(
                [a.candidates[0].label == label for label, a in answers(recognizer, test)]
            )
            accuracies = {"everything": ours, **_without_ingredients(recognizer, test)}
        theirs = _baseline_accuracy(teach, test)
        for name, accuracy in accuracies.items():
            ratios.setdefault(name, []).append((1 - accuracy) / (1 - theirs))
        row(task, f"{theirs:.1%}", f"{ours:.1%}", ratios["everything"][-1])
    row("error ratio with", *tasks(), "mean")
    for name, values in ratios.items():
        row(name, *values, f"{np.mean(values):.3f}")


@cache
def _baseline_features(path: Path) -> np.ndarray:
    return baseline.features(read_rgb(path))


def _baseline_accuracy(teach: data.Groups, test: data.Groups) -> float:
    arguments = []
    for pairs in (data.flat(teach), data.flat(test)):
        arguments += [
            np.array([_baseline_features(path) for _, path in pairs]),
            [p[0] for p in pairs],
        ]
    return baseline.best_accuracy(*arguments)


def _without_ingredients(recognizer: Recognizer, test: data.Groups) -> dict[str, float]:
    embedder, classifier = recognizer.embedder, recognizer.classifier
    labels = [known.label for known in classifier.objects]
    embeddings = embedder.embed([View.of(read_rgb(path)) for _, path in data.flat(test)])
    truth = [labels.index(label) for label, _ in data.flat(test)]
    detail, shape, nearest = classifier.score_terms(embeddings)

    packed = [
        (i, recognizer.store.view(v))
        for i, n in enumerate(labels)
        for v in recognizer.store.view_ids(recognizer.store.find(n).id)
    ]
    plain = embedder.embed([view.unpack() for _, view in packed])[:, None, embedder.blocks.detail]
    varied = np.concatenate(
        [plain, np.stack([embedder.embed_augmentations(view) for _, view in packed])], axis=1
    )

    def refit(rows: np.ndarray, left_out: slice = slice(0)) -> np.ndarray:
        rows = rows.copy()
        rows[..., left_out] = 0
        sums = RowSums.empty(rows.shape[2])
        sums.add(np.vstack(rows), np.repeat([i for i, _ in packed], rows.shape[1]).tolist())
        weights = sums.solve(range(len(labels)), DETAIL_RIDGE)
        return predict(weights, embeddings[:, embedder.blocks.detail]) + shape + nearest

    scores = {
        "no DINOv2": detail,
        "no MobileNetV3 or colours": shape + nearest,
        "no shape RLSC": detail + nearest,
        "no nearest view": detail + shape,
        "no augmentations": refit(plain),
        "no patterns": refit(varied, slice(0, _LAST_MAP)),
        "no textures": refit(varied, slice(_LAST_MAP, embedder.blocks.colours.start)),
        "no colours": refit(varied, embedder.blocks.colours),
    }
    return {name: float(np.mean(values.argmax(axis=1) == truth)) for name, values in scores.items()}
