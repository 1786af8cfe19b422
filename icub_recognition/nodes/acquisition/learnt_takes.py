"""Keeps `teacher/takes` and the recordings true to the memory, whoever changes it."""

from icub_recognition import msg
from icub_recognition.errors import Error
from icub_recognition.memory.store import KnownObject, TakeState
from icub_recognition.nodes.acquisition.recorder import Recorder
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import LATCHED, BaseNode
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.teaching.takes import Take

_MOST_FOLLOWED = 1000  # of the takes that this node has announced
_TIMEOUT = 30.0  # seconds


class LearntTakes:
    def __init__(self, node: BaseNode, memory: ServiceClients, recorder: Recorder | None) -> None:
        self._node, self._memory, self._recorder = node, memory, recorder
        self._announced: dict[str, msg.Take] = {}
        self._publisher = node.create_publisher(msg.Take, "teacher/takes", 10)
        node.create_subscription(
            msg.Change, "memory_changes", lambda _: self.follow_memory(), LATCHED
        )

    def announce(self, take: Take, learnt: KnownObject) -> None:
        stretches = take.kept_stretches()
        # A correction's frames are the newest first.
        boxes = {one.first_stamp: one.first_box for one in stretches}
        end = max(*boxes, *(one.last_stamp for one in stretches))
        self._announced[take.id] = msg.Take(
            id=take.id,
            label=learnt.label,
            category=learnt.category,
            track_id=take.track_id,
            box=messages.to_roi(boxes[min(boxes)]),
            start=messages.to_time(min(boxes)),
            end=messages.to_time(end),
            views=take.view_count,
        )
        self._publisher.publish(self._announced[take.id])
        if len(self._announced) > _MOST_FOLLOWED:
            del self._announced[next(iter(self._announced))]

    def follow_memory(self) -> None:
        self._node.executor.create_task(self._follow_memory)

    async def _follow_memory(self) -> None:
        try:
            recorded = await self._recorder.take_ids() if self._recorder else []
            if not (take_ids := list({*self._announced, *recorded})):
                return
            response = await self._memory.call("list_takes", _TIMEOUT, take_ids=take_ids)
            states = {
                t.take_id: TakeState(t.label, t.category, t.withdrawn) for t in response.takes
            }
            for take_id in self._announced.keys() & states.keys():
                self._announce_again(self._announced[take_id], states[take_id])
            if self._recorder:
                await self._recorder.follow(states)
        except (Error, OSError) as error:
            self._node.warn_once(f"Takes may keep their old names until the next change. {error}")

    def _announce_again(self, take: msg.Take, state: TakeState) -> None:
        names = (take.label, take.category) if state.withdrawn else (state.label, state.category)
        if (*names, state.withdrawn) != (take.label, take.category, take.taken_back):
            take.label, take.category = names
            take.taken_back = state.withdrawn
            self._publisher.publish(take)
