"""Builds the classifier from the store, and recomputes only what has changed since the last time."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
from tqdm import tqdm

from icub_recognition.errors import InputError, StoreError
from icub_recognition.memory.cache import FeatureCache, Key
from icub_recognition.memory.store import Store
from icub_recognition.recognition.classifier import Classifier, TaughtViews
from icub_recognition.recognition.detail_rlsc import DetailRLSC, Owners
from icub_recognition.recognition.embedders import Embedder
from icub_recognition.views import PackedView

BATCH = 32  # views between two saves
_log = logging.getLogger(__name__)


class Learner:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self.cache = FeatureCache(store.database, embedder.id)
        self.lacking_augmentations: list[int] = []  # view ids
        self.reset()

    def reset(self) -> None:
        """Drops all that was derived from the store. Call it after a change was rolled back."""
        self._groups: dict[tuple[int, ...], np.ndarray] = {}  # an object's views, and their rows
        self._views = TaughtViews([], self._embedder.blocks)
        self._detail = DetailRLSC(self.cache, self.read_rows, self._embedder.blocks.detail.stop)
        self._solved: tuple[Owners, np.ndarray] | None = None
        self.lacking_augmentations = []

    def build_classifier(self) -> Classifier:
        """Returns the classifier of what the store holds now."""
        owners, cached = self._store.owners(), self.cache.keys()
        missing = [Key(view, False) for view in owners if Key(view, False) not in cached]
        self._embed_stored(missing)
        entries = {key: owners[key.view] for key in (*cached, *missing) if key.view in owners}
        order = list(dict.fromkeys(owners.values()))
        if self._solved is None or entries != self._solved[0]:
            self._solved = entries, self._detail.solve(entries, order)
        self._gather_views(owners)
        self.lacking_augmentations = [view for view in owners if Key(view, True) not in entries]

        known = {one.id: one for one in self._store.objects() + self._store.backgrounds()}
        objects = [known[object_id] for object_id in order]
        return Classifier(
            objects, self._views, self._solved[1], self._embedder.calibration, list(self._groups)
        )

    def embed(self, views: Sequence[PackedView]) -> list[np.ndarray]:
        """Returns the row of each view, at the precision at which it is stored."""

        def embed(batch: Sequence[PackedView]) -> np.ndarray:
            return self._embedder.embed([view.unpack() for view in batch])

        batches = _in_parallel(embed, list(batched(views, 4)))
        return [row.astype(np.float16) for batch in batches for row in batch]

    def augment(self, most: int, threads: int) -> None:
        """Caches the augmentations of up to `most` views that lack them."""
        self._compute([Key(view, True) for view in self.lacking_augmentations[:most]], threads)
        del self.lacking_augmentations[:most]

    def read_rows(self, key: Key) -> np.ndarray:
        """Returns a cache entry. One that a torn copy of the file has damaged is computed again."""
        rows = self._embedder.parse_rows(self.cache.get(key), key.augmented)
        return self._compute([key])[0] if rows is None else rows

    def save_checkpoint(self) -> None:
        if self._store.database.is_writable:
            self._detail.save_checkpoint()

    def _gather_views(self, owners: dict[int, int]) -> None:
        by_owner = defaultdict(list)
        for view, owner in owners.items():
            by_owner[owner].append(view)
        groups = list(map(tuple, by_owner.values()))
        if groups != list(self._groups):
            rows = {views: self._rows_of(views) for views in groups}
            self._views = TaughtViews(list(rows.values()), self._embedder.blocks, self._views)
            self._groups = rows

    def _rows_of(self, views: tuple[int, ...]) -> np.ndarray:
        if views in self._groups:
            return self._groups[views]
        return np.vstack([self.read_rows(Key(view, False)) for view in views])

    def _embed_stored(self, missing: list[Key]) -> None:
        """Needed after an import or a change of network. Each batch is saved as it is done."""
        if not missing:
            return
        _log.info(
            "Computing the features of %d views for this network; it is safe to interrupt.",
            len(missing),
        )
        with tqdm(total=len(missing), unit="view", mininterval=2, delay=2) as progress:
            for keys in batched(missing, BATCH):
                self._compute(keys)
                progress.update(len(keys))

    def _compute(self, keys: Sequence[Key], threads: int = 2) -> list[np.ndarray]:
        """Computes cache entries from the stored pictures, and saves them."""
        views = {key: self._store.view(key.view) for key in keys}

        def compute(key: Key) -> np.ndarray:
            try:
                if key.augmented:
                    return self._embedder.embed_augmentations(views[key]).astype(np.float16)
                return self._embedder.embed([views[key].unpack()]).astype(np.float16)
            except (InputError, TypeError) as error:
                raise StoreError(
                    f"The picture of view {key.view} in {self._store.database.path} is damaged. "
                    f"Restore a backup, or run `icub-recognition objects delete-view {key.view}`."
                ) from error

        entries = _in_parallel(compute, keys, threads)
        self.cache.put({key: rows.tobytes() for key, rows in zip(keys, entries, strict=True)})
        return entries


def _in_parallel[T](
    work: Callable[[T], np.ndarray], entries: Sequence[T], threads: int = 2
) -> list[np.ndarray]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, entries))
