"""Our nodes' reports on /diagnostics."""

import time
from collections.abc import Callable
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray

from icub_recognition.nodes.clients.client import Client

_PREFIX = "icub_recognition: "
_TIMEOUT = 4.0  # seconds, for discovery and for each node's next report


class Report(NamedTuple):
    namespace: str  # without a slash at its end
    node: str
    level: bytes
    message: str
    figures: dict[str, str]


def collect_reports(
    client: Client, is_enough: Callable[[list[Report]], bool], then: float = 0
) -> list[Report]:
    """Returns each node's newest report. Once there are enough, it listens `then` seconds more."""
    arrays = client.listen(DiagnosticArray, "/diagnostics")

    def newest() -> list[Report]:
        reports = {}
        for status in (status for array in arrays.copy() for status in array.status):
            if status.name.startswith(_PREFIX):
                namespace, _, node = status.name.removeprefix(_PREFIX).rpartition("/")
                figures = {entry.key: entry.value for entry in status.values}
                report = Report(namespace, node, status.level, status.message, figures)
                reports[status.name, figures.get("camera")] = report
        return list(reports.values())

    deadline = time.monotonic() + _TIMEOUT
    while time.monotonic() < deadline:
        if is_enough(newest()):
            time.sleep(then)
            break
        time.sleep(0.05)
    return newest()
