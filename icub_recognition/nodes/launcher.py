"""Starts the nodes as processes and keeps them running, where there is no `ros2 launch`."""

import ctypes
import logging
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any, Self

from icub_recognition.errors import Error
from icub_recognition.nodes.graph import OPTIONAL_NODES, Restarts, describe_nodes

_PR_SET_PDEATHSIG = 1
_log = logging.getLogger(__name__)


class Launcher:
    def __init__(
        self, values: dict[str, Any], output: Any = None, ros_arguments: Sequence[str] = ()
    ) -> None:
        """Every node also gets the `ros_arguments`."""
        self._ros_arguments = ros_arguments
        self._nodes, self._output = describe_nodes(values), output
        self.processes: dict[str, subprocess.Popen] = {}
        self._restarts = {name: Restarts(time.monotonic()) for name in self._nodes}

    def __enter__(self) -> Self:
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
        """Restarts each node that has ended. Raises if one that is needed cannot run."""
        for name, process in list(self.processes.items()):
            if (status := process.poll()) is None:
                continue
            if self._restarts[name].is_worthwhile(status, time.monotonic()):
                _log.warning("The %s node ended with %d; restarting it.", name, status)
                self._start(name)
            elif name in OPTIONAL_NODES and len(self.processes) > 1:
                _log.warning("The %s node cannot run; the others go on without it.", name)
                del self.processes[name]
            else:
                raise Error(f"The {name} node cannot run; it said why above.")

    def _start(self, name: str) -> None:
        # With -P, files in the working folder cannot hide ours.
        command = [sys.executable, "-P", "-m", __package__, name, "--ros-args", *self._nodes[name]]
        command += self._ros_arguments
        prctl = ctypes.CDLL(None).prctl
        self.processes[name] = subprocess.Popen(
            command, stdout=self._output, stderr=self._output,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),  # no node outlives us
        )  # fmt: skip
