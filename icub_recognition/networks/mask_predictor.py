"""Masks for points and boxes in a picture, by Segment Anything."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import SAM_DECODER, SAM_ENCODER, Run
from icub_recognition.views import Box, resize, without_specks

_PIXELS = 640 * 480
_CELL, _FINE_CELL = 16, 4  # pixels for each cell of the encoder's coarse and fine maps
_TRAINED_SIDE = 1024
_WINDOW = 20  # coarse cells; decoding this part of the picture takes a third of the time
_POINT, _BOX_CORNERS = (1,), (2, 3)


@dataclass(frozen=True, eq=False)
class Mask:
    logits: np.ndarray  # (height / 4, width / 4) of the scaled picture; positive on the object
    quality: float  # SAM's own estimate of its IoU, from 0 to 1

    @classmethod
    def of(cls, coarse: np.ndarray, quality: float) -> "Mask":
        return cls(np.where(coarse, np.float32(4), np.float32(-4)), quality)

    @cached_property
    def coarse(self) -> np.ndarray:
        """The mask as booleans, at the size of `logits`, without specks."""
        return without_specks((self.logits > 0).view(np.uint8)).view(bool)

    @cached_property
    def stability(self) -> float:
        """How little the mask depends on its threshold, from 0 to 1."""
        return np.count_nonzero(self.logits > 1) / max(int(np.count_nonzero(self.logits > -1)), 1)

    @cached_property
    def area(self) -> int:
        """In cells of `coarse`."""
        return int(np.count_nonzero(self.coarse))

    def overlap(self, other: "Mask") -> int:
        return int(np.count_nonzero(self.coarse & other.coarse))

    def iou(self, other: "Mask") -> float:
        shared = self.overlap(other)
        return shared / max(self.area + other.area - shared, 1)

    @cached_property
    def fine(self) -> np.ndarray:
        """The mask as uint8 with 255 on the object, at the size of the scaled picture, without specks."""
        logits = cv2.resize(self.logits, None, fx=_FINE_CELL, fy=_FINE_CELL)
        return without_specks(cv2.compare(logits, 0, cv2.CMP_GT))

    def box_in(self, image: np.ndarray) -> Box:
        """Returns the tight box in the pixels of the original picture, or any other size of it."""
        across, down = np.divide(image.shape[1::-1], self.fine.shape[::-1])
        return Box(*cv2.boundingRect(self.fine)).scaled(across, down).inside(image)


class EncodedPicture:
    """Answers any number of prompts. Their coordinates are (x, y), from 0 to 1 over the picture."""

    def __init__(self, maps: list[np.ndarray], decode: Run) -> None:
        self._maps, self._decode = maps, decode
        self._cells = np.array(maps[-1].shape[:1:-1])  # across and down
        self.shape: tuple[int, ...] = maps[0].shape[2:]  # of its masks' logits

    def masks_at(self, point: np.ndarray) -> list[Mask]:
        """Returns three masks that hold the point: typically a part, the object, and more."""
        return self._masks(np.array([point]), _POINT)

    def masks_in(self, top_left: np.ndarray, bottom_right: np.ndarray) -> list[Mask]:
        """Returns three masks for the object that fills a box."""
        return self._masks(np.array([top_left, bottom_right]), _BOX_CORNERS)

    def masks_around(self, region: np.ndarray) -> list[Mask]:
        """Like `masks_in`, for the box of a mask of any size over the picture."""
        x, y, width, height = cv2.boundingRect(region.view(np.uint8))
        corners = np.array([[x, y], [x + width, y + height]]) / region.shape[::-1]
        return self.masks_in(*corners)

    def completed(self, mask: Mask) -> Mask:
        """Prompts with the mask's box, which completes an object of which a point gave a large part."""
        best = max(
            self.masks_around(cv2.dilate(mask.coarse.view(np.uint8), None)),
            key=lambda one: one.quality,
        )
        # SAM rates a mask from a box highly even if that box is around no whole object.
        return Mask(best.logits, (best.quality + mask.quality) / 2)

    def _masks(self, points: np.ndarray, labels: tuple[int, ...]) -> list[Mask]:
        cells, whole = points * self._cells, Box(0, 0, *self._cells.tolist())
        size = np.minimum(_WINDOW, self._cells)
        corner = np.clip(np.round(cells.mean(axis=0) - size / 2), 0, self._cells - size)
        window = Box(*corner.astype(int).tolist(), *size.tolist())
        if (np.ptp(cells, axis=0) < size - 2).all():
            masks = self._decode_window(window, cells, labels)
            if not any(mask.quality > 0.5 and _is_cut_off(mask, window) for mask in masks):
                return masks
        return self._decode_window(whole, cells, labels)

    def _decode_window(self, window: Box, cells: np.ndarray, labels: tuple[int, ...]) -> list[Mask]:
        crops = [
            np.ascontiguousarray(features[(..., *window.scaled(scale).slices)])
            for features, scale in zip(self._maps, (4, 2, 1), strict=True)
        ]
        rows, columns = np.mgrid[window.slices] + 0.5
        places = self._to_trained_pixels(np.dstack([columns, rows])[None])
        logits, qualities = self._decode(
            *crops, places, self._to_trained_pixels(cells), np.array(labels)
        )
        whole = np.full((len(logits), *self._maps[0].shape[2:]), -20, np.float32)
        whole[(..., *window.scaled(4).slices)] = logits
        return [Mask(*pair) for pair in zip(whole, qualities.tolist(), strict=True)]

    def _to_trained_pixels(self, cells: np.ndarray) -> np.ndarray:
        """Centres the picture in SAM's square without stretching it.

        The decoder then sees the spacing of cells that it was trained on, and a picture of 640 pixels
        gives masks as good as one of 1024 does, at a third of the cost.
        """
        return ((cells - self._cells / 2) * _CELL + _TRAINED_SIDE / 2).astype(np.float32)


class MaskPredictor:
    """It is safe to use from several threads."""

    def __init__(self, models: Path | None, device: str) -> None:
        self._encode = load_runner(SAM_ENCODER, models, device).run
        self._decode = load_runner(SAM_DECODER, models, device).run

    def encode(self, image: np.ndarray, pixels: int = _PIXELS) -> EncodedPicture:
        """Takes an RGB uint8 picture of any size, and scales it to this area. It is the slow step."""
        scaled = resize_to_area(image, pixels, multiple=2 * _CELL, longest=_TRAINED_SIDE)
        return EncodedPicture(self._encode(scaled[None]), self._decode)


def resize_to_area(image: np.ndarray, pixels: int, multiple: int, longest: int) -> np.ndarray:
    """Keeps the aspect ratio as far as sides that are multiples of `multiple` allow."""
    height, width = image.shape[:2]
    scale = min(math.sqrt(pixels / (width * height)), longest / max(width, height))
    across, down = (multiple * max(round(side * scale / multiple), 1) for side in (width, height))
    return resize(image, (across, down))


def _is_cut_off(mask: Mask, window: Box) -> bool:
    """Whether the mask touches a side of the window that is not a side of the picture."""
    box = Box(*cv2.boundingRect(mask.coarse.view(np.uint8))).grown(1).inside(mask.logits)
    return bool(mask.area) and box.intersection(window.scaled(4)) != box
