"""The Python interface. The recognition node and the commands are built on it too."""

import logging
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import repeat, zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np

from icub_recognition.errors import InputError, StoreError
from icub_recognition.exposure import brightened
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.memory import changes, history
from icub_recognition.memory.cache import Key
from icub_recognition.memory.changes import NewTake
from icub_recognition.memory.history import Change
from icub_recognition.memory.store import KnownObject, LabelOrId, Store
from icub_recognition.recognition.classifier import Answer, Embedding
from icub_recognition.recognition.confidence import MIN_CONFIDENCE
from icub_recognition.recognition.embedders import load_embedder
from icub_recognition.recognition.learner import BATCH, Learner
from icub_recognition.recognition.relighting import embed_in_doubt
from icub_recognition.recognition.review import Issue, Review
from icub_recognition.recognition.search.searcher import FoundObject, load_searcher
from icub_recognition.views import PackedView, View, checked_rgb

_MAX_EMBEDDED = 1000  # views whose features are kept ahead of their commit
_AUGMENTED_BETWEEN_SOLVES = 4 * BATCH  # views
_log = logging.getLogger(__name__)


class Recognizer:
    """Learns objects from pictures, and names them. Its methods may be called from any thread.

    `memory` is the file that keeps what was taught; None keeps it in RAM. While another program
    is writing that file, or with `read_only`, it recognises but refuses changes. An object is
    named only at `min_confidence` or more.

    Methods take an object by its label or by its id. A method that raises has changed nothing.
    """

    def __init__(
        self,
        memory: str | Path | None = None,
        *,
        models: str | Path | None = None,
        network: str | Path | None = None,
        device: str = "auto",
        read_only: bool = False,
        min_confidence: float = MIN_CONFIDENCE,
    ) -> None:
        self.min_confidence = _checked_confidence(min_confidence)
        self._lock = threading.RLock()
        self._embedded: dict[PackedView, np.ndarray] = {}
        self.store = Store(memory, read_only)
        try:
            folder, file = (Path(path).expanduser() if path else None for path in (models, network))
            self.embedder = load_embedder(folder, device, file)
            self._load_searcher = partial(load_searcher, self.embedder, folder, device)
            self._learner = Learner(self.store, self.embedder)
            if self.store.database.is_writable:
                self.store.database.check_integrity()
                self._learner.cache.mark_as_current()
            self.classifier = self._learner.build_classifier()
        except BaseException:
            self.store.database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            with suppress(StoreError):  # a checkpoint only shortens the next start
                self._learner.save_checkpoint()
            self.store.database.close()

    @property
    def objects(self) -> list[KnownObject]:
        """The id, label, category and number of views of each named object, in name order."""
        named = (known for known in self.classifier.objects if known.label)
        return sorted(named, key=lambda known: known.label.casefold())

    @property
    def labels(self) -> list[str]:
        return [known.label for known in self.objects]

    def recognize(self, image: np.ndarray, mask: np.ndarray | None = None) -> Answer:
        """`image` is RGB uint8. The object is under `mask` or, without one, in the middle."""
        return self.name(View.of(image, mask))

    def find(self, image: np.ndarray, min_confidence: float | None = None) -> list[FoundObject]:
        """Returns the taught objects anywhere in an RGB uint8 picture, best first.

        With `min_confidence=0` it returns every candidate. The first call loads two more networks.
        """
        image, classifier = checked_rgb(image), self.classifier
        least = (
            self.min_confidence if min_confidence is None else _checked_confidence(min_confidence)
        )
        if not classifier.objects:
            return []
        return self._load_searcher().find(brightened(image), classifier, least)

    def learn(
        self,
        label: str,
        images: Iterable[np.ndarray],
        category: str | None = None,
        masks: Iterable[np.ndarray | None] | None = None,
    ) -> int:
        """Adds all the images to the object, or none if one is unusable. Returns how many."""
        label, category = clean_label(label), clean_category(category)
        if isinstance(images, np.ndarray) and images.ndim < 4:
            raise InputError("learn takes a list of images; put a single one in [ ].")
        views = [View.of(*pair).pack() for pair in _with_masks(images, masks)]
        self.commit(NewTake(str(uuid.uuid4()), label, category, views))
        self.finish_learning()
        return len(views)

    def views(self, label: LabelOrId) -> list[np.ndarray]:
        """Returns the stored crops, as RGB."""
        with self._lock:
            view_ids = self.store.view_ids(self.store.find(label).id)
            return [self.store.view(view_id).unpack().image for view_id in view_ids]

    def view(self, view_id: int) -> np.ndarray:
        """Returns one stored crop, such as an answer's `nearest_view`."""
        with self._lock:
            return self.store.view(view_id).unpack().image

    def check(self, label: LabelOrId | None = None) -> list[Issue]:
        """Returns the duplicates, confusable pairs, weak objects and misfiled views, or one object's."""
        with self._lock:
            review = Review(self.classifier, self.embedder.calibration.same_object)
            return review.of_all() if label is None else review.of_object(self.store.find(label).id)

    def rename(self, label: LabelOrId, new_label: str) -> str:
        return self.change(changes.rename, label, new_label)

    def set_category(self, label: LabelOrId, category: str | None) -> str:
        return self.change(changes.set_category, label, category)

    def merge(self, label: LabelOrId, into: LabelOrId) -> str:
        return self.change(changes.merge, label, into)

    def forget(self, label: LabelOrId) -> str:
        return self.change(changes.forget, label)

    def restore(self, label: LabelOrId) -> str:
        return self.change(changes.restore, label)

    def undo(self) -> str:
        return self.change(changes.undo)

    def redo(self, change_id: int = 0) -> str:
        return self.change(changes.redo, change_id)

    def purge(self) -> dict[str, list[str]]:
        """Erases for good, as `changes.purge` does."""
        with self._lock:
            return changes.purge(self.store)

    def history(self) -> list[Change]:
        """Returns the changes since the last purge, the newest first."""
        with self._lock:
            return history.entries(self.store)

    # The methods below are for callers that learn while they recognise, as the node does.

    def name(self, view: View) -> Answer:
        return self.classifier.answer([self.describe(view)], self.min_confidence)

    def describe(self, view: View) -> Embedding:
        return embed_in_doubt(self.embedder, self.classifier, view)

    def change[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls a function of `memory.changes` on the store. Answers follow it at once."""
        with self._changing():
            return function(self.store, *arguments)

    def embed(self, views: Sequence[PackedView]) -> np.ndarray:
        """Returns the views' features, and keeps them so that their commit will be quick."""
        with self._lock:
            if len(self._embedded) > _MAX_EMBEDDED:  # from takes that were never committed
                self._embedded.clear()
            new = [view for view in views if view not in self._embedded]
            self._embedded.update(zip(new, self._learner.embed(new), strict=True))
            return np.array([self._embedded[view] for view in views], np.float32)

    def commit(self, take: NewTake, misfiled: Sequence[int] = ()) -> KnownObject:
        """Stores and learns a take, as `changes.add_take` does. Its augmentations come later."""
        self.store.database.require_writable()
        rows = self.embed(take.views).astype(np.float16)
        with self._changing():
            known = changes.add_take(self.store, take, misfiled)
            keys = [Key(view_id, False) for view_id in self.store.views_of_take(take.id)]
            self._learner.cache.put({k: row.tobytes() for k, row in zip(keys, rows, strict=True)})
            self._embedded.clear()
        return known

    def learn_some_augmentations(self, most: int = 2, threads: int = 1) -> bool:
        """Does a short step of the work that commits leave. Returns whether there was any."""
        with self._lock:
            if not self._learner.lacking_augmentations:
                self._learner.save_checkpoint()
                return False
            self._learner.augment(most, threads)
            if len(self._learner.lacking_augmentations) % _AUGMENTED_BETWEEN_SOLVES < most:
                self.classifier = self._learner.build_classifier()
            return True

    def finish_learning(self) -> None:
        """Learns all augmentations. If that fails, the lessons themselves are still stored."""
        try:
            while self.learn_some_augmentations(BATCH, threads=min(os.cpu_count() or 1, 8)):
                pass
        except StoreError as error:
            _log.warning("%s The lessons are kept, and are refined at the next start.", error)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Changes the store and the classifier together, or neither."""
        with self._lock:
            has_begun_learning = False
            try:
                with self.store.database.transaction():
                    yield
                    has_begun_learning = True
                    classifier = self._learner.build_classifier()
            except BaseException:
                if has_begun_learning:
                    self._learner.reset()
                raise
            self.classifier = classifier


def _checked_confidence(value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"min_confidence must be 0 to 1, not {value}.")
    return value


def _with_masks(
    images: Iterable[np.ndarray], masks: Iterable[np.ndarray | None] | None
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Reads both one at a time, since many large pictures may not fit in RAM."""
    if masks is None:
        yield from zip(images, repeat(None))
        return
    missing: Any = object()
    for image, mask in zip_longest(images, masks, fillvalue=missing):
        if image is missing or mask is missing:
            raise InputError("There must be as many masks as images.")
        yield image, mask
