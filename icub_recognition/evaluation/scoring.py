"""How well a replay's answers match the user's labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from icub_recognition.camera.frame import Frame
from icub_recognition.errors import InputError
from icub_recognition.evaluation.boxes import BoxScores
from icub_recognition.evaluation.replay import timed, to_picture
from icub_recognition.evaluation.spans import Span
from icub_recognition.labels import label_key
from icub_recognition.pipeline import Pipeline, Result, Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.naming import Namer
from icub_recognition.views import resize
from icub_recognition.world.model import World

WINDOWS = (0.0, 0.5, 1.0, 2.0, 4.0)
_MOST_MISTAKES = 12
# The entries of the confusion matrix that are not labels. A label can never start with a tab.
UNTAUGHT, NOT_THERE, UNKNOWN, NO_OBJECT = "\tstranger", "\tnot labelled", "\tunknown", "\tno object"


class Mistake(NamedTuple):
    severity: float
    time: float
    expected: list[str]
    said: list[str]
    picture: np.ndarray


class Scorer:
    """Counts right and wrong answers. Its use of RAM does not grow with the recording's length."""

    def __init__(self, spans: Sequence[Span], recognizer: Recognizer, window: float) -> None:
        spelling = {label_key(span.label): span.label for span in spans}
        spelling |= {label_key(label): label for label in recognizer.labels}
        spans = [span._replace(label=spelling[label_key(span.label)]) for span in spans]
        self._scored, self._taught = ([s for s in spans if s.teach == t] for t in (False, True))
        self._known, self._window = set(recognizer.labels), window
        # There is a namer for each window. They often embed the same view, so they share a cache.
        embed = lru_cache(maxsize=32)(recognizer.describe)
        self._namers = {
            seconds: Namer(recognizer, seconds, embed) for seconds in sorted({*WINDOWS, window})
        }
        self._frames, self._boxes = 0, BoxScores()
        self._with_frames: set[Span] = set()
        self._right: Counter[float] = Counter()
        self._confusion: Counter[tuple[str, str]] = Counter()
        self._first_right: dict[Span, float] = {}
        self._mistakes: dict[int, Mistake] = {}  # the worst of each second

    def replay(self, frames: Iterable[Frame], tracker: Tracker, world: World) -> Iterable[Result]:
        pipeline = Pipeline(tracker, self._namers[self._window], world)
        others = {
            seconds: namer for seconds, namer in self._namers.items() if seconds != self._window
        }
        for time, frame in timed(frames):
            result = pipeline.process(frame)
            results = {self._window: result}
            for seconds, namer in others.items():
                named = namer.process(frame.stamp, result.sighting.objects)
                results[seconds] = replace(result, objects=named)
            spans = [span for span in self._scored if span.holds(time)]
            if spans and not any(span.holds(time) for span in self._taught):
                self._score(time, spans, results)
            yield results[self._window]

    @property
    def mistakes(self) -> list[Mistake]:
        return sorted(self._mistakes.values(), key=lambda mistake: -mistake.severity)

    def figures(self) -> dict[str, Any]:
        if not self._frames:
            raise InputError(
                "No frame falls in a scored row. Times are seconds from the first frame."
            )
        pairs = self._confusion

        def count(shown: Any = None, said: Any = None) -> int:
            return sum(
                n for (a, b), n in pairs.items() if a in (shown or [a]) and b in (said or [b])
            )

        labels = sorted({name for pair in pairs for name in pair if name[0] != "\t"})
        shown_labels = [label for label in labels if count([label])] or ["\t"]
        return {
            "accuracy": self._right[self._window] / self._frames,
            "labelled_frames": self._frames,
            "boxes": self._boxes.figures(),
            "tracker_misses": count(shown_labels, [NO_OBJECT]),
            "wrong_names": sum(
                n for (a, b), n in pairs.items() if b in labels and a not in (b, UNTAUGHT)
            ),
            "said_unknown": count(shown_labels, [UNKNOWN]),
            "stranger_frames": count([UNTAUGHT]),
            "strangers_named": count([UNTAUGHT], labels or ["\t"]),
            "never_taught": [label for label in labels if label not in self._known],
            "labels": {
                label: {
                    "precision": _ratio(pairs[label, label], count(said=[label])),
                    "recall": _ratio(pairs[label, label], count([label])),
                    "frames": count([label]),
                }
                for label in labels
            },
            "accuracy_by_window": {f"{w:g}": self._right[w] / self._frames for w in self._namers},
            "seconds_to_first_right_answer": [
                {
                    "label": span.label,
                    "start": span.start,
                    "seconds": self._first_right.get(span),
                    "has_frames": span in self._with_frames,
                }
                for span in self._scored
                if span.label
            ],
            "confusion": [
                {"shown": _readable(a), "said": _readable(b), "frames": n}
                for (a, b), n in sorted(pairs.items())
            ],
        }

    def _score(self, time: float, spans: list[Span], results: dict[float, Result]) -> None:
        self._frames += 1
        self._with_frames.update(spans)
        # Rows of one label are one object, unless their boxes tell them apart.
        objects = list({(span.label or id(span), span.box): span for span in spans}.values())
        shown = [span.label or UNTAUGHT for span in objects]
        for window, result in results.items():
            named = Counter(answer.label for _, answer in result.objects if answer.label)
            self._right[window] += named == Counter(span.label for span in objects if span.label)
        result = results[self._window]
        pairs = _pair_up(shown, [answer.label or UNKNOWN for _, answer in result.objects])
        self._confusion.update(pairs)
        for span in spans:
            if (span.label, span.label) in pairs:
                self._first_right.setdefault(span, round(time - span.start, 3))
        named_boxes = [(answer.label, one.box) for one, answer in result.objects if answer.label]
        is_found = self._boxes.add(objects, named_boxes)
        wrong = [b for a, b in pairs if a != b and (a != UNTAUGHT or b[0] != "\t")]
        if wrong or not is_found:
            # A confident wrong name is worst; then come "unknown" and misses.
            severity = max(
                [a.confidence for _, a in result.objects if a.label in wrong], default=-1
            )
            self._note_mistake(severity, time, shown, result)

    def _note_mistake(self, severity: float, time: float, shown: list[str], result: Result) -> None:
        if int(time) not in self._mistakes or severity > self._mistakes[int(time)].severity:
            picture = to_picture(result)
            small = resize(picture, (480, max(480 * picture.shape[0] // picture.shape[1], 1)))
            said = [answer.label or UNKNOWN for _, answer in result.objects] or [NO_OBJECT]
            names = list(map(_readable, shown)), list(map(_readable, said))
            self._mistakes[int(time)] = Mistake(severity, time, *names, small)
            self._mistakes = {int(one.time): one for one in self.mistakes[:_MOST_MISTAKES]}


def _pair_up(shown: list[str], said: list[str]) -> list[tuple[str, str]]:
    """Pairs right names first, then untaught objects with unknowns, and then the rest in order."""
    shown, said, pairs = list(shown), sorted(said, key=lambda name: name == UNKNOWN), []
    for name in list(shown):
        if (wanted := UNKNOWN if name == UNTAUGHT else name) in said:
            shown.remove(name)
            said.remove(wanted)
            pairs.append((name, wanted))
    pairs += [(name, said.pop(0) if said else NO_OBJECT) for name in shown]
    return pairs + [(NOT_THERE, name) for name in said if name != UNKNOWN]


def _readable(name: str) -> str:
    return f"({name.strip()})" if name.startswith("\t") else name


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
