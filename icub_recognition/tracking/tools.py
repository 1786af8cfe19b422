"""What slow segmenters work with. The tracker node and replay provide it in different ways."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from icub_recognition.errors import Error, ModelError
from icub_recognition.settings import NetworkSettings
from icub_recognition.tracking.following import Finding
from icub_recognition.tracking.vision.networks import Networks, load_networks


class TaughtObjects(Protocol):
    def version(self) -> object:
        """Returns another value whenever the memory has changed."""

    def find(self, image: np.ndarray) -> list[Finding]:
        """Searches an RGB picture, or raises an Error. Each finding's details are a `FoundAs`."""


def run_at_once[T](job: Callable[[], T]) -> "Future[T]":
    """The future gets the job's result, or the Error that it raises."""
    future: Future[T] = Future()
    try:
        future.set_result(job())
    except Error as error:
        future.set_exception(error)
    return future


@dataclass
class Tools:
    settings: NetworkSettings = field(default_factory=NetworkSettings)
    taught: TaughtObjects | None = None
    # Replay waits for each search, so the same frames give the same answers. A node uses a thread.
    run: Callable[[Callable[[], list[Finding]]], "Future[list[Finding]]"] = run_at_once
    _why_missing: str = ""

    def networks(self) -> Networks:
        """Loads them when first needed. If that fails, it raises ModelError from then on."""
        if not self._why_missing:
            try:
                return load_networks(self.settings.folder, self.settings.device)
            except ModelError as error:
                self._why_missing = str(error)
        raise ModelError(self._why_missing)
