"""The page's calls for teaching: the dialogue, choosing an object, and the running take."""

import time
from collections import deque
from functools import partial

from std_msgs.msg import String, UInt64

from icub_recognition import msg
from icub_recognition.console.server import Call
from icub_recognition.errors import InputError, TeachingError
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.take_watch import TakeWatch
from icub_recognition.nodes.console.memory import view_to_json
from icub_recognition.nodes.console.remote import Remote, checked
from icub_recognition.views import Box


class Teacher:
    def __init__(self, node: BaseNode, remote: Remote) -> None:
        self._node, self._remote, self._take = node, remote, TakeWatch(node)
        self._lines: deque[dict] = deque(maxlen=200)
        self._side_views: list[msg.PackedView] = []
        self._chosen_track = 0
        self._utterances = node.create_publisher(String, "teacher/utterance", 10)
        self._choices = node.create_publisher(UInt64, "teacher/choice", 10)
        for topic, speaker in (("utterance", "teacher"), ("heard", "teacher"), ("reply", "robot")):
            node.create_subscription(
                String, f"teacher/{topic}", partial(self._on_line, speaker), 10
            )
        node.create_subscription(UInt64, "teacher/choice", self._on_choice, 10)
        node.create_subscription(msg.TakeProgress, "teacher/progress", self._on_progress, 10)

    def calls(self) -> dict[str, Call]:
        return {
            "say": self._say,
            "choose": self._choose,
            "point": self._point,
            "teach": self._teach,
            "sides": lambda: list(map(view_to_json, self._side_views)),
        }

    def state(self, after: int) -> dict[str, object]:
        take = self._take.running
        fields = "label", "progress", "views", "hint"
        return {
            "chosen": self._chosen_track,
            "take": take and {name: getattr(take, name) for name in fields},
            "sides": len(self._side_views) if take else 0,
            "lines": [line for line in self._lines.copy() if line["number"] > after],
        }

    def _on_line(self, speaker: str, message: String) -> None:
        """Numbers come from the clock, so that they go on rising after a restart."""
        number = max(time.time_ns() // 1000, self._lines[-1]["number"] + 1 if self._lines else 0)
        self._lines.append({"number": number, "speaker": speaker, "text": message.data[:2000]})

    def _on_choice(self, message: UInt64) -> None:
        self._chosen_track = message.data

    def _on_progress(self, progress: msg.TakeProgress) -> None:
        if progress.side_views or not progress.running:
            self._side_views = progress.side_views

    def _say(self, text: str) -> None:
        self._require_acquisition()
        self._utterances.publish(String(data=checked(text=text)["text"]))

    def _choose(self, track_id: int) -> None:
        self._choices.publish(UInt64(data=checked(track_id=track_id)["track_id"]))

    def _point(self, box: list[int]) -> int:
        if self._take.running:
            raise TeachingError("A take is running. Stop it before you choose another object.")
        if len(checked(box=box)["box"]) != 4 or max(box) >= 2**31:
            raise InputError("A box is x, y, width and height, in the picture's pixels.")
        return self._remote.run(partial(self._remote.services.choose, Box(*box)))

    def _teach(self, label: str, category: str, track_id: int) -> dict[str, bool]:
        fields = checked(label=label, category=category, track_id=track_id)
        services = self._remote.services
        self._require_acquisition()

        async def teach() -> bool:
            began, call = time.monotonic(), services.start("learn_object", **fields)
            try:
                while not call.done():
                    self._take.require_alive(began)
                    await self._node.wait(call, timeout=1)
            finally:
                services.abandon("learn_object", [call])
            return call.result().success

        return {"success": self._remote.run(teach)}

    def _require_acquisition(self) -> None:
        if not self._remote.services.is_ready("learn_object"):
            raise TeachingError("The acquisition node is not running, so nothing was done.")
