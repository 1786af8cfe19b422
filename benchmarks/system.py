"""The real nodes as real processes, for benchmarks and tests."""

import json
import re
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any

from icub_recognition.camera.frame import Frame
from icub_recognition.nodes.clients.client import Client, isolate
from icub_recognition.nodes.graph import SCRATCH_MEMORY
from icub_recognition.nodes.launcher import Launcher
from icub_recognition.settings import resolve_settings
from icub_recognition.srv import ListObjects

isolate()


@dataclass
class System:
    launcher: Launcher
    client: Client
    log: Callable[[], str]
    stamps: list[int] = field(default_factory=list)  # of the camera's frames

    @property
    def namespace(self) -> str:
        return self.client.node.get_namespace()

    @property
    def console_port(self) -> int:
        found = self.client.wait_for(
            lambda: re.search(r"http://127.0.0.1:(\d+)/", self.log()), "the console's address"
        )
        return int(found[1])

    def post(self, call: str, **fields: Any) -> tuple[int, Any]:
        """As the console's page does. Returns the status and the answer."""
        with closing(HTTPConnection("127.0.0.1", self.console_port)) as connection:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", f"/api/{call}", json.dumps(fields), headers)
            response = connection.getresponse()
            return response.status, json.load(response)

    def camera(
        self, frame_at: Callable[[int], Frame], rate: float, stamp: int | None = None
    ) -> AbstractContextManager[None]:
        """Publishes frame_at(0), frame_at(1) and so on, stamped with the time unless told."""

        def publish(index: int) -> None:
            frame = frame_at(index)
            self.stamps.append(time.time_ns() if stamp is None else stamp)
            self.client.publish_frame(frame, self.stamps[-1])

        return repeating(publish, rate)


@contextmanager
def repeating(step: Callable[[int], None], rate: float) -> Iterator[None]:
    is_done = threading.Event()

    def repeat() -> None:
        began = time.monotonic()
        for index in count():
            if is_done.wait(max(began + index / rate - time.monotonic(), 0)):
                return
            step(index)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


@contextmanager
def running(**settings: Any) -> Iterator[System]:
    """In a namespace of its own, with a scratch memory and no console unless told."""
    defaults = {
        "namespace": f"robot_{uuid.uuid4().hex[:8]}",
        "memory": SCRATCH_MEMORY,
        "console": False,
    }
    values = resolve_settings(defaults | settings)
    with (
        tempfile.NamedTemporaryFile("a") as log,
        Launcher(values, log) as launcher,
        Client("test", values["namespace"]) as client,
    ):
        client.while_waiting = launcher.revive
        try:
            if "recognition" in launcher.processes:
                client.call(ListObjects, "list_objects", timeout=600)
            yield System(launcher, client, Path(log.name).read_text)
        except BaseException:
            print(Path(log.name).read_text())
            raise


def peak_megabytes(pid: int, field: str = "VmHWM") -> int:
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024
