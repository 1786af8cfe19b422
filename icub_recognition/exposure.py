"""Brings pictures that are dim, or use little of their bit depth, into the usual range."""

import cv2
import numpy as np

_BRIGHT_ENOUGH = 130  # of the brightest parts
_MOST_GAIN = 16


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """Cameras put 10, 12 or 14 bits into 16 without scaling them. Floats go from 0 to 1."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, posinf=0).clip(0)
        return np.round(pixels * (255 / max(pixels.max(), 1))).astype(np.uint8)
    colours = pixels[..., :3] if pixels.ndim == 3 else pixels
    bits = max(int(colours.max()).bit_length(), 8)
    return (pixels.clip(0) >> (bits + bits % 2 - 8)).astype(np.uint8)


def gain_for(image: np.ndarray) -> float:
    """Returns the factor that a dim picture of a whole scene needs, and 1 for any other."""
    step = max(image.shape[:2]) // 100 + 1
    sample = image[::step, ::step]
    if np.count_nonzero(sample >= _BRIGHT_ENOUGH) > sample.size / 200:
        return 1
    return float(np.clip(_BRIGHT_ENOUGH / max(np.percentile(sample, 99.5), 1), 1, _MOST_GAIN))


def brightened(image: np.ndarray, gain: float | None = None) -> np.ndarray:
    gain = gain or gain_for(image)
    return image if gain == 1 else cv2.convertScaleAbs(image, alpha=gain)
