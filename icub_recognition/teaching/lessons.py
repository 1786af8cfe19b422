"""Turns what a take saw into one change of the memory, live and in replay alike."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from icub_recognition.errors import InputError, TeachingError
from icub_recognition.labels import BACKGROUND, clean_category, clean_label, counted, listed
from icub_recognition.memory import history
from icub_recognition.memory.changes import NEW_OBJECT, NewTake
from icub_recognition.memory.store import KnownObject
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.classifier import Embedding
from icub_recognition.recognition.corrections import Misfiled, find_misfiled
from icub_recognition.recognition.sameness import group_sides, group_views
from icub_recognition.views import PackedView

MAX_VIEWS_IN_LESSON = 1000
_FEW_VIEWS = 8
_GLITCH_SHARE, _GLITCH_FRAMES = 0.1, 20  # a group this brief is a fault of the tracker
_SIZEABLE_SHARE, _SIZEABLE_VIEWS = 0.1, 4  # a group this large is an object in its own right
_REMEMBERED_TAKES = 8


@dataclass(frozen=True)
class Lesson:
    """A request to learn the views of one take."""

    take_id: str
    label: str  # empty for a background
    category: str
    views: Sequence[PackedView]  # as they were seen; newest first in a correction
    # How many frames each view stands for. Without it, the views are chosen pictures of one object,
    # and all are learnt.
    frames: Sequence[int] = ()
    recording: str = ""
    object_id: int | None = None  # see NewTake
    is_correction: bool = False
    followed_takes: Sequence[str] = ()  # see find_misfiled
    most_swaps: int = 2  # one other object may come and go; more leave it unclear which is meant


class Preview(NamedTuple):
    kept: list[bool]
    sides: list[int]  # see group_sides


class Outcome(NamedTuple):
    learnt: KnownObject
    kept: list[bool]  # for each view of the lesson
    message: str
    resembles: str = ""  # the label of an object that it is easily confused with
    doubtful_views: Sequence[int] = ()  # stored views that may show a corrected object
    doubtful_name: str = ""  # the name that they have
    change_id: int = 0  # its entry in the history


@dataclass
class _SeenTake:
    object_id: int | None
    views: list[PackedView] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    outcome: Outcome | None = None


class Lessons:
    """Learns lessons into a recognizer. Call it from one thread."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer, self._limits = recognizer, recognizer.embedder.calibration.same_object
        self._takes: dict[tuple[str, str], _SeenTake] = {}  # by take id and label

    def preview(self, part: Lesson) -> Preview:
        """Embeds the next views of a running take, and judges all its views so far."""
        take = self._seen_take(part)
        _check_size(len(take.views) + len(part.views))
        self._recognizer.embed(part.views)
        take.views += part.views
        take.frames = list(part.frames)
        if not take.views or len(take.frames) != len(take.views):
            return Preview([True] * len(take.views), [])
        rows = self._recognizer.embed(take.views)
        kept = _first_object(group_views(rows, self._limits), take.frames)
        return Preview(kept.tolist(), group_sides(rows, self._limits))

    def learn(self, lesson: Lesson) -> Outcome:
        """Raises an Error if nothing was learnt. A lesson that is sent again is learnt only once."""
        lesson = _cleaned(lesson)
        take = self._seen_take(lesson)
        store = self._recognizer.store
        if store.views_of_take(lesson.take_id):
            repeated = self._repeated_outcome(lesson)
            take.outcome = take.outcome or repeated
        else:
            take.views = []
            take.outcome = self._learn_new(replace(lesson, object_id=take.object_id))
        return take.outcome._replace(change_id=history.id_of_take(store, lesson.take_id))

    def _learn_new(self, lesson: Lesson) -> Outcome:
        recognizer, store = self._recognizer, self._recognizer.store
        kept = self._choose_views(lesson)
        views = [view for view, is_kept in zip(lesson.views, kept, strict=True) if is_kept]
        rows = recognizer.embed(views)
        owner = store.get(lesson.label) if lesson.label else None
        misfiled, resembles = Misfiled([], []), ""
        if lesson.is_correction:
            misfiled = find_misfiled(
                store, recognizer.classifier, rows, self._limits, owner, lesson.followed_takes
            )
        elif lesson.label and not (owner or lesson.object_id):
            some = [Embedding(row, bool(views[0].mask_png)) for row in rows[:: len(rows) // 16 + 1]]
            resembles = recognizer.classifier.answer(some).label or ""
        old_names = {store.owner_of(view_id).name for view_id in misfiled.certain}
        doubtful_name = store.owner_of(misfiled.doubtful[0]).name if misfiled.doubtful else ""

        take = NewTake(
            lesson.take_id, lesson.label, lesson.category, views, lesson.recording, lesson.object_id
        )
        learnt = recognizer.commit(take, misfiled.certain)
        issues = recognizer.check(learnt.id) if learnt.label else []
        resembles = resembles or next(
            (one.other.label for one in issues if one.other and not one.view_id), ""
        )
        message = _summary(
            learnt, kept, sorted(old_names), resembles, any(one.kind == "weak" for one in issues)
        )
        return Outcome(learnt, kept, message, resembles, misfiled.doubtful, doubtful_name)

    def _choose_views(self, lesson: Lesson) -> list[bool]:
        if not lesson.frames:
            return [True] * len(lesson.views)
        groups = group_views(self._recognizer.embed(lesson.views), self._limits)
        kept = _first_object(groups, lesson.frames)
        if not lesson.is_correction and _count_swaps(groups, kept) > lesson.most_swaps:
            raise TeachingError(
                "The tracker switched back and forth between unlike things, so nothing was learnt. "
                f"It saw {kept.sum()} views of the first and {(~kept).sum()} of others. Please show "
                "one object by itself."
            )
        return kept.tolist()

    def _seen_take(self, lesson: Lesson) -> _SeenTake:
        """Notes which object the label means when a take begins, since it may be renamed in it."""
        key = lesson.take_id or str(uuid.uuid4()), lesson.label
        if key not in self._takes:
            object_id = lesson.object_id
            if object_id is None and lesson.label:
                known = self._recognizer.store.get(lesson.label)
                object_id = known.id if known else NEW_OBJECT
            self._takes[key] = _SeenTake(object_id)
            self._takes = dict(list(self._takes.items())[-_REMEMBERED_TAKES:])
        return self._takes[key]

    def _repeated_outcome(self, lesson: Lesson) -> Outcome:
        """Answers a lesson whose take is stored already, as when the first answer was lost."""
        store = self._recognizer.store
        owners = store.views_of_take(lesson.take_id)
        stored = set(map(store.view, owners))
        if not stored <= set(lesson.views):
            raise InputError(f"The memory has another take with the id {lesson.take_id!r}.")
        learnt = next((store.get(owner) for owner in owners.values() if owner), None)
        if learnt is None:
            raise InputError("That take was learnt before, and has been taken back since.")
        kept = [view in stored for view in lesson.views]
        return Outcome(learnt, kept, _summary(learnt, kept))


def _cleaned(lesson: Lesson) -> Lesson:
    label = lesson.label if lesson.label == BACKGROUND else clean_label(lesson.label)
    if not lesson.views:
        raise InputError(f"There are no views of {label!r} to learn.")
    if lesson.frames and len(lesson.frames) != len(lesson.views):
        raise InputError("`frames` must have one entry for each view, or none.")
    _check_size(len(lesson.views))
    take_id = lesson.take_id or str(uuid.uuid4())
    return replace(lesson, take_id=take_id, label=label, category=clean_category(lesson.category))


def _check_size(views: int) -> None:
    if views > MAX_VIEWS_IN_LESSON:
        raise InputError(f"A take may have {MAX_VIEWS_IN_LESSON} views at most.")


def _first_object(groups: np.ndarray, frames: Sequence[int]) -> np.ndarray:
    """Marks the views of the object that was shown first, which is the one that the teacher named."""
    shown_for = np.bincount(groups, frames)
    is_object = shown_for >= min(_GLITCH_SHARE * shown_for.sum(), _GLITCH_FRAMES, shown_for.max())
    return groups == groups[is_object[groups].argmax()]


def _count_swaps(groups: np.ndarray, kept: np.ndarray) -> int:
    """Counts how often the take changes between the kept object and any other sizeable group."""
    is_sizeable = np.bincount(groups) >= max(_SIZEABLE_SHARE * len(groups), _SIZEABLE_VIEWS)
    return int(np.diff(kept[kept | is_sizeable[groups]]).sum())


def _summary(
    learnt: KnownObject,
    kept: list[bool],
    old_names: Sequence[str] = (),
    resembles: str = "",
    is_weak: bool = False,
) -> str:
    count, left_out = sum(kept), kept.count(False)
    if learnt.label:
        sentences = [f"I learnt {learnt.label} from {counted(count, 'view')}."]
    else:
        sentences = ["I will pay no attention to it."]
    if left_out:
        sentences.append(
            f"I left out {counted(left_out, 'view')} that seemed to show something else."
        )
    if old_names:
        sentences.append(f"I took back the name {listed(old_names)}.")
    if learnt.label and learnt.views < _FEW_VIEWS:
        sentences.append("I have only a few views, so please show it again and turn it round.")
    elif is_weak:
        sentences.append(
            "All my views of it look alike. If it has other sides, please show them too."
        )
    if resembles:
        sentences.append(f"It looks a lot like {resembles}, so I may confuse the two.")
    return " ".join(sentences)
