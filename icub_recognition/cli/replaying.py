"""The work of `replay`. It is apart from the options, so that --help needs no slow imports."""

import json
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing
from itertools import takewhile
from pathlib import Path

from tqdm import tqdm

from icub_recognition.camera.frame import Frame
from icub_recognition.cli import options
from icub_recognition.errors import InputError
from icub_recognition.evaluation.lessons import AnnouncedTake, ReplayedTake, give_lessons
from icub_recognition.evaluation.replay import replay, to_json, to_picture
from icub_recognition.evaluation.report import write_report
from icub_recognition.evaluation.scoring import Scorer
from icub_recognition.evaluation.spans import read_spans
from icub_recognition.labels import clean_label
from icub_recognition.memory.store import Store
from icub_recognition.pipeline import Pipeline, Result, TaughtInMemory, Tracker
from icub_recognition.recognition import Recognizer
from icub_recognition.recognition.naming import Namer
from icub_recognition.settings import (
    CameraSettings,
    NetworkSettings,
    RecognitionSettings,
    TrackerSettings,
    WorldSettings,
    select,
)
from icub_recognition.sources import open_source
from icub_recognition.sources.video import VideoWriter
from icub_recognition.tracking.tools import Tools
from icub_recognition.views import Box
from icub_recognition.world.model import World


class Replay:
    def __init__(self, arguments: Namespace) -> None:
        self._arguments, self._values = arguments, options.given_settings(arguments)
        self._window = select(RecognitionSettings, self._values).window
        self._range = _parse_range(arguments.frames)
        self._roi = _parse_roi(arguments.roi) if arguments.roi else None
        self._spans = read_spans(arguments.labels) if arguments.labels else []
        self._world = World(select(WorldSettings, self._values).world_frame)
        camera = select(CameraSettings, self._values)
        self._source = open_source(arguments.source, camera, self._world.frame_id)
        self._lessons = self._plan_lessons()
        self._keeps_lessons = bool(self._lessons) and not self._spans
        self._memory = None
        if self._values.get("memory"):
            self._memory = options.memory_file(self._values, must_exist=not self._keeps_lessons)
        inputs = {
            p.resolve() for p in (Path(arguments.source), self._memory, arguments.labels) if p
        }
        for path in inputs & {p.resolve() for p in (arguments.output, arguments.video) if p}:
            raise InputError(f"{path} is an input, and would be overwritten.")
        _prepare_outputs(arguments)

    def run(self) -> None:
        arguments = self._arguments
        with ExitStack() as stack:
            recognizer = self._open_recognizer(stack)
            if self._lessons:
                give_lessons(self._lessons, self._frames(), self._tracker(recognizer), recognizer)
            if self._spans:
                self._score(recognizer)
            elif not self._lessons or arguments.output or arguments.video:
                pipeline = Pipeline(
                    self._tracker(recognizer), Namer(recognizer, self._window), self._world
                )
                self._write(replay(self._frames(), pipeline, self._roi))
        if not self._memory and not self._spans:
            print("Without --memory FILE, nothing is known beforehand and nothing is kept.")

    def _plan_lessons(self) -> list[ReplayedTake]:
        arguments = self._arguments
        lessons = [ReplayedTake(span.label, span=span) for span in self._spans if span.teach]
        if arguments.teach is not None:
            lessons.append(
                ReplayedTake(clean_label(arguments.teach), arguments.category, roi=self._roi)
            )
        if arguments.takes:
            if not (takes := getattr(self._source, "takes", None)):
                raise InputError(f"{arguments.source} has no take on teacher/takes that was kept.")
            lessons += map(AnnouncedTake, takes)
        return lessons

    def _open_recognizer(self, stack: ExitStack) -> Recognizer:
        memory = self._memory
        if memory and self._lessons and not self._keeps_lessons:  # scoring never changes it
            with Store(memory, read_only=True) as store:
                memory = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy.db")
                store.database.copy_to(memory)
        return stack.enter_context(
            options.open_recognizer(memory, self._values, bool(self._lessons))
        )

    def _tracker(self, recognizer: Recognizer) -> Tracker:
        tools = Tools(select(NetworkSettings, self._values), TaughtInMemory(recognizer))
        return Tracker(select(TrackerSettings, self._values), tools)

    def _frames(self) -> Iterable[Frame]:
        wanted, length = self._range, self._source.length
        leading = takewhile(lambda frame: frame.number < wanted.stop, self._source.frames())
        total = length and len(range(length)[wanted.start : wanted.stop])
        return tqdm(
            (frame for frame in leading if frame.number in wanted), total=total, unit="frame"
        )

    def _score(self, recognizer: Recognizer) -> None:
        scorer = Scorer(self._spans, recognizer, self._window)
        self._write(scorer.replay(self._frames(), self._tracker(recognizer), self._world))
        figures = scorer.figures()
        print(
            f"Accuracy: {figures['accuracy']:.1%} of {figures['labelled_frames']} labelled frames."
        )
        if boxes := figures["boxes"]:
            print(f"Boxes: recall {boxes['recall']:.1%}, precision {boxes['precision'] or 0:.1%}.")
        if figures["never_taught"]:
            print(f"Labelled, but never taught: {', '.join(figures['never_taught'])}.")
        if folder := self._arguments.report:
            write_report(folder, Path(self._arguments.source).name, figures, scorer.mistakes)
            print(f"Report: {folder / 'index.html'}")

    def _write(self, results: Iterable[Result]) -> None:
        arguments = self._arguments
        seen: Counter[str] = Counter()
        with ExitStack() as stack:
            output = arguments.output and stack.enter_context(
                arguments.output.open("w", encoding="utf-8")
            )
            video = arguments.video and stack.enter_context(
                closing(VideoWriter(arguments.video, 15))
            )
            for result in results:
                names = {answer.label or "(unknown)" for _, answer in result.objects}
                seen.update(names or ["(no object)"])
                if output:
                    print(json.dumps(to_json(result), ensure_ascii=False), file=output)
                if video:
                    video.write(to_picture(result))
        if not seen:
            raise InputError(f"{arguments.source} has no frames in the range {arguments.frames}.")
        for name, count in seen.most_common():
            print(f"{count:6} frames  {name}")


def _prepare_outputs(arguments: Namespace) -> None:
    """A wrong path is refused now, and not after the whole replay."""
    files = [path for path in (arguments.output, arguments.video) if path]
    for file in filter(Path.is_dir, files):
        raise InputError(f"{file} is a folder, but a file's name is needed.")
    for folder in filter(None, [arguments.report, *(file.parent for file in files)]):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = "a file has that name" if folder.exists() else error.strerror
            raise InputError(f"Cannot make the folder {folder}: {cause}.") from error


def _parse_range(text: str) -> range:
    first, colon, last = text.partition(":")
    if not colon or not all(part.isdecimal() or not part for part in (first, last)):
        raise InputError(f"--frames takes FROM:TO, as in 0:100 or 100:, not {text!r}.")
    return range(int(first or 0), int(last or sys.maxsize))


def _parse_roi(text: str) -> Box:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) not in (2, 4) or not all(map(str.isdecimal, parts)):
        raise InputError(f"--roi takes X,Y or X,Y,WIDTH,HEIGHT in pixels, not {text!r}.")
    return Box(*[*map(int, parts), 0, 0][:4])
