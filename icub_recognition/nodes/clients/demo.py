"""A simulated teacher teaches the real nodes three objects, tests them, and lays them on a table."""

import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image

from icub_recognition.camera.encodings import decode_colour
from icub_recognition.camera.frame import Frame, from_time
from icub_recognition.errors import TeachingError
from icub_recognition.msg import RecognizedObjects
from icub_recognition.nodes.clients.client import Client, isolate
from icub_recognition.nodes.common.take_watch import TakeWatch
from icub_recognition.nodes.graph import SCRATCH_MEMORY
from icub_recognition.nodes.launcher import Launcher
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import RATE, Head, laid_table, showing
from icub_recognition.sources.video import VideoWriter
from icub_recognition.srv import LearnObject

TAUGHT, UNTAUGHT = OBJECT_NAMES[:3], OBJECT_NAMES[3]
_TAKE, _TEST, _PAUSE, _SEARCH_TIMEOUT = 5.0, 3.0, 1.0, 300.0  # seconds
_TABLE = "table"  # in place of the name of an object


def run_demo(video_file: Path, values: dict[str, object]) -> float:
    """Returns the share of the test frames that were answered rightly."""
    isolate()
    values = values | {"memory": values.get("memory") or SCRATCH_MEMORY, "console": False}
    with (
        Launcher(values) as launcher,
        Client("demo", str(values.get("namespace", ""))) as client,
        closing(VideoWriter(video_file, RATE)) as video,
    ):
        client.while_waiting = launcher.revive
        print(
            "Starting the nodes. The first time, they download three networks (200 MB).", flush=True
        )
        teacher = _Teacher(client, video)
        for name in TAUGHT:
            teacher.teach(name)
        scores = [teacher.test(name) for name in (*TAUGHT, UNTAUGHT)]
        scores.append(teacher.test_on_table())
    right, total = map(sum, zip(*scores, strict=True))
    print(
        f"Score: {right} of {total} frames right ({right / max(total, 1):.0%}). Video: {video_file}"
    )
    return right / max(total, 1)


class _Teacher:
    def __init__(self, client: Client, video: VideoWriter) -> None:
        self._client, self._video = client, video
        self._answers = client.listen(RecognizedObjects, "recognized_objects")
        self._pictures = client.listen(Image, "debug_image", keep=RATE)
        self._take, self._time = TakeWatch(client.node), 0.0
        self._show(None, "", lambda: bool(self._pictures))  # until the nodes are ready

    def teach(self, name: str) -> None:
        self._show_for(None, "", _PAUSE)
        call = self._client.start_call(LearnObject, "learn_object", label=name, duration=_TAKE)
        began = time.monotonic()

        def is_answered() -> bool:
            self._take.require_alive(began)
            return call.done()

        self._show(name, f'"This is a {name}."', is_answered)
        if not call.result().success:
            raise TeachingError(call.result().message)

    def test(self, name: str) -> tuple[int, int]:
        self._show_for(None, "", _PAUSE)
        start = self._now()
        self._show_for(name, '"What is this?"', _TEST)
        frames = self._answers_since(start)
        said = Counter(
            f.objects[0].label or "unknown" if f.objects else "no object" for f in frames
        )
        expected = name if name in TAUGHT else "unknown"
        print(
            f"Shown the {name}: {expected!r} in {said[expected]} of {len(frames)} frames.",
            flush=True,
        )
        return said[expected], len(frames)

    def test_on_table(self) -> tuple[int, int]:
        print(
            "Laying the table. The first time, one more network is downloaded (156 MB).", flush=True
        )
        scene = Parameter("scene", value="table").to_parameter_msg()
        self._client.call(SetParameters, "tracker/set_parameters", parameters=[scene])
        subtitle, changed = '"What is on the table?"', self._now()

        def has_objects() -> bool:
            return any(frame.objects for frame in self._answers_since(changed))

        end = time.monotonic() + _SEARCH_TIMEOUT
        self._show(_TABLE, subtitle, lambda: has_objects() or time.monotonic() > end)
        self._show_for(_TABLE, subtitle, _PAUSE)
        start = self._now()
        self._show_for(_TABLE, subtitle, _TEST)
        frames = self._answers_since(start)
        expected = sorted([*TAUGHT, ""])
        right = sum(sorted(one.label for one in frame.objects) == expected for frame in frames)
        print(f"On the table: all three and an unknown one in {right} of {len(frames)} frames.")
        return right, len(frames)

    def _answers_since(self, stamp: int) -> list[RecognizedObjects]:
        return [one for one in self._answers.copy() if from_time(one.header.stamp) >= stamp]

    def _now(self) -> int:
        return self._client.node.get_clock().now().nanoseconds

    def _show_for(self, name: str | None, subtitle: str, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._show(name, subtitle, lambda: time.monotonic() > end)

    def _show(self, name: str | None, subtitle: str, is_done: Callable[[], bool]) -> None:
        while not is_done():
            due = time.monotonic() + 1 / RATE
            self._client.while_waiting()
            while self._pictures:
                picture = decode_colour(self._pictures.popleft()).copy()
                for colour, width in (((0, 0, 0), 5), ((255, 255, 255), 2)):
                    cv2.putText(picture, subtitle, (20, 455), 0, 0.9, colour, width, cv2.LINE_AA)
                self._video.write(picture)
            self._time += 1 / RATE
            self._client.publish_frame(_frame(name, self._time), self._now())
            time.sleep(max(due - time.monotonic(), 0))


def _frame(name: str | None, time: float) -> Frame:
    if name == _TABLE:
        return Head(tilt=-0.4, pan=0.04 * math.sin(time)).frame(laid_table((*TAUGHT, UNTAUGHT)), 0)
    return Head().frame(showing(name, time), 0)
