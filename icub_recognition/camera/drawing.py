"""Boxes, masks and names over a picture."""

import re
from collections.abc import Iterable

import cv2
import numpy as np

from icub_recognition.camera.lettering import lettering
from icub_recognition.views import Box, TrackedObject

NAMED, UNKNOWN = (40, 200, 110), (255, 170, 40)
_TINT = 0.22  # of a mask


def caption(label: str | None, category: str | None, confidence: float) -> str:
    return f"{label} {confidence:.0%}" if label else f"unknown {category or ''}".strip()


def annotate(image: np.ndarray, objects: Iterable[tuple[TrackedObject, str, bool]]) -> np.ndarray:
    """Draws on a copy of the RGB picture. Each object comes with its caption and whether it is named."""
    canvas, captions = image.copy(), []
    for tracked, text, is_named in objects:
        colour, box, view = NAMED if is_named else UNKNOWN, tracked.box.inside(canvas), tracked.view
        if not box.area:
            continue
        if view.mask is not None:
            _draw_mask(canvas[box.slices], view.mask[view.box.slices], colour)
        cv2.rectangle(canvas, box, colour, 2)
        captions.append((box, text, colour))
    for box, text, colour in captions:
        _draw_caption(canvas, box, text, colour)
    return canvas


def _draw_mask(patch: np.ndarray, mask: np.ndarray, colour: tuple[int, int, int]) -> None:
    mask = cv2.resize(mask, patch.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    tinted = cv2.transform(patch, np.c_[(1 - _TINT) * np.eye(3), _TINT * np.array(colour)])
    cv2.copyTo(tinted, mask, patch)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(patch, outlines, -1, (255, 255, 255), 1, cv2.LINE_AA)


def _draw_caption(canvas: np.ndarray, box: Box, text: str, colour: tuple[int, int, int]) -> None:
    height = max(canvas.shape[1] // 30, 16)
    # The name's picture is cached, while the percentage changes from frame to frame.
    parts = filter(None, re.split(r"( \d+%)$", text))
    line = np.hstack([lettering(part, height, colour) for part in (" ", *parts, " ")])
    line = line[: canvas.shape[0], : canvas.shape[1]]
    rows, columns = line.shape[:2]
    x, y = max(min(box.x - 1, canvas.shape[1] - columns), 0), max(box.y - rows, 0)
    canvas[y : y + rows, x : x + columns] = line
