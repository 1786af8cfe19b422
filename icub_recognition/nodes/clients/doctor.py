"""Looks at a running system, and says what is wrong with it and what to type next."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from icub_recognition.nodes.clients.client import Client

_NODES = ("tracker", "acquisition", "recognition")
_TIMEOUT = 4.0  # seconds, for discovery and for each node's next report


class Finding(NamedTuple):
    level: str  # "ok", "note" or "FAULT"
    text: str


def examine(namespace: str) -> list[Finding]:
    with Client("doctor", namespace) as client:
        reports = client.listen(DiagnosticArray, "/diagnostics")
        home = client.node.get_namespace().rstrip("/")
        deadline = time.monotonic() + _TIMEOUT
        statuses: dict[str, DiagnosticStatus] = {}
        while time.monotonic() < deadline and not all(f"{home}/{n}" in statuses for n in _NODES):
            time.sleep(0.1)
            statuses = {
                status.name.removeprefix("icub_recognition: "): status
                for report in reports.copy()
                for status in report.status
                if status.name.startswith("icub_recognition: ")
            }
    return list(_findings(statuses, home))


def _findings(statuses: dict[str, DiagnosticStatus], home: str) -> Iterator[Finding]:
    own = {name: statuses[f"{home}/{name}"] for name in _NODES if f"{home}/{name}" in statuses}
    if not own:
        others = sorted({name.rpartition("/")[0] or "/" for name in statuses})
        advice = (
            "Start them: ros2 launch icub_recognition teach.launch.py (or icub-recognition run)"
        )
        if others:
            advice = f"Some run elsewhere. Try: icub-recognition doctor namespace:={others[0]}"
        domain = os.environ.get("ROS_DOMAIN_ID", "0")
        yield Finding(
            "FAULT", f"No nodes answer in {home or '/'} on ROS_DOMAIN_ID {domain}. {advice}"
        )
        return
    for name in _NODES:
        if name not in own:
            command = f"icub-recognition run nodes:={name}" + (
                f" namespace:={home}" if home else ""
            )
            yield Finding("FAULT", f"{name}: not running, or still loading. Start it: {command}")
            continue
        figures = {entry.key: entry.value for entry in own[name].values}
        level = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "note"}.get(
            own[name].level, "FAULT"
        )
        details = "".join(f"\n    {key}: {value}" for key, value in figures.items())
        yield Finding(level, f"{name}: {own[name].message}{details}")
        if figures.get("objects") == "0" and float(figures["rate (Hz)"]):
            yield Finding(
                "note", "No object is in view. Hold one out at arm's length, or try scene:=table."
            )
        if figures.get("objects known") == "0":
            yield Finding(
                "note", "Nothing is taught yet. Show an object, and run: icub-recognition talk"
            )
