"""The `table` scene: everything that lies on the supporting surface, with depth or without."""

import math
from functools import partial

import numpy as np

from icub_recognition.tracking.following import Finding
from icub_recognition.tracking.observation import DEFAULT_RANGE, Observation
from icub_recognition.tracking.placing import Placer
from icub_recognition.tracking.relief import Relief, find_relief
from icub_recognition.tracking.search_slot import Search
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.survey import Survey
from icub_recognition.tracking.vision.networks import ScenePicture
from icub_recognition.tracking.vision.tabletop import objects_on_table
from icub_recognition.views import Box

MAX_OBJECTS = 30


class TableSegmenter:
    def __init__(self) -> None:
        self._survey, self._placer = Survey(), Placer()

    def segment(self, observation: Observation) -> list[Segment]:
        followers = self._survey.update(observation, partial(_plan_search, observation))
        if problem := self._survey.slot.problem:
            found = "Flat objects are missed" if observation.has_depth else "Nothing is found"
            observation.notes.append(f"{found}, as the scene `table` lacks its networks. {problem}")
            relief = _relief(observation)
            segments = relief.objects if relief else []
        else:
            segments = self._placer.place(observation, followers)
        middle = Box.around(observation.image).centre
        return sorted(segments, key=lambda one: math.dist(one.box.centre, middle))[:MAX_OBJECTS]


def _plan_search(observation: Observation, region: np.ndarray) -> Search:
    relief = _relief(observation)

    def search() -> list[Finding]:
        picture = ScenePicture(observation.tools.networks(), observation.frame.image)
        return list(map(Finding, objects_on_table(picture, relief, picture.fitted(region))))

    return search


def _relief(observation: Observation) -> Relief | None:
    if not (depth := observation.depth):
        return None
    return find_relief(observation.image, depth, observation.usable_depth(DEFAULT_RANGE))
