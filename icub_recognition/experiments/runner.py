"""Runs trials as tasks whose results are kept on disk: here, or on a Dask cluster."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from icub_recognition.errors import InputError
from icub_recognition.experiments.datasets import CROPS, DataSet, Sample
from icub_recognition.experiments.methods import Examples, FineTuned, Method, Product
from icub_recognition.files import new_file

_CHUNK, _BATCH = 128, 8  # pictures in a cached file, and in memory at once


@dataclass(frozen=True)
class Trial:
    x: float | str  # its place in the plot
    by: str  # what is told apart: "category" or "instance"
    train: list[Sample]
    validation: list[Sample]
    tests: dict[str, list[Sample]]  # by the plot's panel
    variant: str = ""  # another curve of the same method
    crop: str = CROPS[0]
    centres: int = 0

    def __post_init__(self) -> None:
        apart = "instance" if self.by == "category" else "path"
        tested = {getattr(sample, apart) for samples in self.tests.values() for sample in samples}
        assert not tested & {getattr(sample, apart) for sample in self.train + self.validation}


class Outcome(NamedTuple):
    panel: str
    curve: str
    x: float | str
    accuracy: float


@dataclass
class _Rows:
    """Where some samples' rows are in the cache, and their classes: all that a worker needs."""

    parts: list[tuple[list[Path], list[int]]] = field(default_factory=list)  # files side by side
    classes: list[int] = field(default_factory=list)

    def blocks(self) -> Iterator[np.ndarray]:
        return (
            np.hstack([np.load(f, mmap_mode="r")[rows] for f in files])
            for files, rows in self.parts
        )

    def load(self) -> Examples:
        return Examples(np.vstack([*self.blocks()] or [np.zeros((0, 0))]), np.array(self.classes))


