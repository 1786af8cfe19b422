"""Changes a memory through the services of the recognition node that is its writer."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from icub_recognition.errors import Error, OutcomeUnknownError, StoreError
from icub_recognition.nodes.clients.client import Client
from icub_recognition.nodes.clients.statuses import collect_reports
from icub_recognition.nodes.common.messages import to_packed
from icub_recognition.nodes.common.reports import Report
from icub_recognition.nodes.common.service_clients import MEMORY_SERVICES
from icub_recognition.views import View

_TIMEOUT = 600.0  # seconds; an import embeds all its views before it answers


class RunningMemory:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace = client, namespace

    def call(self, service: str, **fields: Any) -> str:
        """Returns the node's message, or raises it as an Error."""
        name = f"{self._namespace}/{service}"
        call = self._client.start_call(MEMORY_SERVICES[service], name, **fields)
        try:
            self._client.wait_for(
                lambda: call.done() or not self._client.is_served(name), name, _TIMEOUT
            )
        except Error:
            call.cancel()
        if not (response := call.result()):
            raise OutcomeUnknownError(
                "The recognition node did not answer. `objects history` shows whether the change was made."
            )
        if not response.success:
            raise Error(response.message)
        return response.message

    def learn(
        self,
        label: str,
        images: Iterable[np.ndarray],
        category: str,
        masks: Iterable[np.ndarray | None],
    ) -> None:
        views = [to_packed(View.of(*pair).pack()) for pair in zip(images, masks, strict=True)]
        self.call("learn_views", label=label, category=category, views=views, commit=True)


@contextmanager
def running_memory(memory: Path) -> Iterator[RunningMemory]:
    """Finds the node by the file that it reports, so that no other robot's memory is changed."""
    wanted = {"memory": str(memory.resolve()), "host": socket.gethostname()}

    def writers(reports: list[Report]) -> list[Report]:
        return [one for one in reports if wanted.items() <= one.figures.items()]

    with Client("objects") as client:
        if not (found := writers(collect_reports(client, lambda reports: bool(writers(reports))))):
            raise StoreError(
                f"Cannot change the memory {memory}: another program is its writer, and no "
                "recognition node on this ROS_DOMAIN_ID says that it has it."
            )
        yield RunningMemory(client, found[0].namespace)
