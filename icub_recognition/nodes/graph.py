"""Which nodes run, with which parameters: for teach.launch.py and `icub-recognition run` alike.

`ros2 launch` runs on the system's Python, so this imports nothing that lives in the venv.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from icub_recognition import settings
from icub_recognition.errors import InputError

SCRATCH_MEMORY = ":memory:"
SCRATCH_NOTE = "a scratch memory, which is not kept (name one with memory:=FILE)"
USER_ERROR = 2  # a node's exit status when starting it again would not help
OPTIONAL_NODES = ("console", "speech")  # the others go on without them
_SHORT_LIFE, _MOST_SHORT_LIVES = 120.0, 5  # seconds, and how many in a row
NODE_SETTINGS: dict[str, tuple[type, ...]] = {
    "tracker": (
        settings.SourceSettings,
        settings.CameraSettings,
        settings.TrackerSettings,
        settings.NetworkSettings,
    ),
    "acquisition": (settings.AcquisitionSettings, settings.NetworkSettings),
    "recognition": (settings.RecognitionSettings, settings.NetworkSettings, settings.WorldSettings),
    "console": (settings.ConsoleSettings, settings.NetworkSettings),
    "speech": (settings.SpeechSettings, settings.NetworkSettings),
}


def describe_nodes(values: dict[str, Any]) -> dict[str, list[str]]:
    """Returns the ROS arguments of each node that should run, from parsed settings."""
    launch = settings.select(settings.LaunchSettings, values)
    namespace = checked_namespace(launch.namespace)
    source = values.get("source", "")
    if source and not _is_live_camera(source) and not values.get("memory"):
        values = values | {"memory": SCRATCH_MEMORY}
    nodes = {}
    names = re.findall(r"[^\s,]+", launch.nodes.lower())
    if launch.console and "acquisition" in names:  # so that only one of several hosts serves it
        names.append("console")
    if launch.speech:
        names.append("speech")
    for name in names:
        if name not in NODE_SETTINGS:
            raise InputError(f"There is no node {name!r}; nodes takes {', '.join(NODE_SETTINGS)}.")
        own = {"use_sim_time", *settings.declared(*NODE_SETTINGS[name])}
        nodes[name] = ["-r", f"__ns:={namespace}"] if launch.namespace else []
        if name == "tracker" and values.get("camera_name"):
            nodes[name] += [
                "-r",
                f"__node:={settings.tracker_name(checked_name(values['camera_name']))}",
            ]
        for key in sorted(own & values.keys()):
            nodes[name] += ["-p", f"{key}:={_as_yaml(values[key])}"]
    if not nodes:
        raise InputError("nodes names no node.")
    return nodes


def checked_namespace(namespace: str) -> str:
    namespace = "/" + namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", namespace, re.ASCII):
        raise InputError(f"The namespace {namespace!r} may hold only letters, digits, _ and /.")
    return namespace


def checked_name(camera_name: str) -> str:
    if not re.fullmatch(r"([A-Za-z]\w*)?", camera_name, re.ASCII):
        raise InputError(f"camera_name {camera_name!r} may hold only letters, digits and _.")
    return camera_name


class Restarts:
    """Decides whether one node is started again. Times are seconds on a steady clock."""

    def __init__(self, now: float) -> None:
        self._started, self._short_lives = now, 0

    def is_worthwhile(self, status: int, now: float) -> bool:
        """Call it each time the node has ended."""
        is_short = now - self._started < _SHORT_LIFE
        self._started, self._short_lives = now, self._short_lives + 1 if is_short else 0
        return status != USER_ERROR and self._short_lives < _MOST_SHORT_LIVES


def _is_live_camera(source: str) -> bool:
    """Its name is enough, because the camera may be on another host, or not plugged in yet."""
    return source.startswith(("/dev/video", "/dev/v4l/")) or Path(source).is_char_device()


def _as_yaml(value: object) -> str:
    if isinstance(value, str):  # quoted, so that a file called 1.5 or "a: b" stays text
        return yaml.safe_dump(value, default_style='"', width=float("inf")).strip()
    return str(value).lower()
