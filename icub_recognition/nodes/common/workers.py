"""Threads for slow work, so that no callback blocks the executor."""

import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from icub_recognition.errors import Error

JOIN_TIMEOUT = 0.4  # seconds that a stopping node waits for one of its threads
_BACKGROUND_NICENESS = 8
_THREAD_NAME = "node worker"


def start_thread(work: Callable[[], None]) -> threading.Thread:
    """If the work raises, the process exits so that the launcher restarts it."""

    def run() -> None:
        try:
            work()
        except Exception:
            traceback.print_exc()
            os._exit(1)

    thread = threading.Thread(target=run, name=_THREAD_NAME, daemon=True)
    thread.start()
    return thread


def yield_to_frames() -> None:
    os.nice(_BACKGROUND_NICENESS)  # on Linux, this affects only the calling thread


def run_in_background[T](job: Callable[[], T]) -> "Future[T]":
    """Runs a long job in a thread that yields the CPU to frames. An Error goes to the future."""
    future: Future[T] = Future()

    def work() -> None:
        yield_to_frames()
        try:
            future.set_result(job())
        except Error as error:
            future.set_exception(error)

    start_thread(work)
    return future


def has_running_threads() -> bool:
    """Whether a thread from `start_thread` is still at work."""
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


class Rate:
    """Measures the rate of events over the last three seconds."""

    SPAN = 3.0

    def __init__(self) -> None:
        self.total = 0
        self._times: deque[float] = deque(maxlen=2000)

    def tick(self) -> None:
        self.total += 1
        self._times.append(time.monotonic())

    @property
    def hertz(self) -> float:
        since = time.monotonic() - self.SPAN
        return round(sum(moment > since for moment in self._times.copy()) / self.SPAN, 1)


class NewestOnly[T]:
    """Works on the newest entry in its own thread, and skips those that it has no time for."""

    def __init__(self, work: Callable[[T], None], backlog: int = 1) -> None:
        self.done, self.skipped = Rate(), 0
        self._work = work
        self._waiting: deque[tuple[T, float]] = deque(maxlen=backlog)
        self._changed = threading.Condition()
        self.delay = 0.0  # seconds, from the last entry's arrival to its end
        self._is_closed = False
        self._thread = start_thread(self._run)

    def submit(self, entry: T) -> None:
        with self._changed:
            self.skipped += len(self._waiting) == self._waiting.maxlen
            self._waiting.append((entry, time.monotonic()))
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join(JOIN_TIMEOUT)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                entry, arrival = self._waiting.popleft()
            self._work(entry)
            self.delay = time.monotonic() - arrival
            self.done.tick()


def work_figures(workers: Sequence[NewestOnly]) -> dict[str, object]:
    return {
        "rate (Hz)": sum(worker.done.hertz for worker in workers),
        "frames": sum(worker.done.total for worker in workers),
        "skipped frames": sum(worker.skipped for worker in workers),
        "time in node (ms)": round(1000 * max((worker.delay for worker in workers), default=0)),
    }
