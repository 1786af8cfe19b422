"""The `find_object` service, which says where objects are or were last seen."""

import time
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import UInt64

from icub_recognition.camera.transforms import TransformError
from icub_recognition.errors import Error, InputError
from icub_recognition.labels import MAX_LENGTH, counted, is_meant
from icub_recognition.memory.store import KnownObject
from icub_recognition.msg import LocatedObject
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.cameras import Cameras
from icub_recognition.nodes.common.geometry import to_pose
from icub_recognition.nodes.recognition.locator import Locator
from icub_recognition.recognition import Recognizer
from icub_recognition.settings import WorldSettings, did_you_mean
from icub_recognition.srv import FindObject
from icub_recognition.tracking.lookout import SearchDone
from icub_recognition.world.model import Location
from icub_recognition.world.wording import place_in_words

_SEARCH_TIMEOUT = 120.0  # seconds; the first search also downloads and converts a network


class FindServer:
    def __init__(
        self, node: BaseNode, recognizer: Recognizer, locator: Locator, cameras: Cameras
    ) -> None:
        self._node, self._recognizer = node, recognizer
        self._locator, self._cameras = locator, cameras
        # Making a thousand messages takes much longer than sending them.
        self._messages: WeakKeyDictionary[Location, LocatedObject] = WeakKeyDictionary()
        self._searches = node.create_publisher(UInt64, "tracker/search", 10)
        self._search_number, self._searching = 0, 0
        node.serve(FindObject, "find_object", self._on_call)

    async def _on_call(self, request: FindObject.Request, response: Any) -> Any:
        try:
            if len(request.query) > MAX_LENGTH:
                raise InputError(f"The query may have {MAX_LENGTH} characters at most.")
            notes = await self._search() if request.search and self._meant(request.query) else []
            meant = self._meant(request.query)
            found = self._locator.find(meant)
            response.objects = self._to_messages(found, meant, request.frame_id.lstrip("/"), notes)
            summary = (
                f"Found {counted(len(found), 'object')}."
                if meant
                else self._why_none(request.query)
            )
            notes += self._what_is_lacking([location for location, _ in found])
            response.success, response.message = True, " ".join(dict.fromkeys([summary, *notes]))
        except Error as error:
            response.message = str(error)
        return response

    def _meant(self, query: str) -> dict[int, KnownObject]:
        return {
            known.id: known
            for known in self._recognizer.classifier.objects
            if known.label and (not query.strip() or is_meant(query, known.label, known.category))
        }

    def _why_none(self, query: str) -> str:
        if not (labels := self._recognizer.labels):
            return "Nothing has been taught yet."
        return f"No label or category matches {query!r}.{did_you_mean(query, labels)}"

    async def _search(self) -> list[str]:
        """Asks every tracker to search, and returns what went wrong. Callers share a search."""
        if not self._searching:
            self._search_number = time.time_ns() // 1000
        number, deadline = self._search_number, time.monotonic() + _SEARCH_TIMEOUT
        self._searching += 1
        try:
            while time.monotonic() < deadline and not self._node.is_stopping:
                trackers = [name for name, one in self._cameras.alive().items() if one.camera]
                done = [self._locator.searches.get(name, SearchDone()) for name in trackers]
                if all(one.number == number for one in done):
                    problems = [f"The search failed. {one.problem}" for one in done if one.problem]
                    return problems if done else ["No tracker is sending frames, so none searched."]
                self._searches.publish(UInt64(data=number))  # again, for one that has just started
                await self._node.sleep(0.05)
        finally:
            self._searching -= 1
        return ["The search did not end in time."]

    def _to_messages(
        self,
        found: list[tuple[Location, bool]],
        known: dict[int, KnownObject],
        frame_id: str,
        notes: list[str],
    ) -> list[LocatedObject]:
        locator, to_base, to_wanted = self._locator, None, None
        with suppress(TransformError):
            base = self._node.settings(WorldSettings).base_frame
            to_base = locator.transforms.lookup(base, locator.frame_id)
        if frame_id and locator.frame_id and frame_id != locator.frame_id:
            try:
                to_wanted = locator.transforms.lookup(frame_id, locator.frame_id)
            except TransformError as error:
                notes.append(f"{error} Poses are in {locator.frame_id!r}.")

        objects = []
        for location, is_in_view in found:
            if to_wanted is not None and location.is_fixed:
                message = self._in_frame(location, frame_id, to_wanted)
            elif (message := self._messages.get(location)) is None:
                message = self._messages[location] = _to_located(location)
            _, message.label, message.category, _ = known[message.object_id]
            message.in_view, message.track_id = is_in_view, location.track_id * is_in_view
            message.place = place_in_words(location, is_in_view, to_base)
            objects.append(message)
        return objects

    def _in_frame(self, location: Location, frame_id: str, pose: np.ndarray) -> LocatedObject:
        assert location.solid
        message = _to_located(location)
        message.pose.header = messages.to_header(self._node.get_clock().now().nanoseconds, frame_id)
        message.pose.pose = to_pose(pose @ location.solid.pose)
        return message

    def _what_is_lacking(self, locations: list[Location]) -> list[str]:
        notes = list(self._locator.problems.copy().values())
        if not self._cameras.alive():
            notes.append("No camera is sending pictures.")
        if not all(one.solid for one in locations):
            notes.append("An object has no pose where depth or a calibration is lacking.")
        if not self._locator.frame_id and any(one.solid for one in locations):
            notes.append("Without world_frame there is no TF, so poses are in the camera's frame.")
        return notes


def _to_located(location: Location) -> LocatedObject:
    message = LocatedObject(
        object_id=location.object_id,
        confidence=location.confidence,
        last_seen=messages.to_time(location.stamp),
        camera=location.camera,
        roi=messages.to_roi(location.box),
    )
    message.pose.header = messages.to_header(location.stamp, location.frame_id)
    if solid := location.solid:
        message.has_pose, message.is_upright = True, solid.is_upright
        message.pose.pose, message.size = to_pose(solid.pose), messages.to_xyz(Vector3, solid.size)
    return message
