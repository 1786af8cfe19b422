"""Lets the web server's threads call services, with fields that come from the page."""

from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from icub_recognition.errors import InputError
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.service_clients import MEMORY_SERVICES, ServiceClients

_TIMEOUT = 15.0  # seconds
_TEXTS = ("label", "new_label", "category", "text")
_NUMBERS = ("object_id", "into_id", "view_id", "change_id", "track_id", "limit")
_LISTS = ("view_ids", "box")


class Remote:
    def __init__(self, node: BaseNode) -> None:
        self._node = node
        names = "learn_object", "choose_object", "find_object", *MEMORY_SERVICES
        self.services = ServiceClients(node, names)

    def call(self, service: str, timeout: float = _TIMEOUT, /, **fields: Any) -> Any:
        return self.run(partial(self.services.call, service, timeout, **fields))

    def run[T](self, work: Callable[[], Awaitable[T]]) -> T:
        """Runs a coroutine on the executor's thread, and waits for it."""
        answer: Future[T] = Future()

        async def run() -> None:
            try:
                answer.set_result(await work())
            except Exception as error:  # it belongs to the thread that asked
                answer.set_exception(error)

        self._node.executor.create_task(run)
        return answer.result()


def checked(**fields: Any) -> dict[str, Any]:
    """rclpy aborts the process on a field of the wrong type, or on text that is not Unicode."""
    for name, value in fields.items():
        is_text = name in _TEXTS and isinstance(value, str) and value.encode() is not None
        is_list = name in _LISTS and isinstance(value, list) and all(map(_is_number, value))
        if not (is_text or is_list or (name in _NUMBERS and _is_number(value))):
            raise InputError(f"The field {name!r} cannot be {value!r}.")
    return fields


def _is_number(value: object) -> bool:
    return isinstance(value, int) and 0 <= value < 2**63
