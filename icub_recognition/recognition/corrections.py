"""Which stored views a correction is about: those that show the same object under another name."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from icub_recognition.memory.store import KnownObject, Store
from icub_recognition.recognition.classifier import Classifier
from icub_recognition.recognition.sameness import Limits, distances, group_views

# Distances, in the units of sameness.py:
_SAME_PICTURE = 0.18  # a look-alike is almost never this near
_POSSIBLE = 1.15  # views beyond this show another object
_AS_NEAR = 0.3  # other takes are included if they are within this margin of the nearest one


class Misfiled(NamedTuple):
    certain: list[int]  # view ids
    # Features cannot tell another side of one object from a look-alike, so the teacher is asked.
    doubtful: list[int]


def find_misfiled(
    store: Store,
    classifier: Classifier,
    rows: np.ndarray,
    limits: Limits,
    label_owner: KnownObject | None,
    followed_takes: Collection[str] = (),
) -> Misfiled:
    """`rows` are the features of the corrected object, the newest view first.

    `label_owner` already has the right name. `followed_takes` were learnt from an object that the
    tracker has followed without a break until now.
    """
    certain: list[int] = []
    doubtful: list[tuple[float, int, list[int]]] = []
    for known, stored in classifier.taught_rows():
        if label_owner and known.id == label_owner.id:
            continue
        apart = distances(stored, rows, limits)
        if apart.min() > _POSSIBLE:
            continue
        view_ids = np.array(store.view_ids(known.id))
        for take_id, take_views in store.takes_of(known.id).items():
            # A set of photos, or a take of format 1, may show more than one object.
            indices = np.searchsorted(view_ids, take_views)
            groups = group_views(stored[indices], limits)
            for part in (indices[groups == number] for number in np.unique(groups)):
                nearest = float(apart[part].min())
                is_followed = take_id in followed_takes and nearest < _POSSIBLE
                if is_followed or apart[part, 0].min() < _SAME_PICTURE:
                    certain += view_ids[part].tolist()
                elif nearest < _POSSIBLE:
                    doubtful.append((nearest, known.id, view_ids[part].tolist()))
    if certain:
        # Other objects that merely look alike are no reason to ask.
        suspects = {store.owner_of(view_id).id for view_id in certain}
        doubtful = [entry for entry in doubtful if entry[1] in suspects]
    return Misfiled(certain, _nearest_takes(doubtful))


def _nearest_takes(candidates: list[tuple[float, int, list[int]]]) -> list[int]:
    """Returns the views of the nearest take, and of its object's takes that are about as near."""
    if not candidates:
        return []
    nearest, object_id, _ = min(candidates)
    return [
        view_id
        for distance, owner, view_ids in candidates
        if owner == object_id and distance < nearest + _AS_NEAR
        for view_id in view_ids
    ]
