"""Keeps up with many objects: follows those that were found, and searches what has changed."""

from collections.abc import Callable

import cv2
import numpy as np

from icub_recognition.camera.frame import SECOND
from icub_recognition.tracking.following import Follower
from icub_recognition.tracking.masks import disc, overlap
from icub_recognition.tracking.motion import differences, pixel_grid, thumbnail
from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.search_slot import Search, SearchSlot

# Takes the uint8 mask of the part of the picture that needs searching.
SearchPlanner = Callable[[np.ndarray], Search]
_PERIOD = SECOND // 2  # between searches, while the picture changes gradually
_PERIOD_WHEN_ROVING = 3 * SECOND  # once a moving camera's search has found nothing new
_ROVING = 3  # pixels by which the camera has moved since the last search
_VISIBLE, _FOLLOWED_WELL, _UNCHANGED = 0.55, 0.7, 0.85  # a follower's match
_SAME_PLACE = 0.4  # overlap
_HIDDEN_FOR = 3 * SECOND
# Shares of the picture:
_LEAST_CHANGE, _ABRUPT_CHANGE = 0.0003, 0.01
_HALF = np.diag([0.5, 0.5, 1])


class Survey:
    def __init__(self) -> None:
        self.slot = SearchSlot()
        self._followers: dict[Follower, int] = {}  # with the stamps at which they were last seen
        self._doubted: set[Follower] = set()  # those that the running search looks for again
        self._searched: np.ndarray | None = None  # the thumbnail of the last search
        self._camera = np.eye(3)  # its motion since then
        self._previous = np.empty(0)
        self._has_found_more = True  # in the last search
        self._has_moved = False  # since changes were last looked for

    def forget(self) -> None:
        """Makes the next search look at the whole picture, and replace all objects."""
        self._searched = None

    def update(self, observation: Observation, plan: SearchPlanner) -> list[Follower]:
        """Returns the objects that are visible."""
        self.slot.advance(observation)
        is_abrupt = self._follow(observation)
        self._merge(observation)
        if self.slot.problem:
            self.forget()
        is_urgent = is_abrupt or self._searched is None
        is_roving = not self._has_found_more and np.abs(self._camera[:2, 2]).max() > _ROVING
        is_following = all(one.match > _FOLLOWED_WELL for one in self._followers)
        period = _PERIOD_WHEN_ROVING if is_roving and is_following else _PERIOD
        if self.slot.is_free(observation, 0 if is_urgent else period):
            self._search_changes(observation, plan)
            self._merge(observation)
        return [one for one in self._followers if one.match > _VISIBLE]

    def _follow(self, observation: Observation) -> bool:
        """Returns whether something has come or gone that no motion explains, as at a cut."""
        motion, stamp = observation.motion, observation.frame.stamp
        if motion.is_break or not self._previous.size:  # the scene may be chosen in mid-stream
            self._followers, self._searched = {}, None
            self._previous = thumbnail(observation.image)
        for follower in self._followers:
            follower.advance(observation.image, motion)
        seen = {one: stamp if one.match > _VISIBLE else at for one, at in self._followers.items()}
        self._followers = {one: at for one, at in seen.items() if stamp - at < _HIDDEN_FOR}
        if motion.flow is None:
            return False
        self._camera, self._has_moved = motion.camera @ self._camera, True
        before, self._previous = self._previous, thumbnail(observation.image)
        places = motion.carry(pixel_grid(motion.flow.shape[:2])[::2, ::2].copy()) / 2
        moved_back = cv2.remap(
            self._previous, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return bool(np.mean(differences(moved_back, before, slack=2) > 0) > _ABRUPT_CHANGE)

    def _search_changes(self, observation: Observation, plan: SearchPlanner) -> None:
        if self._searched is not None and not self._has_moved:
            return
        now, self._has_moved = thumbnail(observation.image), False
        region = cv2.resize(self._changes(now), observation.image.shape[1::-1])
        if not region.any():
            return
        self._doubted = {one for one in self._followers if (one.mask & region).any()}
        for follower in self._doubted:
            region |= follower.mask
            if self._searched is None:
                follower.match = min(follower.match, _UNCHANGED)
        self._searched, self._camera = now, np.eye(3)
        self.slot.start(observation, plan(region))

    def _changes(self, now: np.ndarray) -> np.ndarray:
        """Marks what looks different, or was not in view, when it was last searched."""
        everything = np.full(now.shape[:2], 255, np.uint8)
        if self._searched is None:
            return everything
        camera, size = _HALF @ self._camera @ np.linalg.inv(_HALF), now.shape[1::-1]
        before = cv2.warpPerspective(self._searched, camera, size, borderMode=cv2.BORDER_REPLICATE)
        unseen = ~cv2.dilate(cv2.warpPerspective(everything, camera, size), disc(4))
        changed = differences(now, before, slack=1) | unseen
        return cv2.dilate(changed, disc(6)) * bool(np.mean(changed > 0) > _LEAST_CHANGE)

    def _merge(self, observation: Observation) -> None:
        if (found := self.slot.collect(observation)) is None:
            return

        def is_among(follower: Follower, others: list[Follower]) -> bool:
            return any(overlap(follower.mask, other.mask) > _SAME_PLACE for other in others)

        self._has_found_more = not all(is_among(one, list(self._followers)) for one in found)
        certain = [one for one in self._followers if one not in self._doubted]
        new = [one for one in found if not is_among(one, certain)]
        # What the search missed stays if it looks as it did, or may be behind a hand.
        missed = [
            one
            for one in self._doubted & self._followers.keys()
            if not _VISIBLE < one.match <= _UNCHANGED and not is_among(one, new)
        ]
        kept = {one: at for one, at in self._followers.items() if one in certain or one in missed}
        self._followers = kept | dict.fromkeys(new, observation.frame.stamp)
