"""Keeps the classifier in step with the store."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from icub_recognition.labels import BACKGROUND
from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.memory.store import KnownObject, Store
from icub_recognition.recognition.classifier import Classifier, TaughtViews
from icub_recognition.recognition.detail_rlsc import DetailRLSC
from icub_recognition.recognition.features import Extractor
from icub_recognition.views import PackedView

T = TypeVar("T")
_BATCH = 32  # views between two saves
_log = logging.getLogger(__name__)


class Learner:
    """Whatever changed in the store, the difference is added to or removed from the RLSC."""

    def __init__(self, store: Store, extractor: Extractor) -> None:
        self._store, self._extractor = store, extractor
        self._cache = FeatureCache(store.database, extractor.name)
        self._groups: dict[tuple[int, ...], np.ndarray] = {}  # an object's views, and their rows
        self._views = TaughtViews([])
        self._detail = DetailRLSC(self._cache)
        self._learnt: dict[Key, int] | None = None  # the object that each entry is learnt as
        self.update()

    def describe(self, views: Sequence[PackedView]) -> list[bytes]:
        """The views' features, as they are stored."""

        def describe(chunk: list[PackedView]) -> np.ndarray:
            return self._extractor.describe([view.unpack() for view in chunk])

        rows = _in_parallel(describe, list(_batches(list(views), 4)))
        return [_to_bytes(row) for chunk in rows for row in chunk]

    def update(self) -> None:
        owners, described = self._store.owners(), self._cache.described()
        missing = [Key(view, False) for view in owners if Key(view, False) not in described]
        self._describe_stored(missing)
        wanted = {key: owners[key.view] for key in (*described, *missing) if key.view in owners}
        self._lacking_variants = [view for view in owners if Key(view, True) not in wanted]

        self._gather_views(owners)
        order = list(dict.fromkeys(owners.values()))
        known = {entry.id: entry for entry in self._store.objects()}
        objects = [known.get(owner, KnownObject(owner, BACKGROUND, "", 0)) for owner in order]
        if wanted != self._learnt:
            self._weights, self._learnt = self._detail.solve(wanted, order), wanted
        self.classifier = Classifier(objects, self._views, self._weights, self._extractor.familiar)

    def learn_variants(self, most: int, threads: int) -> bool:
        """Of up to `most` views that lack them. Returns whether there were any."""
        views, self._lacking_variants = self._lacking_variants[:most], self._lacking_variants[most:]
        if not views:
            return False
        rows = _in_parallel(self._extractor.variants, list(map(self._store.view, views)), threads)
        self._cache.put({Key(v, True): _to_bytes(r) for v, r in zip(views, rows, strict=True)})
        # Each update has a fixed cost, which grows with the memory.
        if not self._lacking_variants or len(self._lacking_variants) % (4 * _BATCH) < most:
            self.update()
        return True

    def save_checkpoint(self) -> None:
        if self._store.database.is_writable:
            self._detail.save_checkpoint()

    def _gather_views(self, owners: dict[int, int]) -> None:
        by_owner = defaultdict(list)
        for view, owner in owners.items():
            by_owner[owner].append(view)
        groups = list(map(tuple, by_owner.values()))
        if groups != list(self._groups):  # a rename, or new variants, leave the views as they are
            self._groups = {views: self._rows_of(views) for views in groups}
            self._views = TaughtViews(list(self._groups.values()), self._views)

    def _rows_of(self, views: tuple[int, ...]) -> np.ndarray:
        if views in self._groups:
            return self._groups[views]
        return np.array([np.frombuffer(self._cache.get(Key(v, False)), np.float16) for v in views])

    def _describe_stored(self, missing: list[Key]) -> None:
        """After a change of network, or an import. Each batch is saved, so it can be interrupted."""
        if not missing:
            return
        _log.info("Converting %d views for this network; it is safe to interrupt.", len(missing))
        with tqdm(total=len(missing), unit="view", mininterval=2, delay=2) as progress:
            for keys in _batches(missing, _BATCH):
                rows = self.describe([self._store.view(key.view) for key in keys])
                self._cache.put(dict(zip(keys, rows, strict=True)))
                progress.update(len(keys))


def _to_bytes(rows: np.ndarray) -> bytes:
    return rows.astype(np.float16).tobytes()


def _batches(entries: list[T], size: int) -> Iterator[list[T]]:
    return (entries[start : start + size] for start in range(0, len(entries), size))


def _in_parallel(
    work: Callable[[T], np.ndarray], entries: Sequence[T], threads: int = 2
) -> list[np.ndarray]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, entries))
