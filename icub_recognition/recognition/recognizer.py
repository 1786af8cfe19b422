"""The Python interface, which the node and the commands are built on too."""

import os
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from icub_recognition.errors import InputError, StoreError
from icub_recognition.labels import clean_category, clean_label
from icub_recognition.memory.store import Store
from icub_recognition.recognition.classifier import Answer, Classifier
from icub_recognition.recognition.features import load_extractor
from icub_recognition.recognition.learner import Learner
from icub_recognition.views import PackedView, View

_MAX_PREPARED = 1000  # views


class Recognizer:
    """Learns objects from pictures, and names them. Its methods may be called from any thread.

    `memory` is the file that keeps what was taught; None keeps it in RAM. While another program
    is writing that file, or with `read_only`, it recognises but refuses changes.
    """

    def __init__(
        self,
        memory: str | Path | None = None,
        *,
        models: str | Path | None = None,
        network: str | Path | None = None,
        device: str = "auto",
        read_only: bool = False,
    ) -> None:
        self._lock = threading.RLock()
        self._prepared: dict[PackedView, bytes] = {}
        self.store = Store(memory, read_only)
        try:
            folder, file = (Path(path).expanduser() if path else None for path in (models, network))
            self.extractor = load_extractor(folder, device, file)
            self._learner = Learner(self.store, self.extractor)
        except BaseException:
            self.store.database.close()
            raise

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            with suppress(StoreError):  # a checkpoint only shortens the next start
                self._learner.save_checkpoint()
            self.store.database.close()

    @property
    def classifier(self) -> Classifier:
        return self._learner.classifier

    @property
    def labels(self) -> list[str]:
        return sorted(
            (known.label for known in self.classifier.objects if known.label), key=str.casefold
        )

    def recognize(self, image: np.ndarray, mask: np.ndarray | None = None) -> Answer:
        """`image` is RGB uint8. The object is under `mask` or, without one, in the middle."""
        return self.classifier.answer(self.extractor.describe([View.of(image, mask)]))

    def learn(
        self,
        label: str,
        images: Iterable[np.ndarray],
        category: str | None = None,
        masks: Iterable[np.ndarray] | None = None,
    ) -> int:
        """Adds all the images to the object, or none if one is unusable. Returns how many."""
        label = clean_label(label)
        if isinstance(images, np.ndarray) and images.ndim < 4:
            raise InputError("learn takes a list of images; put a single one in [ ].")
        if masks is None:
            views = [View.of(image).pack() for image in images]
        else:
            images, masks = list(images), list(masks)
            if len(images) != len(masks):
                raise InputError(f"There are {len(images)} images but {len(masks)} masks.")
            views = [View.of(*pair).pack() for pair in zip(images, masks, strict=True)]
        self.commit(str(uuid.uuid4()), label, category, views)
        self.finish_learning()
        return len(views)

    def views(self, label: str) -> list[np.ndarray]:
        """The stored crops, as RGB."""
        with self._lock:
            return [self.store.view(view).unpack().image for view in self.store.view_ids(label)]

    def forget(self, label: str) -> None:
        with self.changing() as store:
            store.forget(label)

    def restore(self, label: str) -> None:
        with self.changing() as store:
            store.restore(label)

    def rename(self, label: str, new_label: str) -> None:
        with self.changing() as store:
            store.rename(label, new_label)

    # What follows is for a caller that learns while it recognises, as the node does.

    @contextmanager
    def changing(self) -> Iterator[Store]:
        """The answers follow whatever is done to the store within."""
        with self._lock:
            yield self.store
            self._learner.update()

    def prepare(self, views: Sequence[PackedView]) -> list[bytes]:
        """Does the slow part of a commit ahead of it, and changes no answer."""
        with self._lock:
            if len(self._prepared) > _MAX_PREPARED:  # of takes that were never committed
                self._prepared.clear()
            new = [view for view in views if view not in self._prepared]
            self._prepared.update(zip(new, self._learner.describe(new), strict=True))
            return [self._prepared[view] for view in views]

    def commit(
        self,
        take_id: str,
        label: str,
        category: str | None,
        views: Sequence[PackedView],
        recording: str = "",
    ) -> None:
        """When this returns, the views are on disk and learnt; their variants are not yet."""
        self.store.database.require_writable()
        category = clean_category(category)  # the store would refuse it only after the slow part
        with self.changing() as store:
            if not store.has_take(take_id):
                features = {self.extractor.name: self.prepare(views)}
                store.add_take(take_id, label, category, views, features, recording)
                self._prepared.clear()

    def resembles(self, views: Sequence[PackedView]) -> Answer:
        """What the views are taken for now."""
        rows = [np.frombuffer(row, np.float16) for row in self.prepare(views)]
        return self.classifier.answer(np.array(rows[:: len(rows) // 16 + 1], np.float32))

    def learn_some_variants(self) -> bool:
        """A short step of what a commit left to do. Returns whether there was any."""
        with self._lock:
            if self._learner.learn_variants(most=2, threads=1):
                return True
            self._learner.save_checkpoint()
            return False

    def finish_learning(self) -> None:
        with self._lock:
            while self._learner.learn_variants(most=32, threads=min(os.cpu_count() or 1, 8)):
                pass
