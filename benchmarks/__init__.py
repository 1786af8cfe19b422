"""The measurements behind docs/benchmarks.md. Run them with `make bench`."""

from icub_recognition import use_one_thread_per_task

use_one_thread_per_task()
