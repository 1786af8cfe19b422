"""The ROS side: parameters, topics and conversion around the core."""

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
    """`python -m` without the working folder, whose files would hide ours; `-P` needs 3.11."""
    run = f"import runpy; runpy.run_module({module!r}, run_name='__main__')"
    return [sys.executable, "-c", f"import sys; sys.path[:] = filter(None, sys.path); {run}"]


def main(name: str) -> int:
    """Runs one node, as its own process."""
    # Loading takes seconds, and leaves nothing to tidy up: the memory survives any sudden end.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    prepare_process()
    from icub_recognition.nodes.base import spin

    return spin(name, getattr(importlib.import_module(f"{__name__}.{name}"), f"{name.title()}Node"))
