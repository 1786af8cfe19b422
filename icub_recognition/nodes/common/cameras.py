"""Tells the messages of several cameras apart, and knows which cameras are still sending."""

import time
from typing import Any

MAX_CAMERAS = 8
_SILENCE = 1.5  # seconds


def camera_of(message: Any) -> str:
    """Takes TrackedObjects or RecognizedObjects. Another detector's frame stands for its camera."""
    return message.camera or f"/{message.header.frame_id}"


class Cameras:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[Any, float]] = {}

    def add(self, message: Any) -> None:
        now = time.monotonic()
        alive = {name: one for name, one in self._latest.items() if now - one[1] < _SILENCE}
        self._latest = alive | {camera_of(message): (message, now)}

    def alive(self) -> dict[str, Any]:
        """Returns the newest message of each camera."""
        now = time.monotonic()
        return {
            name: message for name, (message, at) in self._latest.items() if now - at < _SILENCE
        }

    def main(self) -> Any:
        """Returns the newest message of the camera that the teacher faces, or None.

        That is the one without a camera_name. It goes by its topic, whose "/" sorts first.
        """
        alive = self.alive()
        return alive[min(alive)] if alive else None

    def is_main(self, message: Any) -> bool:
        return camera_of(message) <= min(self.alive(), default=camera_of(message))