class Runner:
    def __init__(self, data: DataSet, cache: Path, executor: Executor) -> None:
        self._cache, self._executor = cache.absolute(), executor
        self._cache.mkdir(parents=True, exist_ok=True)
        # A chunk stays within one folder, so that only the sequences in use are ever embedded.
        self._chunks: list[list[Sample]] = []
        self._places: dict[Path, tuple[int, int]] = {}
        for sample in data.samples:
            last = self._chunks[-1] if self._chunks else None
            if not last or len(last) == _CHUNK or last[0].path.parent != sample.path.parent:
                self._chunks.append([])
            self._places[sample.path] = len(self._chunks) - 1, len(self._chunks[-1])
            self._chunks[-1].append(sample)
        self._fingerprints: dict[int, str] = {}

    def run(self, method: Method | FineTuned, trials: Sequence[Trial]) -> list[Outcome]:
        results = (
            self._tune(method, trials)
            if isinstance(method, FineTuned)
            else self._learn(method, trials)
        )
        return [
            Outcome(panel, ", ".join(filter(None, [method.name, trial.variant])), trial.x, accuracy)
            for trial, file in zip(trials, results, strict=True)
            for panel, accuracy in json.loads(file.read_text()).items()
        ]

    def judge_frames(self, method: Method, trial: Trial) -> dict[Sample, bool]:
        """Returns whether an untaught method is right for each of the trial's test pictures."""
        (samples,) = (
            sorted(s, key=lambda one: self._places[one.path]) for s in trial.tests.values()
        )
        names, embedding = (
            sorted({getattr(sample, trial.by) for sample in samples}),
            dict[Path, tuple](),
        )
        test = self._locate(method, trial, samples, names, embedding)
        self._complete(_embed, embedding, f"{method.name}: features")
        predict = method.learn(names, _Rows().load(), _Rows().load(), 0)
        is_right = np.concatenate([*map(predict, test.blocks())]) == test.classes
        return dict(zip(samples, is_right.tolist(), strict=True))

    def _tune(self, method: FineTuned, trials: Sequence[Trial]) -> list[Path]:
        tasks, results = {}, []
        for trial in trials:
            samples = chain(trial.train, trial.validation, *trial.tests.values())
            chunks = sorted({self._places[sample.path][0] for sample in samples})
            key = method, trial, list(map(self._fingerprint, chunks))
            results.append(self._cache / f"{_digest(key)}.json")
            tasks[results[-1]] = method, trial
        self._complete(_score_tuned, tasks, f"{method.name}: trials")
        return results

    def _learn(self, method: Method, trials: Sequence[Trial]) -> list[Path]:
        embedding: dict[Path, tuple] = {}
        scoring: dict[Path, tuple] = {}
        results = []
        for trial in trials:
            everything = trial.train or [
                sample for samples in trial.tests.values() for sample in samples
            ]
            names = sorted({getattr(sample, trial.by) for sample in everything})
            train = self._locate(
                method, trial, trial.train, names, embedding, isinstance(method, Product)
            )
            validation = self._locate(method, trial, trial.validation, names, embedding)
            tests = {
                k: self._locate(method, trial, v, names, embedding) for k, v in trial.tests.items()
            }
            task = method, names, train, validation, tests, trial.centres
            results.append(self._cache / f"{_digest(task)}.json")
            scoring[results[-1]] = task
        self._complete(_embed, embedding, f"{method.name}: features")
        self._complete(_score, scoring, f"{method.name}: trials")
        return results

    def _locate(
        self, method: Method, trial: Trial, samples: list[Sample], names: list[str],
        embedding: dict[Path, tuple], with_augmentations: bool = False,
    ) -> _Rows:  # fmt: skip
        classes = {name: index for index, name in enumerate(names)}
        located, last_chunk = _Rows(), -1
        for sample in sorted(samples, key=lambda sample: self._places[sample.path]):
            chunk, row = self._places[sample.path]
            if chunk != last_chunk:
                located.parts.append(([], []))
                for augmented in (False, True) if with_augmentations else (False,):
                    key = method.identity, trial.crop, augmented, self._fingerprint(chunk)
                    located.parts[-1][0].append(file := self._cache / f"{_digest(key)}.npy")
                    embedding[file] = method, self._chunks[chunk], trial.crop, augmented
            last_chunk = chunk
            located.parts[-1][1].append(row)
            located.classes.append(classes.get(getattr(sample, trial.by), -1))
        return located

    def _fingerprint(self, chunk: int) -> str:
        if chunk not in self._fingerprints:
            facts = [
                (s.path.absolute(), s.path.stat().st_mtime_ns, s.centre, s.box)
                for s in self._chunks[chunk]
            ]
            self._fingerprints[chunk] = _digest(facts)
        return self._fingerprints[chunk]

    def _complete(self, work: Callable, tasks: dict[Path, tuple], title: str) -> None:
        futures = [
            self._executor.submit(work, f, *task) for f, task in tasks.items() if not f.exists()
        ]
        try:
            for future in tqdm(as_completed(futures), title, len(futures), disable=not futures):
                future.result()
        finally:
            for future in futures:
                future.cancel()


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            yield pool
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. In the checkout, run: pip install '.[dask]'"
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def _embed(file: Path, method: Method, samples: list[Sample], crop: str, augmented: bool) -> None:
    batches = (samples[start : start + _BATCH] for start in range(0, len(samples), _BATCH))
    rows = np.vstack(
        [method.embed([s.picture(crop) for s in batch], augmented) for batch in batches]
    )
    with new_file(file, overwrite=True, private=False) as draft:
        np.save(draft, rows.astype(np.float16))


def _score(
    file: Path, method: Method, names: list[str], train: _Rows, validation: _Rows,
    tests: dict[str, _Rows], centres: int,
) -> None:  # fmt: skip
    predict = method.learn(names, train.load(), validation.load(), centres)
    accuracies = {
        panel: float(np.mean(np.concatenate([*map(predict, test.blocks())]) == test.classes))
        for panel, test in tests.items()
        if test.classes
    }
    _save(file, accuracies)


def _score_tuned(file: Path, method: FineTuned, trial: Trial) -> None:
    from icub_recognition.experiments.finetuning import Tuning, tuned_accuracies  # imports torch

    tuning = Tuning(
        method.setup, method.network, method.strategy, trial.by, trial.train, trial.validation,
        method.pretrained, method.epochs, method.changes,
    )  # fmt: skip
    _save(file, tuned_accuracies(tuning, trial.tests))


def _save(file: Path, accuracies: dict[str, float]) -> None:
    with new_file(file, overwrite=True, private=False) as draft:
        draft.write_text(json.dumps(accuracies))


def _digest(value: object) -> str:
    return hashlib.sha1(repr(value).encode()).hexdigest()
