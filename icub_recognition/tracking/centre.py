"""The `centre` scene, for one plain camera: whatever is in the middle of the view."""

import cv2
import numpy as np

from icub_recognition.tracking.blobs import Blob
from icub_recognition.tracking.depth import fine_size
from icub_recognition.views import Box


def find_central(image: np.ndarray) -> list[Blob]:
    width, height = fine_size(image)
    side = round(0.7 * min(width, height))
    return [Blob(Box((width - side) // 2, (height - side) // 2, side, side))]


def has_detail(image: np.ndarray) -> bool:
    """False for a blank, saturated or wholly blurred picture, which is best left without objects."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    edges = cv2.convertScaleAbs(cv2.Laplacian(cv2.blur(grey, (3, 3)), cv2.CV_16S, ksize=3))
    return cv2.countNonZero(cv2.compare(edges, 24, cv2.CMP_GT)) > 0.001 * grey.size
