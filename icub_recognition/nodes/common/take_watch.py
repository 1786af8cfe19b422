"""Follows `teacher/progress` for a client. Silence means that the acquisition node has died."""

import math
import time

from rclpy.node import Node

from icub_recognition.errors import OutcomeUnknownError
from icub_recognition.msg import TakeProgress

_SILENCE = 5.0  # seconds; a take reports at least once a second


class TakeWatch:
    def __init__(self, node: Node) -> None:
        self._latest = TakeProgress(), -math.inf
        node.create_subscription(TakeProgress, "teacher/progress", self._on_progress, 1)

    @property
    def running(self) -> TakeProgress | None:
        progress, received = self._latest
        return progress if progress.running and time.monotonic() - received < _SILENCE else None

    @property
    def was_cut_off(self) -> bool:
        return self._latest[0].running and not self.running

    def require_alive(self, since: float) -> None:
        """Raises if there has been no progress for too long, counted from `since` at the earliest."""
        if time.monotonic() - max(since, self._latest[1]) >= _SILENCE:
            raise OutcomeUnknownError(
                "The acquisition node does not answer, so it is not known whether the take was "
                "learnt. The history will show it."
            )

    def _on_progress(self, progress: TakeProgress) -> None:
        self._latest = progress, time.monotonic()
