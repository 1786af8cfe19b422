"""Asks which of our nodes are running, and how they are."""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray

from icub_recognition.nodes.clients.client import Client
from icub_recognition.nodes.common.reports import Report, reports_in

_TIMEOUT = 4.0  # seconds, for discovery and for each node's next report


def collect_reports(
    client: Client, is_enough: Callable[[list[Report]], bool], then: float = 0
) -> list[Report]:
    """Returns each node's newest report. Once there are enough, it listens `then` seconds more."""
    arrays = client.listen(DiagnosticArray, "/diagnostics")

    def newest() -> list[Report]:
        reports = (report for array in arrays.copy() for report in reports_in(array))
        by_node = {(one.namespace, one.node, one.figures.get("camera")): one for one in reports}
        return list(by_node.values())

    deadline = time.monotonic() + _TIMEOUT
    while time.monotonic() < deadline:
        if is_enough(newest()):
            time.sleep(then)
            break
        time.sleep(0.05)
    return newest()
