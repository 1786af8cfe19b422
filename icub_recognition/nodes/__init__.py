"""The ROS side. Each node has a folder, whose `node.py` shows what it sets up.

A node converts messages and schedules work. What to do with a frame or a lesson is decided in the
other folders, which know nothing of ROS.
"""

import importlib
import os
import signal
import sys

from icub_recognition import use_one_thread_per_task
from icub_recognition.files import config_folder


def prepare_process() -> None:
    """Call before rclpy, NumPy and OpenCV start."""
    use_one_thread_per_task()
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        profile = str(config_folder() / "fastdds.xml")
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", profile)


def module_command(module: str) -> list[str]:
    """Like `python -P -m`, which Python 3.10 lacks: files in the working folder cannot hide ours."""
    run = f"import runpy; runpy.run_module({module!r}, run_name='__main__')"
    return [sys.executable, "-c", f"import sys; sys.path[:] = filter(None, sys.path); {run}"]


def main(name: str) -> int:
    """Runs one node, as its own process."""
    # Until the node spins, a signal ends the process at once. The memory survives a sudden end.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    prepare_process()
    from icub_recognition.nodes.common.base import spin

    return spin(
        name, getattr(importlib.import_module(f"{__name__}.{name}.node"), f"{name.title()}Node")
    )
