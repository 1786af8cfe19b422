"""Runs one take at a time, from its first view to its commit."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.task import Future

from icub_recognition import msg
from icub_recognition.camera.frame import from_time
from icub_recognition.errors import InputError, OutcomeUnknownError, TeachingError
from icub_recognition.nodes.acquisition.learnt_takes import LearntTakes
from icub_recognition.nodes.acquisition.recorder import Recorder
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.cameras import Cameras, camera_of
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
_MOST_SIDES = 16  # that are shown
_CANCELLED = "The take was cancelled, and nothing was learnt."


class TakeRunner:
    def __init__(self, node: BaseNode, memory: ServiceClients, recorder: Recorder | None) -> None:
        self.recorder, self.recent = recorder, RecentViews()
        self.take: Take | None = None  # while it gathers views
        self._committing: Take | None = None
        self._stops = 0
        self._sides: list[int] = []  # for each view of the take, the first view of its side
        self._sides_sent: list[int] = []
        self._node, self._memory = node, memory
        self._previews: list[Future] = []
        self._cameras, self._camera = Cameras(), ""  # all, and that of the take
        self._learnt = LearntTakes(node, memory, recorder)
        self._progress = node.create_publisher(msg.TakeProgress, "teacher/progress", 10)
        node.every(1.0, self._report_commit)

    def offer(
        self, message: msg.TrackedObjects, objects: Sequence[TrackedObject], now: float
    ) -> None:
        """A take stays with one camera: the one that has its track, or else the main one."""
        self._cameras.add(message)
        stamp, is_main = from_time(message.header.stamp), self._cameras.is_main(message)
        if is_main:
            self.recent.add(stamp, objects, now)
        if not (take := self.take):
            return
        wanted = take.request.track_id
        if not take.views and (
            is_main or any(wanted and one.track_id == wanted for one in objects)
        ):
            self._camera = camera_of(message)
        if camera_of(message) != self._camera:
            return
        sent = len(take.views)
        tracked = take.offer(stamp, objects, now)
        if tracked and self.recorder:
            self.recorder.mark(message.header, tracked.box)
        if new := take.views[sent:]:
            self._preview(take, new)

    def stop(self) -> bool:
        """Cancels the take, or takes it back if it is being saved. Returns whether there was one."""
        self._stops += 1
        return self._abandon_take() or self._committing is not None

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
        self._camera, self._sides, self._sides_sent = "", [], []
        if self.recorder:
            self.recorder.begin()
        try:
            await self._gather(take, watch)
            self.take, self._committing = None, take
            stops = self._stops
            outcome = await self._commit(take, recording=self._recording_place())
            self.recent.note_take(take)
            outcome = await self._keep_recording(take, outcome, transformation)
            return await self._unless_stopped(outcome, stops)
        finally:
            # A cancelled take may have a successor by now.
            if take in (self.take, self._committing):
                self._committing = None
                self._abandon_take()
            self._progress.publish(msg.TakeProgress(label=request.label, views=take.view_count))

    async def correct(self, correction: Correction) -> Outcome:
        take, followed = correction
        stops = self._stops
        while self._committing:
            await self._node.sleep(_PROGRESS_PERIOD)
        if stops != self._stops:
            raise TeachingError(_CANCELLED)
        self._abandon_take()
        self._committing = take
        try:
            self._report(take)
            outcome = await self._commit(take, is_correction=True, followed_takes=followed)
            outcome = await self._unless_stopped(outcome, stops)
        finally:
            self._committing = None
            self._progress.publish(msg.TakeProgress(label=take.request.label))
        self.recent.note_take(take)
        return outcome

    def _abandon_take(self) -> bool:
        take, self.take = self.take, None
        self._memory.abandon("learn_views", self._previews)
        self._previews = []
        if self.recorder and not self._committing:
            self.recorder.discard()
        return take is not None

    async def _gather(self, take: Take, watch: Watcher) -> None:
        while self.take is take and not take.is_over(time.monotonic()):
            if self._node.is_stopping:
                raise TeachingError("The acquisition node is stopping, so nothing was learnt.")
            if watch(self._report(take)):
                self.stop()
            else:
                await self._node.sleep(_PROGRESS_PERIOD)
        if self.take is not take:
            raise TeachingError(_CANCELLED)
        if not take.views:
            raise TeachingError(take.why_empty())

    def _preview(self, take: Take, views: list[PackedView]) -> None:
        """Lets recognition embed the views early, and learns from it which show another object."""

        def note_kept(call: Future) -> None:
            if take is self.take and call.done() and call.result().success:
                take.kept, self._sides = list(call.result().kept), list(call.result().sides)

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
            response.change_id,
        )
        take.kept = outcome.kept
        self._learnt.announce(take, outcome.learnt)
        return outcome

    async def _unless_stopped(self, outcome: Outcome, stops_before: int) -> Outcome:
        """Takes the lesson back and raises, if a stop came while it was being saved."""
        if stops_before == self._stops:
            return outcome
        too_late = outcome._replace(message=f"{outcome.message} It was too late to stop.")
        if not outcome.change_id:  # a purge has followed it
            return too_late
        try:
            await self._memory.call("undo", _COMMIT_TIMEOUT, change_id=outcome.change_id)
        except OutcomeUnknownError:
            raise
        except TeachingError:  # another change has followed it
            return too_late
        raise TeachingError(_CANCELLED)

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
        if take is self.take:
            counts = Counter(
                side for side, kept in zip(self._sides, take.kept, strict=False) if kept
            )
            sides = sorted(counts)[:_MOST_SIDES]
            progress.sides = [counts[side] for side in sides]
            if sides != self._sides_sent:
                progress.side_views = [messages.to_packed(take.views[side]) for side in sides]
            self._sides_sent = sides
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
