"""Boxes, masks and names over a picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from icub_recognition.views import TrackedObject

NAMED, UNKNOWN = (40, 200, 110), (255, 170, 40)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def caption(label: str | None, category: str | None, confidence: float) -> str:
    return f"{label} {confidence:.0%}" if label else f"unknown {category or ''}".strip()


def annotate(image: np.ndarray, objects: Iterable[tuple[TrackedObject, str, bool]]) -> np.ndarray:
    """Draws on a copy of the RGB picture. Each object comes with its caption and whether it is named."""
    canvas = image.copy()
    scale = max(image.shape[1] / 1100, 0.4)
    for tracked, text, is_named in objects:
        colour, box, view = NAMED if is_named else UNKNOWN, tracked.box.inside(canvas), tracked.view
        if not box.area:
            continue
        if view.mask is not None:
            mask = cv2.resize(view.mask[view.box.slices], box[2:], interpolation=cv2.INTER_NEAREST)
            outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(canvas, outlines, -1, (255, 255, 255), 1, cv2.LINE_AA, offset=box[:2])
        cv2.rectangle(canvas, box, colour, 2)
        (width, height), _ = cv2.getTextSize(text, _FONT, scale, 1)
        x, y = max(min(box.x - 1, canvas.shape[1] - width - 10), 0), max(box.y, height + 12)
        cv2.rectangle(canvas, (x, y - height - 12), (x + width + 10, y), colour, cv2.FILLED)
        cv2.putText(canvas, text, (x + 5, y - 7), _FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)
    return canvas
