"""Pixels from Image and CompressedImage messages, whether rclpy or a bag reader made them."""

import struct
from typing import Any

import cv2
import numpy as np

from icub_recognition.errors import InputError
from icub_recognition.exposure import to_8_bits
from icub_recognition.views import check_size, decode_picture

# ROS names a Bayer pattern by its first row, and OpenCV by its second.
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2RGB,
    "bayer_bggr": cv2.COLOR_BayerRG2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGR2RGB,
    "bayer_grbg": cv2.COLOR_BayerGB2RGB,
}
_LAYOUTS = {  # channels, and the conversion to RGB
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    **{name: (1, conversion) for name, conversion in _BAYER.items()},
}
_OPENCV_ORDER = {1: "mono", 3: "bgr", 4: "bgra"}
_COLOUR = {
    **{f"{name}{n}": (n, *layout) for name, layout in _LAYOUTS.items() for n in (8, 16)},
    **{f"{n}uc{c}": (n, *_LAYOUTS[name]) for c, name in _OPENCV_ORDER.items() for n in (8, 16)},
    **dict.fromkeys(("uyvy", "yuv422"), (8, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (8, 2, cv2.COLOR_YUV2RGB_YUY2)),
}
_PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
_DEPTH = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_DEPTH_HEADER = struct.Struct("<iff")  # a format number, then A and B of depth = A / (v - B)


def decode_colour(message: Any) -> np.ndarray:
    """Returns (height, width, 3) RGB uint8."""
    try:
        if hasattr(message, "format"):
            return _decompress_colour(message)
        encoding = message.encoding.lower()
        if encoding in _PLANAR:
            planes = _pixels(message, "u1", 1, rows=message.height * 3 // 2)
            return cv2.cvtColor(planes, _PLANAR[encoding])
        if encoding not in _COLOUR:
            raise InputError(f"The encoding {message.encoding!r} is not one of a colour image.")
        bits, channels, conversion = _COLOUR[encoding]
        return _to_rgb(_pixels(message, f"u{bits // 8}", channels), conversion)
    except cv2.error as error:
        raise InputError("The image's size or channels do not fit its encoding.") from error


def decode_depth(message: Any, scale: float) -> np.ndarray:
    """Returns float32 metres, with 0 where unknown. `scale` is the unit of integer depth."""
    if hasattr(message, "format"):
        values = _decompress_depth(message)
    elif message.encoding.lower() in _DEPTH:
        values = _pixels(message, _DEPTH[message.encoding.lower()], 1)
    else:
        raise InputError(f"Depth must be 16UC1, mono16 or 32FC1, not {message.encoding!r}.")
    return to_metres(values, scale)


def to_metres(values: np.ndarray, scale: float) -> np.ndarray:
    if values.dtype.kind == "u":
        return np.multiply(values, scale, dtype=np.float32)
    return np.where((values > 0) & (values < 1e6), values, 0).astype(np.float32, copy=False)


def holds_depth(message: Any, topic: str) -> bool:
    description = (message.format if hasattr(message, "format") else message.encoding).lower()
    if description.startswith(("16uc1", "32fc1", "64fc1")) or "compresseddepth" in description:
        return True
    return "depth" in topic.lower() and not description.startswith(("rgb", "bgr", "jpeg", "yu"))


def _pixels(message: Any, kind: str, channels: int, rows: int | None = None) -> np.ndarray:
    rows, width = rows or message.height, message.width
    check_size(width, rows)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    pixel = channels * dtype.itemsize
    step = message.step or width * pixel
    if not rows * width or step < width * pixel or len(message.data) < rows * step:
        raise InputError(
            f"The data is too short: a {width}×{message.height} {message.encoding} image with "
            f"step {message.step} came with {len(message.data)} bytes."
        )
    strides = step, pixel, dtype.itemsize
    pixels = np.ndarray((rows, width, channels), dtype, message.data, strides=strides)
    return np.ascontiguousarray(pixels if channels > 1 else pixels[..., 0], kind)


def _to_rgb(pixels: np.ndarray, conversion: int | None) -> np.ndarray:
    pixels = to_8_bits(pixels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _decompress_colour(message: Any) -> np.ndarray:
    """The format is "jpeg", or like "rgb8; jpeg compressed bgr8": the source, then the payload."""
    pixels = decode_picture(message.data, cv2.IMREAD_UNCHANGED)
    source, _, payload = message.format.lower().partition(";")
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    layout = _OPENCV_ORDER[channels]
    if channels == 1 and source.startswith("bayer"):
        layout = source.rstrip("0123456789 ")
    elif channels > 1 and " rgb" in payload:
        layout = "rgb" if channels == 3 else "rgba"
    return _to_rgb(pixels, _LAYOUTS.get(layout, _LAYOUTS["mono"])[1])


def _decompress_depth(message: Any) -> np.ndarray:
    description, data = message.format.lower(), bytes(message.data)
    has_header = "compresseddepth" in description and not data.startswith(b"\x89PNG")
    payload = data[_DEPTH_HEADER.size :] if has_header else data
    is_rvl = "rvl" in description
    values = _decode_rvl(payload) if is_rvl else decode_picture(payload, cv2.IMREAD_UNCHANGED)
    if values.ndim != 2 or values.dtype == np.uint8:
        raise InputError(
            f"The depth was squeezed into an 8-bit picture ({message.format!r}), which loses the "
            "distances. Use the raw or the compressedDepth topic."
        )
    if not (has_header and description.startswith("32fc1")):
        return values
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, a / (values.astype(np.float32) - b), 0)


def _decode_rvl(data: bytes) -> np.ndarray:
    """Decodes RVL: runs of zeros and of zigzag deltas, stored as base-8 digits in nibbles."""
    try:
        width, height = struct.unpack_from("<II", data)
        check_size(width, height)
        octets = np.frombuffer(data, "<u4", offset=8).astype(">u4").view(np.uint8)
        nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel().astype(np.int64)
        starts = np.flatnonzero(np.r_[True, nibbles[:-1] < 8])
        place = np.arange(len(nibbles)) - np.repeat(starts, np.diff(starts, append=len(nibbles)))
        numbers = np.add.reduceat((nibbles & 7) << (3 * place), starts)
        deltas, valid = np.zeros(width * height, np.int64), np.zeros(width * height, bool)
        pixel = cursor = 0
        while pixel < width * height:
            zeros, count = map(int, numbers[cursor : cursor + 2])
            run = slice(pixel + zeros, pixel + zeros + count)
            deltas[run], valid[run] = numbers[cursor + 2 : cursor + 2 + count], True
            pixel, cursor = run.stop, cursor + 2 + count
    except (struct.error, ValueError, IndexError) as error:
        raise InputError("The RVL depth image is damaged.") from error
    values = np.cumsum((deltas >> 1) ^ -(deltas & 1)) * valid
    return values.astype(np.uint16).reshape(height, width)
