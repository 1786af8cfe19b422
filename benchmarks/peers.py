"""Two published ways to find taught objects, to compare the search with."""

from itertools import product
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.scenes import Detection, Lessons
from icub_recognition.networks import mask_predictor
from icub_recognition.networks.mask_predictor import Mask, MaskPredictor
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.sameness import unit
from icub_recognition.views import Box, View


class SiftAndHomography:
    """The recipe of find-object: match keypoints to each taught picture, and fit a homography."""

    def __init__(self, lessons: Lessons) -> None:
        self._sift, self._views = cv2.SIFT.create(), []
        for label, pairs in lessons.items():
            for image, mask in pairs:
                points, codes = self._sift.detectAndCompute(image, mask.astype(np.uint8))
                outline = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
                if len(points) >= 6:
                    self._views.append((label, cv2.KeyPoint.convert(points), codes, outline))

    def find(self, image: np.ndarray) -> list[Detection]:
        keypoints, codes = self._sift.detectAndCompute(image, None)
        points, best = cv2.KeyPoint.convert(keypoints), {}
        for label, own_points, own_codes, outline in self._views:
            pairs = cv2.BFMatcher().knnMatch(own_codes, codes, 2)
            matches = [(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.8 * b.distance]
            if len(matches) < 6:
                continue
            own, seen = map(list, zip(*matches, strict=True))
            homography, inliers = cv2.findHomography(own_points[own], points[seen], cv2.RANSAC, 3)
            if homography is not None and inliers.sum() >= max(6, best.get(label, (0, 0))[1]):
                corners = cv2.perspectiveTransform(
                    outline.reshape(-1, 1, 2).astype(np.float32), homography
                )
                box = Box(*cv2.boundingRect(corners.clip(-1e4, 1e4))).inside(image)
                best[label] = Detection(label, float(inliers.sum()), box)
        return sorted(best.values(), key=lambda one: -one.confidence)


def cnos(recognizer: Recognizer, predictor: MaskPredictor, image: np.ndarray) -> list[Detection]:
    """CNOS's recipe on our networks: masks for 32×32 points at 1024 pixels, each one embedded.

    A mask gets the object whose five nearest views are most like it in DINOv2's class token.
    """
    masks: list[Mask] = []
    picture = predictor.encode(image, pixels=1024 * 768)
    with patch.object(mask_predictor, "_WINDOW", 64):  # each prompt decodes the whole picture
        for point in product((np.arange(32) + 0.5) / 32, repeat=2):
            masks += [
                m for m in picture.masks_at(np.array(point)) if m.quality > 0.7 and m.area > 15
            ]
    distinct: list[Mask] = []
    for mask in sorted(masks, key=lambda one: -one.quality):
        if all(mask.iou(other) < 0.7 for other in distinct):
            distinct.append(mask)
    kind, detections = recognizer.embedder.blocks.kind, []
    for mask in distinct:
        box = mask.box_in(image)
        row = unit(recognizer.embedder.embed([View.cut(image, mask.fine, box)])[0, kind])
        scores = {
            known.label: float(np.sort(unit(views[:, kind]) @ row)[-5:].mean())
            for known, views in recognizer.classifier.taught_rows()
        }
        detections.append(Detection(*max(scores.items(), key=lambda pair: pair[1]), box))
    return sorted(detections, key=lambda one: -one.confidence)
