"""The `recognize_image` service, which names the boxes in a caller's picture, or searches it."""

import threading
from functools import partial
from typing import Any

import numpy as np

from icub_recognition.camera.encodings import decode_colour
from icub_recognition.errors import Error, InputError
from icub_recognition.labels import counted
from icub_recognition.nodes.common import messages
from icub_recognition.nodes.common.base import BaseNode
from icub_recognition.nodes.common.workers import run_in_background
from icub_recognition.recognition import Answer, Recognizer
from icub_recognition.recognition.classifier import Candidate
from icub_recognition.srv import RecognizeImage
from icub_recognition.views import Box, View

_MOST_ROIS = 100
_MOST_CALLS = 4  # at one time


class ImageServer:
    def __init__(self, node: BaseNode, recognizer: Recognizer) -> None:
        self._node, self._recognizer = node, recognizer
        self._calls, self._one_at_a_time = 0, threading.Lock()
        node.serve(RecognizeImage, "recognize_image", self._on_call)

    async def _on_call(self, request: Any, response: Any) -> Any:
        self._calls += 1
        try:
            if self._calls > _MOST_CALLS:
                raise InputError(f"{_MOST_CALLS} pictures are waiting already. Try again later.")
            await self._node.result_of(run_in_background(partial(self._fill, request, response)))
            response.success = True
            response.message = f"{counted(len(response.objects), 'object')}."
        except Error as error:
            response.message = str(error)
        finally:
            self._calls -= 1
        return response

    def _fill(self, request: Any, response: Any) -> None:
        if len(request.rois) > _MOST_ROIS:
            raise InputError(f"A call may have {_MOST_ROIS} rois at most, not {len(request.rois)}.")
        image = decode_colour(request.image)
        with self._one_at_a_time:
            if request.rois:
                response.objects = [self._name(image, Box.from_roi(roi)) for roi in request.rois]
                return
            found = self._recognizer.find(image)
        for one in found:
            candidates = (Candidate(one.label, one.confidence),)
            answer = Answer(
                one.label, one.category, one.confidence, candidates, object_id=one.object_id
            )
            response.objects.append(messages.to_recognized(answer, roi=messages.to_roi(one.box)))
            mask = np.uint8(255) * one.mask[one.box.slices]
            response.masks.append(messages.to_image(mask, request.image.header))

    def _name(self, image: np.ndarray, box: Box) -> Any:
        if not box.inside(image).area:
            raise InputError(f"The roi {tuple(box)} is empty, or outside the image.")
        answer = self._recognizer.name(View.cut(image, None, box.inside(image)))
        return messages.to_recognized(answer, roi=messages.to_roi(box))
