"""How likely each proposal is to be the whole of a taught object."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icub_recognition.memory.store import KnownObject
from icub_recognition.networks.mask_predictor import Mask
from icub_recognition.recognition.classifier import Classifier, Embedding, log_distances
from icub_recognition.recognition.embedders.interface import Blocks
from icub_recognition.recognition.logistic import sigmoid
from icub_recognition.recognition.sameness import unit


class Cues(NamedTuple):
    """The evidence for one proposal and its best object, or the weights of that evidence."""

    quality: float  # of the mask
    size: float  # log of its share of the picture, up to _LARGE
    in_scene: float  # similarity of the picture's patches under it
    colours: float  # similarity of its colours, less what all proposals share
    patches: float  # the same for its own pooled patches
    detail: float  # log of the distance of its detail block
    detail_score: float  # of the RLSC
    naming: float  # the logit of the confidence that it would get by itself
    rival: float  # how much better a proposal elsewhere in the picture fits the object
    bias: float = 1.0


# A logistic regression. `python -m benchmarks.fit_search` fits it.
WEIGHTS = Cues(
    quality=1.19,
    size=0.56,
    in_scene=4.0,
    colours=0.75,
    patches=1.67,
    detail=-1.34,
    detail_score=1.12,
    naming=0.15,
    rival=-3.07,
    bias=-3.5,
)
_LARGE = 0.02
_APART = 0.3  # two masks are at different places if they share less of the smaller one


class Proposal(NamedTuple):
    mask: Mask
    known: KnownObject  # the object that it is most like
    cues: Cues


def gather_cues(
    masks: Sequence[Mask],
    rows: np.ndarray,
    scene_similarities: np.ndarray,
    classifier: Classifier,
    blocks: Blocks,
) -> list[Proposal]:
    """`rows` are the masks' features, and `scene_similarities` is (masks, objects)."""
    assert blocks.patches
    terms, taught = classifier.score_terms(rows), classifier.taught_rows()
    proposals = []
    for index, (mask, best) in enumerate(
        zip(masks, np.sum(terms, axis=0).argmax(axis=1), strict=True)
    ):
        known, views = taught[best]
        distances = log_distances(rows, views, slice(None))
        elsewhere = [mask.overlap(other) < _APART * min(mask.area, other.area) for other in masks]
        cues = Cues(
            quality=mask.quality,
            size=np.log(min(mask.area / mask.coarse.size, _LARGE)),
            in_scene=scene_similarities[index, best],
            colours=_centred_similarity(rows[:, blocks.colours], index, views[:, blocks.colours]),
            patches=_centred_similarity(rows[:, blocks.patches], index, views[:, blocks.patches]),
            detail=log_distances(rows[index, None], views, blocks.detail)[0],
            detail_score=terms.detail[index, best],
            naming=classifier.logit(Embedding(rows[index], has_mask=True)),
            rival=distances[index] - distances[elsewhere].min(initial=distances[index]),
        )
        proposals.append(Proposal(mask, known, cues))
    return proposals


def rank(proposals: Sequence[Proposal], weights: Cues = WEIGHTS) -> list[tuple[Proposal, float]]:
    """Returns the proposals with their probabilities, best first, and of overlapping ones the best."""
    logits = [float(np.dot(proposal.cues, weights)) for proposal in proposals]
    kept: list[tuple[Proposal, float]] = []
    for index in np.argsort(logits)[::-1].tolist():
        if not any(_is_duplicate(proposals[index], better) for better, _ in kept):
            kept.append((proposals[index], float(sigmoid(logits[index]))))
    return kept


def _centred_similarity(rows: np.ndarray, index: int, views: np.ndarray) -> float:
    """Centring on all proposals removes much of what the light and the camera add to each."""
    rows, views = unit(rows), unit(views)
    centre = rows.sum(axis=0) / (len(rows) + 1)  # so that a single proposal is not centred to zero
    return float((unit(views - centre) @ unit(rows[index] - centre)).max())


def _is_duplicate(proposal: Proposal, better: Proposal) -> bool:
    """A large object may hold a much smaller one of another name, as a plate holds a spoon."""
    mask, other = proposal.mask, better.mask
    if mask.overlap(other) <= 0.5 * min(mask.area, other.area):
        return False
    return proposal.known == better.known or other.area > 0.2 * mask.area
