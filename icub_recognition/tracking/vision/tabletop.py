"""Everything that lies on a table, in one picture: the table, masks all over it, and the best."""

import cv2
import numpy as np

from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.tracking.masks import convex_hull, disc
from icub_recognition.tracking.relief import Relief
from icub_recognition.tracking.vision.networks import ScenePicture
from icub_recognition.tracking.vision.objectness import (
    WITH_DEPTH,
    WITHOUT_DEPTH,
    Cues,
    Table,
    gather_cues,
    select,
)
from icub_recognition.tracking.vision.prompts import Proposal, contrast, distinct, masks_over

_MOST_PROMPTS, _MOST_HOLES = 80, 25
_PERSON = 0.3  # a mean probability
_QUALITY_OF_DEPTH = 0.7  # of a mask from depth alone, on SAM's scale
# Depth has already counted against a mask of two objects, so a near tie is one, as a can and its lid.
_LEAD_TO_SPLIT = 0.1
_CLEAR_TABLE = 0.25  # the share of the picture that it leaves bare
_LARGE = 150  # cells of 4×4 pixels; a point gives a smaller object whole
_CONSPICUOUS = 7  # Lab units; SAM's mask of the table may take in a flat object


def objects_on_table(
    picture: ScenePicture, relief: Relief | None, region: np.ndarray
) -> list[np.ndarray]:
    """Returns a uint8 mask for each object. It looks only within the boolean `region`."""
    table = find_table(picture, relief)
    proposals = propose(picture, table, relief, region)
    cues = gather_cues(proposals, picture, table, relief) if proposals else np.empty((0, 0))
    return [mask.fine for mask in choose(proposals, cues, picture, relief)]


def choose(
    proposals: list[Proposal],
    cues: np.ndarray,
    picture: ScenePicture,
    relief: Relief | None,
    weights: Cues | None = None,
) -> list[Mask]:
    if not proposals:
        return []
    weights = weights or (WITH_DEPTH if relief else WITHOUT_DEPTH)
    least_lead = _LEAD_TO_SPLIT if relief else 0
    masks = [one.mask for one in select(proposals, cues, weights, least_lead)]
    for standing in _standing_objects(picture, relief):
        masks = _reconciled(masks, standing, [one.mask for one in proposals])
    return masks


def _standing_objects(picture: ScenePicture, relief: Relief | None) -> list[Mask]:
    masks = [one.mask for one in relief.objects if one.mask is not None] if relief else []
    return [Mask.of(picture.fitted(mask), _QUALITY_OF_DEPTH) for mask in masks]


def _reconciled(masks: list[Mask], standing: Mask, proposals: list[Mask]) -> list[Mask]:
    """Adds an object that depth has found and the masks have missed, or joins its two ends."""
    if sum(map(standing.overlap, masks)) < 0.25 * standing.area:
        free = [one for one in proposals if sum(map(one.overlap, masks)) < 0.3 * one.area]
        fitting = [one for one in free if one.iou(standing) > 0.4]
        return masks + sorted(fitting, key=lambda one: one.quality)[-1:]
    ends = [mask for mask in masks if mask.overlap(standing) > 0.6 * mask.area]
    if (
        len(ends) == 2
        and not (cv2.dilate(ends[0].coarse.view(np.uint8), disc(3)) & ends[1].coarse).any()
    ):
        joined = Mask(np.maximum(ends[0].logits, ends[1].logits), ends[0].quality)
        return [*(mask for mask in masks if mask not in ends), joined]
    return masks


def find_table(picture: ScenePicture, relief: Relief | None) -> Table:
    """Takes the plane that depth has found or, without one, the main surface of the middle."""
    height, width = picture.shape
    expected = np.zeros(picture.shape, bool)
    expected[height // 5 : -height // 8, width // 6 : -width // 6] = True
    if relief:
        expected = picture.fitted(relief.surface)
    places = np.argwhere(
        cv2.erode(expected.view(np.uint8), disc(2)) & (contrast(picture) < _CONSPICUOUS)
    )
    places = places[np.random.default_rng(0).permutation(len(places))[:8], ::-1]
    masks = [mask for place in places for mask in picture.sam.masks_at(place / (width, height))]

    def fit(mask: Mask) -> float:
        outside = np.count_nonzero(mask.coarse & ~expected) if relief else 0
        return (
            np.count_nonzero(mask.coarse & expected)
            * (mask.quality + 0.2)
            / (expected.sum() + outside)
        )

    bare = max(masks, key=fit).coarse if masks else expected
    if relief:
        bare = bare & ~picture.fitted(relief.standing) & ~picture.fitted(relief.elsewhere)
    elif bare.mean() < _CLEAR_TABLE:  # it is covered, so anything may be on it
        return Table(np.zeros_like(bare), np.ones_like(bare))
    known = bare | expected if relief else bare
    opened = cv2.morphologyEx(known.view(np.uint8), cv2.MORPH_OPEN, disc(2))
    outline = convex_hull(opened) > 0
    for standing in _standing_objects(picture, relief):  # at the far edge, it rises over the table
        outline |= standing.coarse
    return Table(bare, outline)


def propose(
    picture: ScenePicture, table: Table, relief: Relief | None, region: np.ndarray
) -> list[Proposal]:
    """Returns masks within a boolean region. They overlap: parts, objects and whole piles."""
    inner = cv2.erode(table.outline.view(np.uint8), disc(1), borderValue=1) > 0
    elsewhere = picture.fitted(relief.elsewhere) if relief else np.zeros(picture.shape, bool)
    seeds = inner & (~table.bare | (contrast(picture) > _CONSPICUOUS)) & ~elsewhere
    masks = []
    for standing in _standing_objects(picture, relief):
        if (standing.coarse & region).any():
            masks += [standing, *picture.sam.masks_around(standing.coarse)]
    for hole in _holes(inner & ~table.bare):
        if (hole & region).any():
            masks += picture.sam.masks_around(hole)
    masks += masks_over(picture, seeds & region, _MOST_PROMPTS * (1 if table.bare.any() else 2))
    masks += [picture.sam.completed(one.mask) for one in distinct(masks) if one.mask.area > _LARGE]
    return [
        one
        for one in distinct(masks)
        if picture.people.person[one.mask.coarse].mean() < _PERSON
        and elsewhere[one.mask.coarse].mean() < 0.5
    ]


def _holes(covered: np.ndarray) -> list[np.ndarray]:
    """Returns the largest connected parts. A box around one gives what a point may not: all of it."""
    opened = cv2.morphologyEx(covered.view(np.uint8), cv2.MORPH_OPEN, disc(1))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(opened)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [parts == n + 1 for n in np.argsort(-areas)[:_MOST_HOLES] if areas[n] > _LARGE / 3]
