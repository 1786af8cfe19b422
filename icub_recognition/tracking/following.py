"""Carries a mask from frame to frame, without a network. Every scene uses this follower."""

from itertools import count
from typing import Any, NamedTuple

import cv2
import numpy as np

from icub_recognition.tracking.motion import Motion
from icub_recognition.views import Box, resize

_POINTS = 48
_MARGIN = 2  # fine pixels of background, which give a plain object some contrast
_REACH = 4  # fine pixels by which the template corrects the flow
_FAIR_MATCH, _GOOD_MATCH = 0.5, 0.8
_ids = count(1)


class Finding(NamedTuple):
    """What a search found."""

    mask: np.ndarray  # uint8 of any size over the whole picture, 255 on the object
    details: Any = None  # whatever its segmenter wants to keep with it


class Follower:
    """Moves, turns and scales a mask with the optical flow, and checks it against its first look."""

    def __init__(self, image: np.ndarray, mask: np.ndarray, details: Any = None) -> None:
        """`mask` has the size of the RGB `image`, and is not empty."""
        self.id, self.mask, self.details = next(_ids), mask, details
        self.match = 1.0  # correlation with its first look; low if it is hidden, turned or gone
        window = Box(*cv2.boundingRect(mask)).grown(_MARGIN).inside(mask)
        self._template, self._shape = image[window.slices].copy(), mask[window.slices].copy()
        self._first_pose = self._pose = _shift(
            window.x, window.y
        )  # from the template to the picture
        self._resting_pose = self._pose  # where it would be if only the camera had moved
        points = cv2.findNonZero(self._shape).reshape(-1, 2)
        chosen = np.random.default_rng(0).integers(len(points), size=_POINTS)
        self._points = points[chosen].astype(np.float32)

    @classmethod
    def of(cls, image: np.ndarray, finding: Finding) -> "Follower | None":
        mask = cv2.compare(resize(finding.mask, image.shape[1::-1]), 100, cv2.CMP_GT)
        return cls(image, mask, finding.details) if mask.any() else None

    @property
    def scale(self) -> float:
        """Its size in the picture, relative to its first look."""
        return float(np.hypot(*self._pose[:2, 0]))

    @property
    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """Its middle in the picture, at first and now."""
        return self._placed(self._first_pose).mean(axis=0), self._placed(self._pose).mean(axis=0)

    def advance(self, image: np.ndarray, motion: Motion) -> None:
        if motion.flow is None:
            return
        match, pose = self._aligned(image, self._fitted(motion.carry(self._placed(self._pose))))
        if match < _GOOD_MATCH:  # a passing hand drags the flow along, but not the object
            at_rest = cv2.perspectiveTransform(
                self._placed(self._resting_pose)[None], motion.camera
            )
            self._resting_pose = self._fitted(at_rest[0])
            other_match, other_pose = self._aligned(image, self._resting_pose)
            if other_match > max(match, _FAIR_MATCH):
                match, pose = other_match, other_pose
        if match > _FAIR_MATCH:
            self._resting_pose = pose
        mask = cv2.warpAffine(self._shape, pose[:2], image.shape[1::-1])
        self.mask, self._pose = cv2.compare(mask, 127, cv2.CMP_GT), pose
        self.match = match if cv2.countNonZero(self.mask) else 0

    def _placed(self, pose: np.ndarray) -> np.ndarray:
        return cv2.transform(self._points[None], pose[:2])[0]

    def _fitted(self, places: np.ndarray) -> np.ndarray:
        fit, _ = cv2.estimateAffinePartial2D(self._points, places, method=cv2.LMEDS)
        return self._pose if fit is None else np.vstack([fit, [0, 0, 1]])

    def _aligned(self, image: np.ndarray, pose: np.ndarray) -> tuple[float, np.ndarray]:
        """Returns the best match near the pose, and the pose that has it."""
        size = np.add(self._shape.shape[::-1], 2 * _REACH).tolist()
        around = pose @ _shift(-_REACH, -_REACH)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(
            image, around[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        _, match, _, place = cv2.minMaxLoc(
            cv2.matchTemplate(window, self._template, cv2.TM_CCOEFF_NORMED)
        )
        return match, around @ _shift(*place) if match > _FAIR_MATCH else pose


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])
