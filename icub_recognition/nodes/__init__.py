"""The ROS side. Each node has a folder, whose `node.py` shows what it sets up.

A node converts messages and schedules work. What to do with a frame or a lesson is decided in the
other folders, which know nothing of ROS.
"""

import importlib
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from icub_recognition import use_one_thread_per_task
from icub_recognition.files import cache_folder, config_folder, new_file

# Fast DDS 3 reads the first, and Fast DDS 2 the second.
_PROFILE_VARIABLES = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
_ROOMY = 200 * 2**20  # bytes of shared memory


def prepare_process() -> None:
    """Call before rclpy, NumPy and OpenCV start."""
    use_one_thread_per_task()
    profile = next(filter(None, map(os.environ.get, _PROFILE_VARIABLES)), None) or _own_profile()
    for name in _PROFILE_VARIABLES:
        os.environ.setdefault(name, str(profile))


def _own_profile() -> Path:
    """Each process reserves its segment whole, and Docker gives all of them 64 MB by default."""
    profile = config_folder() / "fastdds.xml"
    with suppress(OSError):
        if shutil.disk_usage("/dev/shm").total < _ROOMY:
            small = cache_folder() / "fastdds-small.xml"
            small.parent.mkdir(parents=True, exist_ok=True)
            with new_file(small, overwrite=True, private=False) as draft:
                draft.write_text(profile.read_text().replace(str(16 * 2**20), str(5 * 2**20)))
            return small
    return profile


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
