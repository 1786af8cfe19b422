"""The console node: answers the web page's calls from the other nodes' topics and services."""

from icub_recognition.console.server import Call, Server
from icub_recognition.nodes.common.base import OK, BaseNode, Status
from icub_recognition.nodes.console.health import Health
from icub_recognition.nodes.console.live import Live
from icub_recognition.nodes.console.memory import Memory
from icub_recognition.nodes.console.remote import Remote
from icub_recognition.nodes.console.teacher import Teacher
from icub_recognition.settings import ConsoleSettings, NetworkSettings


class ConsoleNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("console")
        remote = Remote(self)
        self._health, self._live = Health(self), Live(self)
        self._teacher = Teacher(self, remote)
        self._memory = Memory(self, remote, self.settings(NetworkSettings))
        calls: dict[str, Call] = {"state": self._state, "picture": self._live.picture}
        calls |= self._teacher.calls() | self._memory.calls()
        self._server = Server(calls, self.settings(ConsoleSettings).console_port)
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

    def _state(self, after: int) -> dict[str, object]:
        """All that the page follows. `after` is the number of the last line that it has."""
        parts = self._health.state(), self._live.state(), self._teacher.state(after)
        return {
            key: value for part in (*parts, self._memory.state()) for key, value in part.items()
        }
