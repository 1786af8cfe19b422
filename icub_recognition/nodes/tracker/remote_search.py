"""Searches for the taught objects through the recognition node, which has the memory."""

import threading

import numpy as np
from std_msgs.msg import Header

from icub_recognition import msg
from icub_recognition.camera.encodings import decode_colour
from icub_recognition.errors import Error
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import LATCHED, BaseNode
from icub_recognition.srv import RecognizeImage
from icub_recognition.tracking.following import Finding
from icub_recognition.views import Box, FoundAs, shrink

_LONGEST_SIDE = 1280  # pixels
_TIMEOUT = 120  # seconds; the first search also downloads and converts a network


class RemoteSearch:
    """Implements `tracking.tools.TaughtObjects`."""

    def __init__(self, node: BaseNode) -> None:
        self._client = node.create_client(RecognizeImage, "recognize_image")
        self._changes = 0
        node.create_subscription(msg.Change, "memory_changes", self._on_change, LATCHED)

    def version(self) -> object:
        return self._changes

    def find(self, image: np.ndarray) -> list[Finding]:
        """It blocks, so the executor's thread must not call it."""
        image = shrink(image, _LONGEST_SIDE)
        response = self._call(RecognizeImage.Request(image=messages.to_image(image, Header())))
        findings = []
        for one, part in zip(response.objects, response.masks, strict=True):
            mask = np.zeros(image.shape[:2], np.uint8)
            mask[Box.from_roi(one.roi).slices] = decode_colour(part)[..., 0]
            findings.append(Finding(mask, FoundAs(one.object_id, one.confidence)))
        return findings

    def _call(self, request: RecognizeImage.Request) -> RecognizeImage.Response:
        if self._client.service_is_ready():
            call, answered = self._client.call_async(request), threading.Event()
            call.add_done_callback(lambda _: answered.set())
            for _ in range(_TIMEOUT):
                if answered.wait(1) or not self._client.service_is_ready():
                    break
            self._client.remove_pending_request(call)
            if call.done() and call.result().success:
                return call.result()
            if call.done():
                raise Error(call.result().message)
        raise Error("The recognition node does not answer yet.")

    def _on_change(self, _: msg.Change) -> None:
        self._changes += 1
