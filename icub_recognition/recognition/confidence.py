"""The model of `confidence`: the probability that the best candidate is the object in view."""

from typing import NamedTuple

from icub_recognition.settings import RecognitionSettings

MIN_CONFIDENCE = RecognitionSettings.min_confidence


class Cues(NamedTuple):
    """The evidence for a view's best candidate, or the weights of that evidence.

    A distance is the logarithm of the cosine distance to the candidate's nearest view.
    """

    detail_distance: float = 0
    texture_distance: float = 0  # it also grows with blur and distance, so it excuses the above
    patch_distance: float = 0
    kind_similarity: float = 0
    high_similarity: float = 0  # the part of the above that siblings have too
    new_colours: float = 0  # strong colours that it never had; they count most among siblings
    lost_contrast: float = 0  # between light and dark parts, which all its views have
    detail_margin: float = 0  # of its RLSC score, over the best other object
    shape_score: float = 0
    margin: float = 0  # log of the lead of its whole score
    objects: float = 0  # log of how many are taught; RLSC scores fall as that grows
    is_alone: float = 0  # 1 if only one is taught, which makes the scores above say nothing
    has_mask: float = 0
    relit: float = 0  # by how much relighting has lowered the detail's distance
    bias: float = 0
