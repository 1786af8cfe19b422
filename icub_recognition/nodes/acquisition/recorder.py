"""Gathers the whole frames of a take from the tracker's topics, and saves them on a thread."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from icub_recognition.camera.calibration import Calibration
from icub_recognition.camera.encodings import decode_colour, decode_depth
from icub_recognition.camera.frame import SECOND, Frame, from_time
from icub_recognition.errors import InputError
from icub_recognition.memory.store import KnownObject, TakeState
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.sources.archive import Archive
from icub_recognition.sources.recording import Recording
from icub_recognition.teaching.takes import Take
from icub_recognition.views import Box

_INTERVAL = SECOND // 11  # keeps every frame of a 10 Hz camera; the paper recorded at 8 Hz
_IN_FLIGHT = 8  # frames whose messages may still be arriving


class Recorder:
    def __init__(self, node: BaseNode, folder: str) -> None:
        self._node, self._root = node, Path(folder).expanduser().absolute()
        self.archive = Archive(self._root)
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            Recording(self._root).discard()
        except OSError as error:
            raise InputError(
                f"Cannot keep recordings in {self._root}: {error.strerror}."
            ) from error
        self._parts: dict[tuple[int, str], dict[str, Any]] = defaultdict(dict)  # by header
        self._writer = ThreadPoolExecutor(1)
        self._recording: Future[Recording] | None = None
        self._writes: list[Future] = []
        self._last_marked = 0
        for side in ("left", "right", "depth"):
            for kind, name in ((Image, f"{side}/image"), (CameraInfo, f"{side}/camera_info")):
                node.create_subscription(kind, f"tracked/{name}", partial(self._collect, name), 5)

    def begin(self) -> None:
        self._recording, self._writes = self._writer.submit(Recording, self._root), []

    def mark(self, header: Header, box: Box) -> None:
        """The take's object is in the frame with this header."""
        stamp = from_time(header.stamp)
        if abs(stamp - self._last_marked) >= _INTERVAL:
            self._parts[stamp, header.frame_id]["box"], self._last_marked = box, stamp

    async def keep(self, take: Take, learnt: KnownObject, transformation: str) -> None:
        """Files the frames that show the take's object. Raises OSError or InputError."""
        await self._node.sleep(0.1)  # for the last frame's pictures
        self._flush(0)
        begun, writes, self._recording = self._recording, self._writes, None

        def finish() -> None:
            assert begun
            recording = begun.result()
            try:
                for write in writes:
                    write.result()
                state = TakeState(learnt.label, learnt.category, withdrawn=False)
                today = date.today()
                self.archive.add(
                    recording, take.id, state, transformation, today, take.shows_object
                )
            finally:
                recording.discard()

        await self._node.result_of(self._writer.submit(finish))

    async def take_ids(self) -> list[str]:
        return list(await self._node.result_of(self._writer.submit(self.archive.folders)))

    async def follow(self, states: Mapping[str, TakeState]) -> None:
        await self._node.result_of(self._writer.submit(self.archive.follow, states))

    def close(self) -> None:
        self.discard()
        self._writer.shutdown()

    def discard(self) -> None:
        if recording := self._recording:
            self._recording = None
            self._flush(0)
            self._writer.submit(lambda: recording.result().discard())

    def _collect(self, name: str, message: Any) -> None:
        self._parts[from_time(message.header.stamp), message.header.frame_id][name] = message
        self._flush(_IN_FLIGHT)

    def _flush(self, kept: int) -> None:
        while len(self._parts) > kept:
            stamp, frame_id = next(iter(self._parts))
            parts = self._parts.pop((stamp, frame_id))
            if self._recording and {"box", "left/image"} <= parts.keys():
                self._writes.append(self._writer.submit(_write, self._recording, stamp, parts))


def _write(recording: Future[Recording], stamp: int, parts: dict[str, Any]) -> None:
    def part(name: str, convert: Any) -> Any:
        return convert(parts[name]) if name in parts else None

    frame = Frame(
        stamp,
        part("left/image", decode_colour),
        part("right/image", decode_colour),
        part("depth/image", partial(decode_depth, scale=1)),
        part("left/camera_info", Calibration.from_info),
        part("right/camera_info", Calibration.from_info),
    )
    recording.result().add(frame, parts["box"])
