"""The console node: answers the web page's calls from the other nodes' topics and services."""

import base64
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from itertools import count
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_msgs.msg import String, UInt64

from icub_recognition import msg
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.console.server import Call, Server
from icub_recognition.errors import InputError, TeachingError
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import ERROR, LATCHED, OK, BaseNode, OnDemand, Status
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.nodes.common.take_watch import TakeWatch
from icub_recognition.nodes.graph import SCRATCH_NOTE
from icub_recognition.settings import ConsoleSettings
from icub_recognition.views import Box, to_jpeg

T = TypeVar("T")
_STALE, _TIMEOUT = 3.0, 15.0  # seconds
_HISTORY = 20  # entries on the page
_CHANGES = {  # the page's calls, and the services that they go to
    "rename": "rename_object",
    "category": "set_category",
    "merge": "merge_objects",
    "forget": "forget_object",
    "restore": "restore_object",
    "delete_view": "delete_views",
    "undo": "undo",
    "redo": "redo",
}
_FIELD_TYPES: dict[str, type] = {
    **dict.fromkeys(("label", "new_label", "category"), str),
    **dict.fromkeys(
        ("object_id", "into_id", "view_id", "change_id", "track_id", "offset", "limit"), int
    ),
}


class ConsoleNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("console")
        reading = "list_objects", "list_views", "list_history"
        self._remote = ServiceClients(
            self, ["learn_object", "choose_object", *reading, *_CHANGES.values()]
        )
        self._latest: dict[str, tuple[Any, float]] = {}
        self._lines: deque[dict[str, Any]] = deque(maxlen=200)
        self._line_numbers = count(1)
        self._new_picture = threading.Event()
        self._watched = -_STALE
        self._size = 640, 480
        self._utterances = self.create_publisher(String, "teacher/utterance", 10)
        for topic, speaker in (("utterance", "teacher"), ("heard", "teacher"), ("reply", "robot")):
            self.create_subscription(String, f"teacher/{topic}", self._line_taker(speaker), 10)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self._take = TakeWatch(self)
        self._chosen_track = self._memory_version = 0
        self._choices = self.create_publisher(UInt64, "teacher/choice", 10)
        self.create_subscription(UInt64, "teacher/choice", self._on_choice, 10)
        self.create_subscription(msg.Change, "memory_changes", self._on_memory_change, LATCHED)
        # With no page open, the console costs nothing for each frame.
        OnDemand(self, Image, "debug_image", self._on_picture, self._is_watched)
        OnDemand(
            self,
            msg.RecognizedObjects,
            "recognized_objects",
            self._keeper("answers"),
            self._is_watched,
        )

        self._server = Server(self._calls(), self.settings(ConsoleSettings).console_port)
        port = self._server.server_port
        self._address = f"http://127.0.0.1:{port}/"
        self.get_logger().info(
            f"The console is at {self._address} (from another machine: "
            f"ssh -L {port}:127.0.0.1:{port} ROBOT)"
        )

    def close(self) -> None:
        self._server.close()

    def status(self) -> Status:
        return OK, "Running.", {"address": self._address}

    def _calls(self) -> dict[str, Call]:
        return {
            "state": self._state,
            "picture": self._picture,
            "say": lambda text: self._utterances.publish(String(data=_typed(text, str))),
            "choose": lambda track_id: self._choices.publish(UInt64(data=_typed(track_id, int))),
            "point": self._point,
            "teach": self._teach,
            "objects": self._objects,
            "views": self._views,
            **{call: partial(self._change, service) for call, service in _CHANGES.items()},
        }

    # On the executor's thread

    def _keeper(self, name: str) -> Call:
        return lambda message: self._latest.update({name: (message, time.monotonic())})

    def _line_taker(self, speaker: str) -> Call:
        return lambda message: self._lines.append(
            {"number": next(self._line_numbers), "speaker": speaker, "text": message.data[:2000]}
        )

    def _on_picture(self, image: Image) -> None:
        self._keeper("picture")(image)
        self._size = image.width, image.height
        self._new_picture.set()

    def _on_choice(self, message: UInt64) -> None:
        self._chosen_track = message.data

    def _on_memory_change(self, _: msg.Change) -> None:
        self._memory_version += 1

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        for status in array.status:
            if (
                status.name.startswith("icub_recognition: ")
                and status.hardware_id == self.get_namespace()
            ):
                self._keeper(status.name.rpartition("/")[2])(status)

    def _is_watched(self) -> bool:
        return time.monotonic() - self._watched < _STALE

    # On the server's threads

    def _fresh(self, name: str) -> Any:
        message, received = self._latest.get(name, (None, 0))
        return message if time.monotonic() - received < _STALE else None

    def _picture(self) -> bytes | None:
        self._watched = time.monotonic()
        self._new_picture.wait(1)
        self._new_picture.clear()
        image = self._fresh("picture")
        return to_jpeg(decode_colour(image)) if image else None

    def _state(self, after: int) -> dict[str, Any]:
        answers, take = self._fresh("answers"), self._take.running
        fields = "label", "progress", "views", "hint"
        return {
            "objects": [
                {
                    "track": one.track_id,
                    "box": Box.from_roi(one.roi),
                    "name": one.label or "the unknown object",
                }
                for one in (answers.objects if answers else [])
            ],
            "size": self._size,
            "chosen": self._chosen_track,
            "memory_version": self._memory_version,
            "is_scratch": self._recognition_figures().get("memory") == SCRATCH_NOTE,
            "take": take and {name: getattr(take, name) for name in fields},
            "lines": [line for line in self._lines.copy() if line["number"] > after],
            "health": self._health(),
        }

    def _recognition_figures(self) -> dict[str, str]:
        status, _ = self._latest.get("recognition", (None, 0))
        return {entry.key: entry.value for entry in status.values} if status else {}

    def _health(self) -> dict[str, str]:
        for name in ("tracker", "recognition", "acquisition"):
            status = self._fresh(name)
            if not status or status.level == ERROR or status.message.startswith("Paused"):
                problem = status.message if status else f"The {name} node is not running yet."
                return {"summary": "Not recognising", "problem": problem}
        figures = self._recognition_figures()
        summary = (
            f"{float(figures['rate (Hz)']):.0f} frames/s · {figures['skipped frames']} skipped"
        )
        note = self._fresh("tracker").message
        return {"summary": summary if note == "Running." else f"{summary} · {note}", "problem": ""}

    def _point(self, box: list[int]) -> int:
        if self._take.running:
            raise TeachingError("A take is running. Stop it before you choose another object.")
        if not isinstance(box, list) or len(box) != 4 or max(_typed(n, int) for n in box) >= 2**31:
            raise InputError("A box is x, y, width and height, in the picture's pixels.")
        return self._on_executor(partial(self._remote.choose, Box(*box)))

    def _teach(self, label: str, category: str, track_id: int) -> dict[str, bool]:
        fields = _checked({"label": label, "category": category, "track_id": track_id})

        async def teach() -> bool:
            if not self._remote.is_ready("learn_object"):
                raise TeachingError("The acquisition node is not running, so nothing was learnt.")
            began, call = time.monotonic(), self._remote.start("learn_object", **fields)
            try:
                while not call.done():
                    self._take.require_alive(began)
                    await self.wait(call, timeout=1)
            finally:
                self._remote.abandon("learn_object", [call])
            return call.result().success

        return {"success": self._on_executor(teach)}

    def _objects(self) -> dict[str, Any]:
        response, history = self._call("list_objects"), self._call("list_history", limit=_HISTORY)
        known = [*response.objects, *response.backgrounds]
        forgotten = [*response.forgotten, *response.forgotten_backgrounds]
        return {
            "objects": list(map(_to_json, known)),
            "forgotten": list(map(_to_json, forgotten)),
            "history": [messages.from_change(change)._asdict() for change in history.changes],
            "last_change": history.last.id,
        }

    def _views(self, object_id: int, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        views = self._call("list_views", object_id=object_id, offset=offset, limit=limit).views
        return [{"id": view.id, "jpeg": base64.b64encode(view.jpeg).decode()} for view in views]

    def _change(self, service: str, /, **fields: Any) -> str:
        return self._call(service, **fields).message

    def _call(self, service: str, /, **fields: Any) -> Any:
        return self._on_executor(partial(self._remote.call, service, _TIMEOUT, **_checked(fields)))

    def _on_executor(self, work: Callable[[], Awaitable[T]]) -> T:
        """Runs a coroutine on the executor's thread, and waits for it."""
        answer: Future[T] = Future()

        async def run() -> None:
            try:
                answer.set_result(await work())
            except Exception as error:  # it belongs to the thread that asked
                answer.set_exception(error)

        self.executor.create_task(run)
        return answer.result()


def _to_json(message: msg.KnownObject) -> dict[str, Any]:
    known = messages.from_known(message)
    return known._asdict() | {"name": known.name}


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    for name, value in fields.items():
        if name not in _FIELD_TYPES:
            raise InputError(f"There is no field {name!r}.")
        _typed(value, _FIELD_TYPES[name])
    return fields


def _typed(value: Any, kind: type) -> Any:
    """rclpy aborts the process on a field of the wrong type, or on text that is not Unicode."""
    if kind is str and isinstance(value, str):
        return value.encode().decode()
    if kind is int and isinstance(value, int) and 0 <= value < 2**63:
        return value
    raise InputError(f"Expected {kind.__name__}, not {value!r}.")
