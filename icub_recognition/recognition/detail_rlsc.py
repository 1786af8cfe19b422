"""The RLSC on the detail features, kept in step with a changing set of cached rows."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np

from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.recognition.embedders.framing import AUGMENTATIONS
from icub_recognition.recognition.rlsc import RowSums, solve_dual

DETAIL_RIDGE = 0.01
_FEW_ROWS = 1200  # below this, the dual form is quicker
_ROWS_WORTH_A_CHECKPOINT = 5000  # fewer are summed in under a second
_ENTRIES_PER_READ = 512
Owners = dict[Key, int]  # the object that each cache entry is learnt as


class DetailRLSC:
    def __init__(
        self, cache: FeatureCache, read_rows: Callable[[Key], np.ndarray], width: int
    ) -> None:
        """It learns from the first `width` columns of what `read_rows` returns."""
        self._cache, self._read_rows, self._width = cache, read_rows, width
        self._sums: RowSums | None = None
        self._summed: Owners = {}
        self._unsaved_rows = 0

    def solve(self, owners: Owners, order: Sequence[int]) -> np.ndarray:
        """Returns the batch solution for these entries, with a row for each object in `order`."""
        if _count_rows(owners) >= _FEW_ROWS:
            return self._sums_of(owners).solve(order, DETAIL_RIDGE)
        self._sums, self._summed = None, {}
        if not owners:
            return np.zeros((0, self._width + 1), np.float32)
        return solve_dual(*self._read(owners), order, DETAIL_RIDGE)

    def save_checkpoint(self) -> None:
        """Stores the sums of a large memory, which shortens the next start."""
        if self._sums is None or _count_rows(self._summed) < _ROWS_WORTH_A_CHECKPOINT:
            self._cache.drop_checkpoint()
        elif self._unsaved_rows >= _ROWS_WORTH_A_CHECKPOINT / 2:
            file = io.BytesIO()
            np.savez(
                file,
                upper_gram=self._sums.gram[_upper_triangle(self._sums)],
                classes=list(self._sums.by_class),
                class_sums=list(self._sums.by_class.values()),
                summed=[(*key, owner) for key, owner in self._summed.items()],
            )
            self._cache.put_checkpoint(file.getvalue())
            self._unsaved_rows = 0

    def _sums_of(self, owners: Owners) -> RowSums:
        if self._sums is None:
            self._load_checkpoint()
        # The sums are set aside while they change, so a failed read leaves none half changed.
        sums, summed, self._sums = self._sums, self._summed, None
        stale = dict(summed.items() - owners.items())
        if sums is None or len(stale) > len(owners) / 2:
            sums, summed, stale = RowSums.empty(self._width), {}, {}
        fresh = dict(owners.items() - summed.items())
        for part in _parts(stale):
            sums.remove(*self._read(part))
        for part in _parts(fresh):
            sums.add(*self._read(part))
        self._sums, self._summed = sums, owners
        self._unsaved_rows += _count_rows(stale) + _count_rows(fresh)
        return sums

    def _load_checkpoint(self) -> None:
        with suppress(BadZipFile, EOFError, KeyError, ValueError):  # the rows are summed instead
            arrays = dict(np.load(io.BytesIO(self._cache.checkpoint()), allow_pickle=False))
            sums = RowSums.empty(self._width)
            upper = _upper_triangle(sums)
            sums.gram[upper] = sums.gram.T[upper] = arrays["upper_gram"]
            sums.by_class = dict(zip(arrays["classes"].tolist(), arrays["class_sums"], strict=True))
            entries = arrays["summed"].tolist()
            summed = {Key(view, bool(augmented)): owner for view, augmented, owner in entries}
            if summed.keys() <= self._cache.keys():
                self._sums, self._summed = sums, summed

    def _read(self, owners: Owners) -> tuple[np.ndarray, list[int]]:
        blocks = [self._read_rows(key)[:, : self._width] for key in owners]
        return np.vstack(blocks), np.repeat([*owners.values()], [*map(len, blocks)]).tolist()


def _count_rows(owners: Owners) -> int:
    return sum(AUGMENTATIONS if key.augmented else 1 for key in owners)


def _parts(owners: Owners) -> Iterator[Owners]:
    entries = sorted(owners.items())
    for start in range(0, len(entries), _ENTRIES_PER_READ):
        yield dict(entries[start : start + _ENTRIES_PER_READ])


def _upper_triangle(sums: RowSums) -> np.ndarray:
    return np.tri(len(sums.gram), dtype=bool).T
