"""Runs one take at a time, from its first view to its commit."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.task import Future

from icub_recognition import msg
from icub_recognition.errors import InputError, TeachingError
from icub_recognition.nodes.acquisition.learnt_takes import LearntTakes
from icub_recognition.nodes.acquisition.recorder import Recorder
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.settings import AcquisitionSettings
from icub_recognition.teaching.lessons import Outcome
from icub_recognition.teaching.recent import Correction, RecentViews
from icub_recognition.teaching.takes import Take, TakeRequest
from icub_recognition.views import PackedView, TrackedObject

# Is called while a take runs. If it returns True, the take is cancelled.
Watcher = Callable[[msg.TakeProgress], bool | None]
_COMMIT_TIMEOUT = 30.0  # seconds, enough for the recognition node to restart
_PROGRESS_PERIOD = 0.1  # seconds


class TakeRunner:
    def __init__(self, node: BaseNode, memory: ServiceClients, recorder: Recorder | None) -> None:
        self.recorder, self.recent = recorder, RecentViews()
        self.take: Take | None = None  # while it gathers views
        self._committing: Take | None = None
        self._node, self._memory = node, memory
        self._previews: list[Future] = []
        self._learnt = LearntTakes(node, memory, recorder)
        self._progress = node.create_publisher(msg.TakeProgress, "teacher/progress", 10)
        node.every(1.0, self._report_commit)

    def offer(self, stamp: int, objects: Sequence[TrackedObject], now: float) -> None:
        self.recent.add(stamp, objects, now)
        if not (take := self.take):
            return
        sent = len(take.views)
        tracked = take.offer(stamp, objects, now)
        if tracked and self.recorder:
            self.recorder.mark(stamp, tracked.box)
        if new := take.views[sent:]:
            self._preview(take, new)

    def stop(self) -> bool:
        """Cancels the take that is gathering views. Returns whether there was one."""
        if self._committing:
            raise TeachingError(
                "The take is over, and is being saved. It can be taken back after that."
            )
        take, self.take = self.take, None
        self._memory.abandon("learn_views", self._previews)
        self._previews = []
        if self.recorder:
            self.recorder.discard()
        return take is not None

    def require_idle(self) -> None:
        if running := self.take or self._committing:
            raise TeachingError(f"A take of {running.request.label!r} is already running.")

    async def run(
        self, request: TakeRequest, watch: Watcher, transformation: str = "MIX"
    ) -> Outcome:
        """Raises TeachingError if nothing was learnt, or OutcomeUnknownError if that is unknown."""
        self.require_idle()
        longest = self._node.settings(AcquisitionSettings).take_duration
        take = self.take = Take(request, time.monotonic(), longest)
        if self.recorder:
            self.recorder.begin()
        try:
            await self._gather(take, watch)
            self.take, self._committing = None, take
            outcome = await self._commit(take, recording=self._recording_place())
            self.recent.note_take(take)
            return await self._keep_recording(take, outcome, transformation)
        finally:
            if take in (
                self.take,
                self._committing,
            ):  # a cancelled take may have a successor by now
                self._committing = None
                self.stop()
            self._progress.publish(msg.TakeProgress(label=request.label, views=take.view_count))

    async def correct(self, correction: Correction) -> Outcome:
        take, followed = correction
        outcome = await self._commit(take, is_correction=True, followed_takes=followed)
        self.recent.note_take(take)
        return outcome

    async def _gather(self, take: Take, watch: Watcher) -> None:
        while self.take is take and not take.is_over(time.monotonic()):
            if self._node.is_stopping:
                raise TeachingError("The acquisition node is stopping, so nothing was learnt.")
            if watch(self._report(take)):
                self.stop()
            else:
                await self._node.sleep(_PROGRESS_PERIOD)
        if self.take is not take:
            raise TeachingError("The take was cancelled, and nothing was learnt.")
        if not take.views:
            raise TeachingError(take.why_empty())

    def _preview(self, take: Take, views: list[PackedView]) -> None:
        """Lets recognition embed the views early, and learns from it which show another object."""

        def note_kept(call: Future) -> None:
            if take is self.take and call.done() and call.result().success:
                take.kept = list(call.result().kept)

        if self._memory.is_ready("learn_views"):
            self._previews.append(self._memory.start("learn_views", **_fields(take, views)))
            self._previews[-1].add_done_callback(note_kept)

    async def _commit(self, take: Take, **fields: Any) -> Outcome:
        fields |= _fields(take, take.views)
        response = await self._memory.call(
            "learn_views", _COMMIT_TIMEOUT, repeat_every=3, commit=True, **fields
        )
        outcome = Outcome(
            messages.from_known(response.object),
            list(response.kept),
            response.message,
            response.resembles,
            list(response.doubtful_views),
            response.doubtful_name,
        )
        take.kept = outcome.kept
        self._learnt.announce(take, outcome.learnt)
        return outcome

    def _recording_place(self) -> str:
        return self.recorder.archive.location if self.recorder else ""

    async def _keep_recording(self, take: Take, outcome: Outcome, transformation: str) -> Outcome:
        try:
            if self.recorder:
                await self.recorder.keep(take, outcome.learnt, transformation)
        except (OSError, InputError) as error:  # the lesson itself is safe
            return outcome._replace(message=f"{outcome.message} The recording failed: {error}")
        self._learnt.follow_memory()  # the take may have been undone while it was being filed
        return outcome

    def _report(self, take: Take) -> msg.TakeProgress:
        now = time.monotonic()
        progress = msg.TakeProgress(
            running=True,
            label=take.request.label,
            progress=float(take.progress(now)),
            views=take.view_count,
            hint=take.hint(now) if take is self.take else "",
        )
        self._progress.publish(progress)
        return progress

    def _report_commit(self) -> None:
        """A commit may wait for the recognition node, and clients take silence for a dead node."""
        if self._committing:
            self._report(self._committing)


def _fields(take: Take, views: Sequence[PackedView]) -> dict[str, Any]:
    return {
        "take_id": take.id,
        "label": take.request.label,
        "category": take.request.category,
        "object_id": take.request.object_id or 0,
        "views": list(map(messages.to_packed, views)),
        "frames": take.frames,
    }
