"""A picture of one object: what the tracker cuts out, the memory keeps and the networks see."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from icub_recognition.errors import InputError
from icub_recognition.exposure import to_8_bits
from icub_recognition.files import read_limited

MAX_VIEW_SIDE = 320
MAX_IMAGE_PIXELS = 64_000_000
MAX_IMAGE_MEGABYTES = 400  # the size of that many pixels in 16-bit colour
IMAGE_SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
    ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip
_NOT_IN_OPENCV = ("AVIF", "GIF", "HEIF")
_SPECK = 0.15  # of the area of a mask's largest piece
_TOO_LARGE = f"past the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"

register_heif_opener()


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def scaled(self, across: float, down: float | None = None) -> "Box":
        down = down or across
        right, bottom = round((self.x + self.width) * across), round((self.y + self.height) * down)
        right, bottom = max(right, 1), max(bottom, 1)
        x, y = min(round(self.x * across), right - 1), min(round(self.y * down), bottom - 1)
        return Box(x, y, right - x, bottom - y)

    def square(self, side: int) -> "Box":
        """Returns a square with the same centre."""
        x, y = (round(centre - side / 2) for centre in self.centre)
        return Box(x, y, side, side)

    def grown(self, margin: int) -> "Box":
        x, y, width, height = self
        return Box(x - margin, y - margin, width + 2 * margin, height + 2 * margin)

    def intersection(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def inside(self, image: np.ndarray) -> "Box":
        return self.intersection(Box.around(image))

    def iou(self, other: "Box") -> float:
        shared = self.intersection(other).area
        return shared / max(self.area + other.area - shared, 1)

    @classmethod
    def from_roi(cls, roi: Any) -> "Box":
        return cls(roi.x_offset, roi.y_offset, roi.width, roi.height)

    @classmethod
    def around(cls, image: np.ndarray) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])


@dataclass(frozen=True, eq=False)
class View:
    image: np.ndarray  # RGB, the object with a margin
    mask: np.ndarray | None  # uint8 of the image's size, 255 on the object
    box: Box  # the object within the image

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray | None = None) -> "View":
        """Checks and cuts a user's picture. Without a mask, the object is the whole picture."""
        image = checked_rgb(image)
        if mask is None:
            return cls.cut(image, None, Box.around(image))
        mask = (np.asarray(mask) != 0).astype(np.uint8) * 255
        if mask.shape != image.shape[:2]:
            raise InputError(f"The mask has shape {mask.shape}, but its image {image.shape[:2]}.")
        if not mask.any():
            raise InputError("The mask is empty.")
        return cls.cut(image, mask, Box(*cv2.boundingRect(mask)))

    @classmethod
    def cut(cls, image: np.ndarray, mask: np.ndarray | None, box: Box) -> "View":
        """Cuts out a square around `box`, with a margin. `mask` covers `image`, at any size."""
        window = box.square(round(1.3 * max(box.width, box.height))).inside(image)
        crop = shrink(image[window.slices], MAX_VIEW_SIDE)
        size, scale = crop.shape[1::-1], min(MAX_VIEW_SIDE / max(window.width, window.height), 1)
        if mask is not None:
            # One warp both enlarges the mask to the image's resolution and cuts the window out.
            to_mask = np.array(mask.shape[::-1]) / image.shape[1::-1]
            step = to_mask * window[2:] / size
            offset = to_mask * window[:2] + step / 2 - 0.5
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            warp = np.c_[np.diag(step), offset]
            mask = cv2.warpAffine(mask, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            mask = cv2.compare(mask, 127, cv2.CMP_GT)
        inner = Box(box.x - window.x, box.y - window.y, box.width, box.height)
        return cls(crop, mask, inner.scaled(scale).inside(crop))

    def thumbnail(self, side: int = 16) -> np.ndarray:
        """Returns a tiny picture of the object, from 0 to 1, which shows whether it has turned."""
        small = resize(self.image[self.box.slices], (side, side)).astype(np.float32) / 255
        if self.mask is not None:
            small *= resize(self.mask[self.box.slices], (side, side))[..., None] / np.float32(255)
        return small

    @cached_property
    def colours(self) -> np.ndarray:
        mask = None if self.mask is None else self.mask[self.box.slices]
        return colour_histogram(self.image[self.box.slices], mask)

    def pack(self) -> "PackedView":
        options = [cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR]
        options.append(cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
        mask = b"" if self.mask is None else to_png(self.mask)
        return PackedView(to_jpeg(self.image, *options), mask, self.box)


class FoundAs(NamedTuple):
    """What a search took an object for."""

    object_id: int
    confidence: float


class Footprint(NamedTuple):
    """What one view shows of an object that stands on a surface, in the optical frame."""

    outline: np.ndarray  # (n, 3): the convex hull of its points, dropped onto what it stands on
    height: float
    is_cut_off: bool  # by the picture's edge


@dataclass(frozen=True, eq=False)
class TrackedObject:
    track_id: int
    box: Box  # in the left or colour image
    view: View
    position: np.ndarray | None = None  # metres, in the optical frame
    size: np.ndarray | None = None
    points: np.ndarray | None = None  # (n, 3), in metres
    found_as: FoundAs | None = None
    # A search or an earlier choice found it, so a take learns it only if it is asked for by its id.
    is_incidental: bool = False
    footprint: Footprint | None = None


class PackedView(NamedTuple):
    """A view as it is stored. Features come from this form, so they can always be made again."""

    jpeg: bytes
    mask_png: bytes  # empty without a mask
    box: Box

    def unpack(self) -> View:
        image = decode_picture(self.jpeg, cv2.IMREAD_COLOR)
        mask = decode_picture(self.mask_png, cv2.IMREAD_GRAYSCALE) if self.mask_png else None
        if max(image.shape[:2]) > MAX_VIEW_SIDE:
            raise InputError(f"A stored view may be {MAX_VIEW_SIDE} pixels wide or high at most.")
        fits = self.box.area > 0 and self.box.inside(image) == self.box
        if not fits or (mask is not None and mask.shape != image.shape[:2]):
            raise InputError("A view's box or mask does not fit its picture.")
        return View(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), mask, self.box)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resizes without aliasing. For uneven factors it is several times quicker than INTER_AREA."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        half = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def shrink(image: np.ndarray, longest_side: int) -> np.ndarray:
    """Keeps the aspect ratio, and never enlarges."""
    scale = min(longest_side / max(image.shape[:2]), 1)
    return resize(
        image, (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
    )


def without_specks(mask: np.ndarray) -> np.ndarray:
    """Returns a uint8 mask without the pieces that are much smaller than its largest."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(outline) for outline in outlines]
    least = _SPECK * max(areas, default=0)
    specks = [outline for outline, area in zip(outlines, areas, strict=True) if area < least]
    return cv2.drawContours(mask.copy(), specks, -1, 0, cv2.FILLED)


def colour_histogram(image: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """Returns a vector of unit length, so that a dot product compares two sets of colours."""
    colours = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
    ranges = [0, 256, 48, 208, 48, 208]
    counts = cv2.calcHist([colours], [0, 1, 2], mask, [3, 13, 13], ranges).ravel()
    return np.sqrt(counts / max(counts.sum(), 1))


def checked_rgb(image: np.ndarray) -> np.ndarray:
    """Returns a user's picture as an array, or raises an InputError that says what is wrong."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(
            "An image must be an RGB uint8 array of shape (height, width, 3), "
            f"not {image.dtype} of shape {image.shape}."
        )
    check_size(image.shape[1], image.shape[0])
    return image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(f"An image of {width}×{height} is {_TOO_LARGE}.")


def to_jpeg(rgb: np.ndarray, *options: int) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def to_png(grey: np.ndarray) -> bytes:
    return cv2.imencode(".png", grey)[1].tobytes()


def decode_picture(data: bytes | memoryview, flags: int) -> np.ndarray:
    """Decodes a JPEG, PNG or similar file, in OpenCV's channel order."""
    try:
        picture = Image.open(io.BytesIO(data))  # reads only the header, which needs no RAM
        check_size(*picture.size)
        if picture.format in _NOT_IN_OPENCV:
            upright = np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))
            is_colour = flags & cv2.IMREAD_COLOR
            return cv2.cvtColor(upright, cv2.COLOR_RGB2BGR if is_colour else cv2.COLOR_RGB2GRAY)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except Image.DecompressionBombError as error:
        raise InputError(f"The image is {_TOO_LARGE}.") from error
    except InputError:
        raise
    except (OSError, ValueError, EOFError, RuntimeError, SyntaxError, cv2.error):  # by the decoder
        image = None
    if image is None:
        raise InputError("The data is damaged, or not a picture.")
    return image


def read_picture(path: Path, flags: int) -> np.ndarray:
    try:
        return decode_picture(read_limited(path, MAX_IMAGE_MEGABYTES), flags)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def read_rgb(path: Path) -> np.ndarray:
    pixels = read_picture(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    return cv2.cvtColor(to_8_bits(pixels), cv2.COLOR_BGR2RGB)


def pictures_in(folder: Path, nested: bool = True) -> list[Path]:
    """Returns the picture files in name order, without hidden ones."""
    return sorted(
        path
        for path in folder.glob("**/*" if nested else "*")
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
