"""Connects the dialogue to the topics and services, inside the acquisition node."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from std_msgs.msg import String, UInt64

from icub_recognition import msg
from icub_recognition.camera.frame import SECOND, from_time
from icub_recognition.errors import InputError, TeachingError
from icub_recognition.memory.history import Change
from icub_recognition.memory.store import KnownObject
from icub_recognition.nodes.acquisition.take_runner import TakeRunner
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.cameras import Cameras
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.nodes.common.workers import run_in_background
from icub_recognition.settings import AcquisitionSettings, NetworkSettings
from icub_recognition.teaching.dialogue import Dialogue
from icub_recognition.teaching.dialogue.robot import Located, OnHint, Seen, guess_of
from icub_recognition.teaching.language.commands import Command
from icub_recognition.teaching.language.parser import Parser
from icub_recognition.teaching.lessons import Outcome
from icub_recognition.teaching.recent import Correction, Snapshot
from icub_recognition.teaching.takes import TakeRequest
from icub_recognition.views import Box, TrackedObject

# Seconds:
_TIMEOUT = 30.0  # enough for the recognition node to restart
_SEARCH_TIMEOUT = 6.0  # after which the robot says what it knows without the search


class Conversation:
    """Implements `teaching.dialogue.robot.Robot`, where its methods are described."""

    def __init__(self, node: BaseNode, runner: TakeRunner, memory: ServiceClients) -> None:
        self._node, self._runner, self._memory = node, runner, memory
        self._dialogue = Dialogue(self)
        self._parser = self._load_parser()
        self._cameras = Cameras()
        self._last_reported: Sequence[msg.RecognizedObject] = ()
        self._chosen_track = 0
        self._passed_over: set[int] = set()  # the tracks that were in view at that choice
        self._replies = node.create_publisher(String, "teacher/reply", 10)
        self._choices = node.create_publisher(UInt64, "teacher/choice", 10)
        node.create_subscription(msg.RecognizedObjects, "recognized_objects", self._on_answers, 4)
        for kind, topic, callback in (
            (String, "teacher/utterance", self._on_typed),
            (String, "teacher/heard", self._on_heard),
            (UInt64, "teacher/choice", self._on_choice),
        ):
            node.create_subscription(kind, topic, callback, 10, callback_group=node.concurrent)

    def say(self, text: str) -> None:
        self._dialogue.echoes.note_reply(text, time.monotonic())
        self._node.get_logger().info(text)
        self._replies.publish(String(data=text))

    async def understand(self, sentence: str) -> Command:
        if self._parser.done() and self._parser.exception():  # the hub may be within reach by now
            self._parser = self._load_parser()
        return (await self._node.result_of(self._parser)).parse(sentence)

    def in_view(self) -> list[Seen]:
        if not (answers := self._cameras.main()):
            raise TeachingError("I am getting no pictures.")
        tracked = self.snapshot().objects if answers.objects else []
        return list(filter(None, map(self.last_answer, tracked)))

    async def locate(self, search: bool) -> list[Located]:
        if search:
            with suppress(TeachingError):
                await self._memory.call("find_object", _SEARCH_TIMEOUT, search=True)
        found = (await self._memory.call("find_object", _TIMEOUT)).objects
        answers = self._cameras.main()
        now = (
            from_time(answers.header.stamp) if answers else self._node.get_clock().now().nanoseconds
        )
        ages = ((now - from_time(one.last_seen)) / SECOND for one in found)
        return [
            Located(one.object_id, one.label, one.in_view, one.place, age)
            for one, age in zip(found, ages, strict=True)
        ]

    def snapshot(self) -> Snapshot:
        return self._runner.recent.snapshot(time.monotonic())

    def last_answer(self, tracked: TrackedObject) -> Seen | None:
        same_track = [one for one in self._last_reported if one.track_id == tracked.track_id]
        if not same_track:
            return None
        one = max(same_track, key=lambda one: Box.from_roi(one.roi).iou(tracked.box))
        guess = guess_of(one.label, one.confidence, one.candidates)
        return Seen(tracked, one.label, one.category, guess)

    def use_choice(self) -> int:
        track_id, self._chosen_track = self._chosen_track, 0
        if track_id:
            self._choices.publish(UInt64(data=0))
        tracks = self._recent_tracks()
        if track_id and track_id not in tracks and tracks & self._passed_over:
            raise InputError("I have lost the object that you chose. Please choose it again.")
        return track_id if track_id in tracks else 0

    def stop(self) -> bool:
        return self._runner.stop()

    async def objects(self, forgotten: bool = False) -> list[KnownObject]:
        response = await self._memory.call("list_objects", _TIMEOUT)
        known = response.forgotten if forgotten else [*response.objects, *response.backgrounds]
        return list(map(messages.from_known, known))

    async def last_change(self) -> Change | None:
        last = (await self._memory.call("list_history", limit=1)).last
        return messages.from_change(last) if last.id else None

    def require_idle(self) -> None:
        self._runner.require_idle()

    def routine_duration(self) -> float:
        if not self._runner.recorder:
            raise TeachingError("I have nowhere to record. Start me with recordings:=DIR.")
        return self._node.settings(AcquisitionSettings).routine_duration

    async def sleep(self, seconds: float) -> None:
        await self._node.sleep(seconds)

    async def run_take(
        self, request: TakeRequest, on_hint: OnHint | None = None, transformation: str = "MIX"
    ) -> Outcome:
        def watch(progress: msg.TakeProgress) -> None:
            if on_hint and progress.hint:
                on_hint(progress.hint, progress.views, time.monotonic())

        return await self._runner.run(request, watch, transformation)

    async def correct(self, correction: Correction) -> Outcome:
        return await self._runner.correct(correction)

    async def move_views(self, view_ids: Sequence[int], object_id: int) -> str:
        return await self._change("move_views", view_ids=list(view_ids), object_id=object_id)

    async def rename(self, object_id: int, label: str) -> str:
        return await self._change("rename_object", object_id=object_id, new_label=label)

    async def set_category(self, object_id: int, category: str) -> str:
        return await self._change("set_category", object_id=object_id, category=category)

    async def merge(self, object_id: int, into_id: int) -> str:
        return await self._change("merge_objects", object_id=object_id, into_id=into_id)

    async def forget(self, object_id: int) -> str:
        return await self._change("forget_object", object_id=object_id)

    async def forget_everything(self) -> str:
        return await self._change("forget_object", everything=True)

    async def restore(self, object_id: int) -> str:
        return await self._change("restore_object", object_id=object_id)

    async def undo(self, change_id: int) -> str:
        return await self._change("undo", change_id=change_id)

    async def redo(self) -> str:
        return await self._change("redo")

    async def _change(self, service: str, **fields: Any) -> str:
        return (await self._memory.call(service, _TIMEOUT, **fields)).message

    async def _on_typed(self, message: String) -> None:
        with self._node.open_call():
            await self._dialogue.hear(message.data, time.monotonic(), spoken=False)

    async def _on_heard(self, message: String) -> None:
        with self._node.open_call():
            await self._dialogue.hear(message.data, time.monotonic(), spoken=True)

    async def _on_choice(self, message: UInt64) -> None:
        self._chosen_track, self._passed_over = message.data, self._recent_tracks()
        await self._dialogue.point_at(message.data, time.monotonic())

    def _on_answers(self, answers: msg.RecognizedObjects) -> None:
        self._cameras.add(answers)
        if answers.objects and self._cameras.is_main(answers):
            self._last_reported = answers.objects

    def _recent_tracks(self) -> set[int]:
        with suppress(InputError):  # no object has been seen lately
            return {one.track_id for one in self.snapshot().objects}
        return set()

    def _load_parser(self) -> "Future[Parser]":
        return run_in_background(partial(Parser, self._node.settings(NetworkSettings).folder))
