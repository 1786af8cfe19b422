"""What the page says about the other nodes, from their diagnostics."""

import time

from diagnostic_msgs.msg import DiagnosticArray

from icub_recognition.nodes.common.base import ERROR, BaseNode
from icub_recognition.nodes.common.reports import Report, reports_in
from icub_recognition.nodes.graph import SCRATCH_NOTE

_STALE = 3.0  # seconds


class Health:
    def __init__(self, node: BaseNode) -> None:
        self._namespace = node.get_namespace().rstrip("/")
        self._latest: dict[str, tuple[Report, float]] = {}  # by node
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def state(self) -> dict[str, object]:
        recognition, _ = self._latest.get("recognition", (None, 0))
        figures = recognition.figures if recognition else {}
        return {
            "health": self._health(figures),
            "is_scratch": figures.get("memory") == SCRATCH_NOTE,
        }

    def _health(self, figures: dict[str, str]) -> dict[str, str]:
        for kind in ("tracker", "recognition", "acquisition"):
            status = self._fresh(kind)
            if not status and kind == "tracker" and float(figures.get("rate (Hz)", 0)):
                continue  # another detector has taken its place
            if not status or status.level == ERROR or status.message.startswith("Paused"):
                problem = status.message if status else f"The {kind} node is not running."
                return {"summary": "Not recognising", "problem": problem}
        parts = [
            f"{float(figures['rate (Hz)']):.0f} frames/s",
            f"{figures['skipped frames']} skipped",
        ]
        if (tracker := self._fresh("tracker")) and tracker.message != "Running.":
            parts.append(tracker.message)
        return {"summary": " · ".join(parts), "problem": ""}

    def _fresh(self, kind: str) -> Report | None:
        """Of several trackers, the first by name has the main camera."""
        for name, (status, received) in sorted(self._latest.items()):
            if name.startswith(kind) and time.monotonic() - received < _STALE:
                return status
        return None

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        for report in reports_in(array):
            if report.namespace == self._namespace:
                self._latest[report.node] = report, time.monotonic()
