"""Teach a robot objects by showing them."""

import os
import pkgutil

# From the checkout's root, this folder would hide the messages that colcon generated elsewhere.
__path__ = pkgutil.extend_path(__path__, __name__)


def use_one_thread_per_task() -> None:
    """Call before NumPy and OpenCV are imported: their thread pools spin, and starve other nodes."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
