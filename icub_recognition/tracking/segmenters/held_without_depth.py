"""The `held` scene for one plain camera: what a hand holds, or what moves before a still camera."""

from functools import partial

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.following import Finding
from icub_recognition.tracking.masks import overlap
from icub_recognition.tracking.motion import Motion, pixel_grid
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.placing import Placer
from icub_recognition.tracking.pursuit import Pursuit
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.vision.networks import ScenePicture
from icub_recognition.tracking.vision.recutting import describe, recut
from icub_recognition.tracking.vision.shown import PIXELS, SMALL, Signs, find_shown

_PERIOD, _PERIOD_WHEN_SURE = 0.3 * SECOND, 1.5 * SECOND  # between searches
_FADING = 0.4 * SECOND  # of the remembered motion
_MOVING = 2.5  # fine pixels within that time


class HeldWithoutDepth:
    def __init__(self) -> None:
        self._pursuit, self._placer = Pursuit(), Placer()
        self._own_motion, self._camera_motion = np.zeros((1, 1), np.float32), 0.0
        self._stamp = 0
        self._searched: int | None = None
        self._has_moved = True  # since the last search

    def segment(self, observation: Observation) -> list[Segment]:
        pursuit, stamp = self._pursuit, observation.frame.stamp
        pursuit.advance(observation)
        self._remember(observation.motion, stamp)
        is_sure = pursuit.visible and np.mean(pursuit.visible.mask > 0) > SMALL
        period = _PERIOD_WHEN_SURE if is_sure else _PERIOD
        if self._searched is None or (self._has_moved and stamp - self._searched >= period):
            moving, is_camera_still = self._own_motion > _MOVING, self._camera_motion < _MOVING
            followed = (
                Finding(pursuit.target.mask, pursuit.target.details) if pursuit.target else None
            )
            search = partial(_search, observation, moving, is_camera_still, followed)
            if pursuit.look(observation, search):
                self._searched, self._has_moved = stamp, False
        else:
            pursuit.look(observation)
        if problem := pursuit.slot.problem:
            observation.notes.append(
                f"Nothing is found, as `held` without depth lacks its networks. {problem}"
            )
        return self._placer.place(observation, [pursuit.visible] if pursuit.visible else [])

    def _remember(self, motion: Motion, stamp: int) -> None:
        """Keeps fading sums of how far the camera has moved, and each place apart from it."""
        kept, self._stamp = np.exp(-abs(stamp - self._stamp) / _FADING), stamp
        if motion.is_break:
            self._own_motion, self._camera_motion = np.zeros((1, 1), np.float32), 0.0
            self._searched = None
        own = camera = np.float32(0)
        if motion.flow is not None:
            self._has_moved = True
            places = pixel_grid(motion.flow.shape[:2])[::2, ::2].copy()
            with_camera = cv2.perspectiveTransform(places, motion.camera) - places
            own = np.linalg.norm(motion.flow[::2, ::2] - with_camera, axis=2)
            camera = np.linalg.norm(with_camera[::8, ::8], axis=2).mean()
        self._own_motion = kept * self._own_motion + own
        self._camera_motion = kept * self._camera_motion + float(camera)


def _search(
    observation: Observation, moving: np.ndarray, is_camera_still: bool, followed: Finding | None
) -> list[Finding]:
    networks, image = observation.tools.networks(), observation.frame.image
    picture = ScenePicture(networks, image, PIXELS)
    again = recut(networks, image, *followed) if followed else []
    signs = Signs(
        picture.fitted(np.uint8(255) * moving),
        is_camera_still,
        observation.ignored(picture.shape),
        picture.fitted(again[0].mask) if again else np.zeros(picture.shape, bool),
    )
    shown = find_shown(picture, signs)
    if shown is None:
        # The hand may be hidden behind the object, but an object that is left alone is not shown.
        is_attended = (picture.people.person > 0.5).mean() > 0.005 or signs.moving.any()
        return again if is_attended else []
    is_same = again and overlap(shown.coarse.view(np.uint8), signs.followed.view(np.uint8)) > 0.5
    return [describe(networks, image, shown.fine, again[0].details if is_same else None)]
