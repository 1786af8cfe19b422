"""Our nodes' reports on /diagnostics, as their readers see them."""

from collections.abc import Iterator
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray

STATUS_PREFIX = "icub_recognition: "  # the node's full name follows


class Report(NamedTuple):
    namespace: str  # without a slash at its end
    node: str
    level: bytes
    message: str
    figures: dict[str, str]


def reports_in(array: DiagnosticArray) -> Iterator[Report]:
    for status in array.status:
        if status.name.startswith(STATUS_PREFIX):
            namespace, _, node = status.name.removeprefix(STATUS_PREFIX).rpartition("/")
            figures = {entry.key: entry.value for entry in status.values}
            yield Report(namespace, node, status.level, status.message, figures)
