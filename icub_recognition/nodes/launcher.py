"""Starts the nodes as processes and keeps them running, where there is no `ros2 launch`."""

import ctypes
import logging
import signal
import subprocess
import time
from typing import Any

from icub_recognition.errors import Error
from icub_recognition.nodes import module_command
from icub_recognition.nodes.graph import USER_ERROR, describe_nodes

_PR_SET_PDEATHSIG = 1
_log = logging.getLogger(__name__)


class Launcher:
    def __init__(self, values: dict[str, Any], output: Any = None) -> None:
        self._nodes, self._output = describe_nodes(values), output
        self.processes: dict[str, subprocess.Popen] = {}
        self._crashes: dict[str, list[float]] = {name: [] for name in self._nodes}

    def __enter__(self) -> "Launcher":
        for name in self._nodes:
            self._start(name)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + 1.8
        for process in self.processes.values():
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def revive(self) -> None:
        """Restarts each node that has ended. Raises if one cannot run, or keeps crashing."""
        for name, process in self.processes.items():
            if process.poll() is not None:
                self._crashes[name].append(time.monotonic())
            is_looping = sum(time.monotonic() - when < 30 for when in self._crashes[name]) >= 5
            if process.returncode == USER_ERROR or is_looping:
                raise Error(f"The {name} node cannot run; it said why above.")
            if process.returncode is not None:
                _log.warning("The %s node ended with %d; restarting it.", name, process.returncode)
                self._start(name)

    def _start(self, name: str) -> None:
        command = [*module_command(__package__), name, "--ros-args", *self._nodes[name]]
        prctl = ctypes.CDLL(None).prctl
        self.processes[name] = subprocess.Popen(
            command, stdout=self._output, stderr=self._output,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),  # no node outlives us
        )  # fmt: skip
