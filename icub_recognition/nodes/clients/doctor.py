"""Looks at a running system, and says what is wrong with it and what to type next."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus

from icub_recognition.nodes.clients.client import Client
from icub_recognition.nodes.clients.statuses import collect_reports
from icub_recognition.nodes.common.reports import Report

_NODES = ("tracker", "acquisition", "recognition")
_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "note"}
_REPORT_PERIOD = 1.2  # seconds, within which a second tracker has reported too


class Finding(NamedTuple):
    level: str  # "ok", "note" or "FAULT"
    text: str


def examine(namespace: str) -> list[Finding]:
    with Client("doctor", namespace) as client:
        home = client.node.get_namespace().rstrip("/")

        def has_all(reports: list[Report]) -> bool:
            return all(_of_kind(reports, home, name) for name in _NODES)

        reports = collect_reports(client, has_all, then=_REPORT_PERIOD)
    if not any(_of_kind(reports, home, name) for name in _NODES):
        return [_why_none_answer(reports, home)]
    return [
        finding
        for name in _NODES
        for finding in _findings(_of_kind(reports, home, name), name, home)
    ]


def _of_kind(reports: list[Report], home: str, name: str) -> list[Report]:
    return [one for one in reports if one.namespace == home and one.node.partition("_")[0] == name]


def _why_none_answer(reports: list[Report], home: str) -> Finding:
    advice = "Start them: ros2 launch icub_recognition teach.launch.py (or icub-recognition run)"
    if others := sorted({one.namespace or "/" for one in reports}):
        advice = f"Some run elsewhere. Try: icub-recognition doctor namespace:={others[0]}"
    elif "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        advice = (
            f"Zenoh finds them only through its router: ros2 run rmw_zenoh_cpp rmw_zenohd. {advice}"
        )
    domain = os.environ.get("ROS_DOMAIN_ID", "0")
    return Finding("FAULT", f"No nodes answer in {home or '/'} on ROS_DOMAIN_ID {domain}. {advice}")


def _findings(reports: list[Report], name: str, home: str) -> Iterator[Finding]:
    if not reports:
        command = f"icub-recognition run nodes:={name}" + (f" namespace:={home}" if home else "")
        yield Finding("FAULT", f"{name}: not running, or still loading. Start it: {command}")
    for _, node, level, message, figures in reports:
        details = "".join(f"\n    {key}: {value}" for key, value in figures.items())
        yield Finding(_LEVELS.get(level, "FAULT"), f"{node}: {message}{details}")
        if figures.get("objects") == "0" and float(figures["rate (Hz)"]):
            advice = "Hold one out at arm's length, or try scene:=table."
            yield Finding("note", f"No object is in view. {advice}")
        if figures.get("objects known") == "0":
            advice = "Show an object, and run: icub-recognition talk"
            yield Finding("note", f"Nothing is taught yet. {advice}")
    if [one.node for one in reports].count("tracker") > 1:
        advice = "Start all but the first with camera_name:=NAME."
        yield Finding("note", f"Several trackers share their name and their topics. {advice}")
