"""The console node: the web page's view of the other nodes. It is only their client."""

import base64
import math
import threading
import time
from collections import deque
from concurrent.futures import Future
from functools import partial
from itertools import count
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_msgs.msg import String

from icub_recognition import msg
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.console.server import Call, Server
from icub_recognition.errors import InputError
from icub_recognition.nodes.base import ERROR, OK, BaseNode, OnDemand, Status
from icub_recognition.nodes.service_clients import ServiceClients
from icub_recognition.nodes.take_watch import TakeWatch
from icub_recognition.settings import ConsoleSettings
from icub_recognition.views import Box, to_jpeg

_STALE = 3.0  # seconds


class ConsoleNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("console")
        self._services_of_others = ServiceClients(self)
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
        # With no page open, the console costs nothing for each frame.
        OnDemand(self, Image, "debug_image", self._on_picture, self._is_watched)
        OnDemand(
            self,
            msg.RecognizedObjects,
            "recognized_objects",
            self._keeper("answers"),
            self._is_watched,
        )

        port = Server(self._calls(), self.settings(ConsoleSettings).console_port).server_port
        self._address = f"http://127.0.0.1:{port}/"
        self.get_logger().info(
            f"The console is at {self._address} (from another machine: "
            f"ssh -L {port}:127.0.0.1:{port} ROBOT)"
        )

    def status(self) -> Status:
        return OK, "Running.", {"address": self._address}

    def _calls(self) -> dict[str, Call]:
        return {
            "state": self._state,
            "picture": self._picture,
            "say": lambda text: self._utterances.publish(String(data=_typed(text, str))),
            "teach": self._teach,
            "objects": self._objects,
            "views": self._views,
            "rename": lambda label, new_label: self._do(
                "rename_object", label=label, new_label=new_label
            ),
            "forget": lambda label: self._do("forget_object", label=label),
            "restore": lambda label: self._do("restore_object", label=label),
            "delete_view": lambda view_id: self._do("delete_views", view_id=view_id),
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
            "take": take and {name: getattr(take, name) for name in fields},
            "lines": [line for line in self._lines.copy() if line["number"] > after],
            "health": self._health(),
        }

    def _health(self) -> dict[str, str]:
        for name in ("tracker", "recognition", "acquisition"):
            status = self._fresh(name)
            if not status or status.level == ERROR or status.message.startswith("Paused"):
                problem = status.message if status else f"The {name} node is not running yet."
                return {"summary": "Not recognising", "problem": problem}
        figures = {entry.key: entry.value for entry in self._fresh("recognition").values}
        summary = (
            f"{float(figures['rate (Hz)']):.0f} frames/s · {figures['skipped frames']} skipped"
        )
        note = self._fresh("tracker").message
        return {"summary": summary if note == "Running." else f"{summary} · {note}", "problem": ""}

    def _teach(self, label: str, category: str, track_id: int) -> dict[str, bool]:
        fields = {"label": label, "category": category, "track_id": track_id}
        alive = partial(self._take.require_alive, time.monotonic())
        response = self._call("learn_object", fields, math.inf, check=False, while_waiting=alive)
        return {"success": response.success}

    def _objects(self) -> dict[str, Any]:
        response = self._call("list_objects", {})
        return {
            part: [
                {"label": o.label, "category": o.category, "views": o.views}
                for o in getattr(response, part)
            ]
            for part in ("objects", "forgotten")
        }

    def _views(self, label: str, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        views = self._call("list_views", {"label": label, "offset": offset, "limit": limit}).views
        return [{"id": view.id, "jpeg": base64.b64encode(view.jpeg).decode()} for view in views]

    def _do(self, service: str, **fields: Any) -> str:
        return self._call(service, fields).message

    def _call(
        self, service: str, fields: dict[str, Any], patience: float = 10, **options: Any
    ) -> Any:
        for name, value in fields.items():
            _typed(value, str if name in ("label", "new_label", "category") else int)
        answer: Future = Future()

        async def call() -> None:
            try:
                answer.set_result(
                    await self._services_of_others.call(service, patience, **options, **fields)
                )
            except Exception as error:  # it belongs to the thread that asked
                answer.set_exception(error)

        self.executor.create_task(call)
        return answer.result()


def _typed(value: Any, kind: type) -> Any:
    """rclpy aborts the process on a field of the wrong type, or on text that is not Unicode."""
    if kind is str and isinstance(value, str):
        return value.encode().decode()
    if kind is int and isinstance(value, int) and 0 <= value < 2**63:
        return value
    raise InputError(f"Expected {kind.__name__}, not {value!r}.")
