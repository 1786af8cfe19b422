"""Finds weak spots in a memory, from the features of its stored views alone."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from icub_recognition.labels import counted
from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition.classifier import Classifier
from icub_recognition.recognition.sameness import Limits, distances, group_sides, unit

_NEIGHBOURS = 3  # objects that each one is compared with, view by view
_MOST_VIEWS = 300  # of an object that are compared
_FEW_VIEWS, _FEW_SIDES = 5, 3
# Distances as in `sameness`, where 1 is the limit between one object and two:
_DUPLICATE, _CONFUSABLE = 0.2, 0.55
_FITS_OTHER = 0.35  # of a misfiled view's distance from its own object


class Issue(NamedTuple):
    kind: Literal["duplicate", "confusable", "weak", "misfiled"]
    known: KnownObject
    advice: str  # a whole sentence
    other: KnownObject | None = None
    view_id: int = 0  # of a misfiled view


class Review:
    def __init__(self, classifier: Classifier, limits: Limits) -> None:
        self._classifier, self._limits = classifier, limits
        self._taught = classifier.taught_rows()
        self._means = np.array(
            [
                unit(rows[:: len(rows) // 16 + 1].sum(axis=0, dtype=np.float32))
                for _, rows in self._taught
            ]
        )

    def of_all(self) -> list[Issue]:
        """Names each pair once."""
        similarities = self._means @ self._means.T if self._taught else []
        issues = [issue for entry in enumerate(similarities) for issue in self._issues(*entry)]
        unique = {
            (one.kind, one.view_id, frozenset((one.known, one.other))): one
            for one in reversed(issues)
        }
        return list(unique.values())[::-1]

    def of_object(self, object_id: int) -> list[Issue]:
        index = [known.id for known, _ in self._taught].index(object_id)
        return list(self._issues(index, self._means @ self._means[index]))

    def _issues(self, index: int, similarities: np.ndarray) -> Iterator[Issue]:
        known, every_row = self._taught[index]
        if not known.label:
            return
        every_row = every_row.astype(np.float32)
        rows = _some(every_row)
        for other, views in self._neighbours(similarities, index):
            apart = distances(rows, views, self._limits)
            typical = min(np.median(apart.min(axis=1)), np.median(apart.min(axis=0)))
            if typical < _DUPLICATE:
                advice = f"{known.name} looks the same as {other.name}. If they are one object, merge them."
                yield Issue("duplicate", known, advice, other)
            elif typical < _CONFUSABLE:
                advice = f"{known.name} is easily confused with {other.name}. Show more of both."
                yield Issue("confusable", known, advice, other)

        if len(rows) < _FEW_VIEWS:
            advice = f"{known.name} has only {counted(len(rows), 'view')}. Show it again, and turn it round."
            yield Issue("weak", known, advice)
        elif len(set(group_sides(rows, self._limits))) < _FEW_SIDES:
            advice = f"All views of {known.name} look alike. If it has other sides, show them too."
            yield Issue("weak", known, advice)
        yield from self._misfiled(index, every_row)

    def _misfiled(self, index: int, rows: np.ndarray) -> Iterator[Issue]:
        """A view that fits another object, and is unlike most views of its own."""
        known, view_ids = self._taught[index][0], self._classifier.view_ids[index]
        if len(rows) < 3:
            return
        apart = np.quantile(
            distances(rows, _some(rows), self._limits), 0.4, axis=1, method="higher"
        )
        outliers = np.flatnonzero(apart > 1).tolist()
        for outlier, similarities in zip(
            outliers, unit(rows[outliers]) @ self._means.T, strict=True
        ):
            for other, views in self._neighbours(similarities, index)[:1]:
                if (
                    distances(rows[outlier, None], views, self._limits).min()
                    < _FITS_OTHER * apart[outlier]
                ):
                    advice = f"View {view_ids[outlier]} of {known.name} seems to show {other.name}."
                    yield Issue("misfiled", known, advice, other, view_ids[outlier])

    def _neighbours(
        self, similarities: np.ndarray, own: int
    ) -> list[tuple[KnownObject, np.ndarray]]:
        nearest = [index for index in np.argsort(-similarities)[: _NEIGHBOURS + 1] if index != own]
        return [(self._taught[index][0], _some(self._taught[index][1])) for index in nearest]


def _some(rows: np.ndarray) -> np.ndarray:
    return rows[:: (len(rows) - 1) // _MOST_VIEWS + 1]
