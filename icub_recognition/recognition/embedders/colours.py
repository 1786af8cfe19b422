"""A colour histogram of the object, which the networks' features largely ignore."""

import math
from collections.abc import Sequence

import numpy as np

from icub_recognition.recognition.embedders.framing import GRID, Framed
from icub_recognition.views import resize

_BINS = (11, 11, 4)  # red against green, yellow against blue, and brightness
COLOUR_COLUMNS = math.prod(_BINS)
_STRENGTH = np.clip(np.hypot(*(np.indices(_BINS)[:2] - 5)) - 2, 0, 2).ravel()  # 0 near grey
_LOG_BRIGHTNESS = np.log([0.12, 0.35, 0.65, 1])  # of each bin


def embed_colours(views: Sequence[Framed]) -> np.ndarray:
    """Returns (views, COLOUR_COLUMNS), with rows of unit length."""
    return np.array([_histogram(view) for view in views])


def _histogram(view: Framed) -> np.ndarray:
    red, green, blue = resize(view.image, (GRID, GRID)).reshape(-1, 3).T.astype(np.float32)
    total = red + green + blue + 25
    places = 5 + 7 * (red - green) / total, 5 + 4 * (red + green - 2 * blue) / total, total / 263
    first, second, third = map(_share_among_bins, places, _BINS)
    rest = (second[:, None] * third).reshape(-1, GRID * GRID)
    counts = (first * view.soft_mask.ravel() ** 2) @ rest.T
    return np.sqrt(counts.ravel() / counts.sum())


def _share_among_bins(places: np.ndarray, bins: int) -> np.ndarray:
    """Returns (bins, pixels). Each pixel is divided between its two nearest bins."""
    centres = np.arange(bins, dtype=np.float32)[:, None]
    return np.maximum(1 - np.abs(np.clip(places, 0, bins - 1) - centres), 0)


def mean_colour(histograms: np.ndarray) -> np.ndarray:
    """Returns the mean red, green and blue of (views, COLOUR_COLUMNS), each raised a little from 0."""
    counts = (histograms.astype(np.float32) ** 2).sum(axis=0).reshape(_BINS)
    first, second, third = (np.average(places, weights=counts) for places in np.indices(_BINS))
    red_over_green, yellow_over_blue = (first - 5) / 7, (second - 5) / 4
    blue = (1 - yellow_over_blue) / 3
    shares = np.array([(1 - blue + red_over_green) / 2, (1 - blue - red_over_green) / 2, blue])
    return np.maximum(263 * third * shares, 1)


def new_strong_colours(histograms: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Returns, for each histogram, how much of it is saturated colour that no known one has.

    Light and shade move the pale colours about, but they do not turn a black cup red.
    """
    return np.sqrt(np.maximum(_shares(histograms) - 2 * _shares(known).max(axis=0), 0) @ _STRENGTH)


def lost_contrast(histograms: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Returns, for each histogram, how much more evenly bright it is than any known one.

    A white bowl has no colour that a black and white cup lacks. One known view proves nothing.
    """

    def contrast(rows: np.ndarray) -> np.ndarray:
        by_brightness = _shares(rows).reshape(len(rows), -1, _BINS[2]).sum(axis=1)
        variance = by_brightness @ _LOG_BRIGHTNESS**2 - (by_brightness @ _LOG_BRIGHTNESS) ** 2
        return np.sqrt(variance.clip(0))

    lost = np.maximum(contrast(known).min() - contrast(histograms), 0)
    return lost * (len(known) - 1) / (len(known) + 1)


def _shares(histograms: np.ndarray) -> np.ndarray:
    counts = histograms.astype(np.float32) ** 2
    return counts / counts.sum(axis=1)[:, None]
