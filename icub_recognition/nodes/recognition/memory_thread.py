"""The one thread that reads and changes the memory. It learns augmentations while it is idle."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future

from icub_recognition.errors import Error, StoreError, TeachingError
from icub_recognition.nodes.common.workers import start_thread
from icub_recognition.recognition import Recognizer


class MemoryThread:
    def __init__(self, recognizer: Recognizer, warn: Callable[[str], None]) -> None:
        self.problem = ""
        self._recognizer, self._warn = recognizer, warn
        self._jobs: queue.SimpleQueue[tuple[Callable, Future] | None] = queue.SimpleQueue()
        self._paused_until = 0.0
        self._is_stopping = False
        self.thread = start_thread(self._work)

    def submit[T](self, job: Callable[[], T]) -> "Future[T]":
        """Jobs run in order. The future gets a job's result, or the Error that it raises."""
        future: Future[T] = Future()
        if self._is_stopping:
            _refuse(future)
        else:
            self._jobs.put((job, future))
        return future

    def pause_augmenting(self, seconds: float) -> None:
        self._paused_until = time.monotonic() + seconds

    def stop(self) -> None:
        """Lets the running job end, and refuses all others."""
        self._is_stopping = True
        self._jobs.put(None)

    def _work(self) -> None:
        while True:
            pause = self._paused_until - time.monotonic()
            if pause <= 0:
                self._augment()
            try:
                entry = self._jobs.get(timeout=pause if pause > 0 else None)
            except queue.Empty:
                continue
            if entry is None:
                return
            self._run(*entry)

    def _run(self, job: Callable, future: Future) -> None:
        if self._is_stopping:
            _refuse(future)
            return
        try:
            future.set_result(job())
        except Error as error:
            future.set_exception(error)
        except OSError as error:  # such as a full disk under a temporary file
            future.set_exception(StoreError(f"Nothing was changed: {error}."))

    def _augment(self) -> None:
        try:
            while self._jobs.empty() and self._recognizer.learn_some_augmentations():
                self.problem = ""
        except Error as error:
            self.problem = str(error)
            self._warn(self.problem)


def _refuse(future: Future) -> None:
    future.set_exception(TeachingError("The recognition node is stopping, so nothing was changed."))
