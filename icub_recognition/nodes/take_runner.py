"""Runs one take at a time, from its first view to its commit."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from icub_recognition import msg
from icub_recognition.errors import TeachingError
from icub_recognition.nodes import messages
from icub_recognition.nodes.base import BaseNode
from icub_recognition.nodes.recorder import Recorder
from icub_recognition.nodes.service_clients import ServiceClients
from icub_recognition.settings import AcquisitionSettings
from icub_recognition.teaching.takes import Take, TakeRequest
from icub_recognition.views import TrackedObject

# Called as a take runs; returning True cancels it.
Watcher = Callable[[msg.TakeProgress], bool | None]
_COMMIT_PATIENCE = 30.0  # seconds, enough for the recognition node to start


@dataclass(frozen=True)
class Learnt:
    take: Take
    message: str


class TakeRunner:
    def __init__(self, node: BaseNode, memory: ServiceClients) -> None:
        self._node, self._memory = node, memory
        self.on_learnt: Callable[[Take, msg.Take], None] = lambda *_: None
        self.take: Take | None = None  # while it gathers views
        self._committing: Take | None = None
        self._progress = node.create_publisher(msg.TakeProgress, "teacher/progress", 10)
        self._takes = node.create_publisher(msg.Take, "teacher/takes", 10)
        folder = node.settings(AcquisitionSettings).recordings
        self.recorder = Recorder(node, folder) if folder else None
        # A commit may wait for the recognition node, and callers take silence for our end.
        node.every(1.0, lambda: self._committing and self._report(self._committing))

    def offer(self, stamp: int, objects: Sequence[TrackedObject], now: float) -> None:
        if not (take := self.take):
            return
        sent = len(take.views)
        tracked = take.offer(stamp, objects, now)
        if tracked and self.recorder:
            self.recorder.mark(stamp, tracked.box)
        if new := take.views[sent:]:
            self._memory.send(
                "learn_views", take_id=take.id, views=list(map(messages.to_packed, new))
            )

    def stop(self) -> bool:
        """Cancels the take that is gathering views. Returns whether there was one."""
        take, self.take = self.take, None
        if take and self.recorder:
            self.recorder.discard()
        return take is not None

    def require_idle(self) -> None:
        if self.take or self._committing:
            of = f" of {self.take.request.label!r}" if self.take else ""
            raise TeachingError(f"A take{of} is already running.")

    async def run(
        self, request: TakeRequest, watch: Watcher, transformation: str = "MIX"
    ) -> Learnt:
        """Raises TeachingError if nothing was learnt."""
        self.require_idle()
        longest = self._node.settings(AcquisitionSettings).take_duration
        take = self.take = Take(request, time.monotonic(), longest)
        if self.recorder:
            self.recorder.begin()
        try:
            while self.take is take and not take.is_over(time.monotonic()):
                if watch(self._report(take)):
                    self.stop()
                await self._node.sleep(0.1)
            if self.take is not take:
                raise TeachingError("The take was cancelled, and nothing was learnt.")
            if not take.views:
                self.stop()
                raise TeachingError(take.why_empty())
            self.take, self._committing = None, take
            try:
                return await self._record_and_commit(take, transformation)
            finally:
                self._committing = None
        finally:
            self._progress.publish(msg.TakeProgress(label=request.label, views=len(take.views)))

    async def commit(self, take: Take, recording: str = "") -> Learnt:
        request = take.request
        response = await self._memory.call(
            "learn_views", _COMMIT_PATIENCE, repeat_every=3,
            take_id=take.id, label=request.label, category=request.category,
            views=list(map(messages.to_packed, take.views)), commit=True, recording=recording,
        )  # fmt: skip
        announced = _to_announcement(take)
        self.on_learnt(take, announced)
        self._takes.publish(announced)
        return Learnt(take, take.summary(response.resembles))

    async def take_back(self, announced: msg.Take) -> None:
        await self._memory.call("delete_views", take_id=announced.id)
        announced.taken_back = True
        self._takes.publish(announced)

    def _report(self, take: Take) -> msg.TakeProgress:
        now = time.monotonic()
        progress = msg.TakeProgress(
            running=True, label=take.request.label, progress=float(take.progress(now)),
            views=len(take.views), hint=take.hint(now) if take is self.take else "",
        )  # fmt: skip
        self._progress.publish(progress)
        return progress

    async def _record_and_commit(self, take: Take, transformation: str) -> Learnt:
        try:
            recording = (
                await self.recorder.keep(take.request, transformation) if self.recorder else ""
            )
        except OSError as error:  # a full disk for recordings is no reason to lose the lesson
            learnt = await self.commit(take)
            return Learnt(take, f"{learnt.message} The recording failed: {error.strerror}.")
        return await self.commit(take, recording)


def _to_announcement(take: Take) -> msg.Take:
    return msg.Take(
        id=take.id, label=take.request.label, category=take.request.category,
        track_id=take.track_id, box=messages.to_roi(take.first_box), views=len(take.views),
        start=messages.to_time(take.first_stamp), end=messages.to_time(take.last_stamp),
    )  # fmt: skip
