"""Whether views show the same object, judged by their features alone.

Distances are scaled so that 1 is the limit between one object and two. The limit separates kinds,
such as a toy cow from a toy dog, and clearly different colours. It does not separate look-alikes.
"""

from collections.abc import Sequence

import numpy as np

# For each block of features: its columns, and the cosine below which two objects differ.
Limits = Sequence[tuple[slice, float]]
# Distances within which two views are chained together:
_SAME_SIDE = 0.4
_SAME_POSE = 0.65
_NEXT_POSE = 0.9  # for a view and the one after it


def distances(rows: np.ndarray, others: np.ndarray, limits: Limits) -> np.ndarray:
    """Returns (rows, others) distances, each from the block in which the pair differs most."""
    return _scaled(_cosines(rows, others, limits), limits)


def group_views(rows: np.ndarray, limits: Limits) -> np.ndarray:
    """Returns a group number for each view, which is the index of the group's first view.

    Neighbouring poses are chained together first, which follows an object as it turns. Groups are
    then merged while their means are alike, which joins the parts before and after a dropout.
    """
    products = _cosines(rows, rows, limits)
    is_next = np.eye(len(rows), k=1, dtype=bool) | np.eye(len(rows), k=-1, dtype=bool)
    groups = _connected_parts(_scaled(products, limits) < np.where(is_next, _NEXT_POSE, _SAME_POSE))
    while len(numbers := np.unique(groups)) > 1:
        members = np.equal.outer(numbers, groups).astype(np.float32)
        sums = members @ products @ members.T
        lengths = np.sqrt(np.diagonal(sums, axis1=1, axis2=2))
        between = _scaled(sums / lengths[:, :, None] / lengths[:, None, :], limits)
        np.fill_diagonal(between, np.inf)
        if between.min() > 1:
            break
        first, second = np.sort(numbers[list(np.unravel_index(between.argmin(), between.shape))])
        groups[groups == second] = first
    return groups


def group_sides(rows: np.ndarray, limits: Limits) -> list[int]:
    """Returns, for each view of one object, the index of the first view of the same side."""
    firsts: list[int] = []
    sides = []
    for index, apart in enumerate(distances(rows, rows, limits)):
        if (apart[firsts] > _SAME_SIDE).all():
            firsts.append(index)
        sides.append(firsts[apart[firsts].argmin()])
    return sides


def unit(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float32, copy=False)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def _cosines(rows: np.ndarray, others: np.ndarray, limits: Limits) -> np.ndarray:
    return np.array([unit(rows[:, block]) @ unit(others[:, block]).T for block, _ in limits])


def _scaled(cosines: np.ndarray, limits: Limits) -> np.ndarray:
    pairs = zip(cosines, limits, strict=True)
    return np.max([(1 - block) / (1 - lowest) for block, (_, lowest) in pairs], axis=0)


def _connected_parts(linked: np.ndarray) -> np.ndarray:
    parts = np.arange(len(linked))
    while True:
        lowest = np.where(linked, parts, len(parts)).min(axis=1)
        if np.array_equal(lowest, parts):
            return parts
        parts = lowest[lowest]
