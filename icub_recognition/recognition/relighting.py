"""Embeds a view for naming. One that is in doubt is tried again in its candidate's light."""

from dataclasses import replace

import cv2
import numpy as np

from icub_recognition.recognition.classifier import Classifier, Embedding
from icub_recognition.recognition.embedders import Embedder
from icub_recognition.recognition.embedders.colours import mean_colour
from icub_recognition.recognition.embedders.framing import frame_view
from icub_recognition.views import View

_IN_DOUBT = 0.9  # a confidence
_SIMILAR_SHAPE = 0.45  # a cosine; other light cannot make up for less
# Logarithms of gains. A lamp changes the brightness and the warmth, but hardly the tint.
_MOST_BRIGHTNESS, _MOST_WARMTH, _MOST_TINT, _LEAST_CHANGE = 0.9, 0.3, 0.04, 0.08


def embed_in_doubt(embedder: Embedder, classifier: Classifier, view: View) -> Embedding:
    first = Embedding(embedder.embed([view])[0], view.mask is not None)
    if not classifier.objects or classifier.answer([first]).confidence > _IN_DOUBT:
        return first
    similarity, views = classifier.closest_in_any_light(first.row)
    colours = embedder.blocks.colours
    gains = _gains(mean_colour(first.row[None, colours]), mean_colour(views[:, colours]))
    if similarity < _SIMILAR_SHAPE or np.abs(np.log(gains)).max() < _LEAST_CHANGE:
        return first
    second = with_detail_of(embedder, view, first._replace(gains=gains))
    before, after = (classifier.detail_distance(one.row, views) for one in (first, second))
    return second._replace(improvement=before - after) if after < before else first


def with_detail_of(embedder: Embedder, view: View, embedding: Embedding) -> Embedding:
    """Keeps the shape, which is costly and hardly depends on the light."""
    if embedding.gains is not None:
        view = replace(view, image=cv2.transform(view.image, np.diag(embedding.gains)))
    row = embedding.row.copy()
    row[embedder.blocks.detail] = embedder.detail([frame_view(view)])[0]
    return embedding._replace(row=row)


def _gains(colour: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    red, green, blue = change = np.log(wanted / colour)
    brightness = np.clip(change.mean(), -_MOST_BRIGHTNESS, _MOST_BRIGHTNESS)
    warmth = np.clip((red - blue) / 2, -_MOST_WARMTH, _MOST_WARMTH)
    tint = np.clip(green - change.mean(), -_MOST_TINT, _MOST_TINT)
    return np.exp(brightness + np.array([warmth - tint / 2, tint, -warmth - tint / 2]))
