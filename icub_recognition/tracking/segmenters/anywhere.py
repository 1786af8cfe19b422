"""The `anywhere` scene: the taught objects, wherever they are."""

from functools import partial

from icub_recognition.tracking.observation import Observation
from icub_recognition.tracking.placing import Placer
from icub_recognition.tracking.segment import Segment
from icub_recognition.tracking.survey import Survey


class AnywhereSegmenter:
    def __init__(self) -> None:
        self._survey, self._placer = Survey(), Placer()
        self._memory_version: object = None

    def segment(self, observation: Observation) -> list[Segment]:
        if not (taught := observation.tools.taught):
            observation.notes.append("The scene `anywhere` needs a memory to search for.")
            return []
        if (version := taught.version()) != self._memory_version:
            self._memory_version = version
            self._survey.forget()
        search = partial(taught.find, observation.frame.image)
        followers = self._survey.update(observation, lambda _: search)
        if problem := self._survey.slot.problem:
            observation.notes.append(f"The scene `anywhere` cannot search. {problem}")
        return self._placer.place(observation, followers)
