"""Recognise, or learn, what a recording shows. Needs no ROS running."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import ExitStack, closing
from itertools import takewhile
from pathlib import Path

from icub_recognition.cli import options
from icub_recognition.errors import InputError
from icub_recognition.settings import CameraSettings, RecognitionSettings, TrackerSettings, select


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SOURCE", help="a ROS 2 or ROS 1 bag, an iCubWorld folder, a video or sim"
    )
    parser.add_argument("--teach", metavar="LABEL", help="learn the object that is shown")
    parser.add_argument("--category", default="", help="with --teach: what kind of thing it is")
    parser.add_argument("--frames", metavar="FROM:TO", default=":", help="only these, as in 0:100")
    parser.add_argument("--output", type=Path, metavar="FILE.jsonl", help="a line for each frame")
    parser.add_argument("--video", type=Path, metavar="FILE.mp4", help="with boxes and names")
    options.add_memory(parser, default="an empty one that is not kept")
    options.add_settings(parser, CameraSettings, TrackerSettings, RecognitionSettings)


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    from icub_recognition.evaluation.replay import Lesson, replay
    from icub_recognition.recognition.averaging import StreamRecognizer
    from icub_recognition.sources import open_source
    from icub_recognition.sources.video import VideoWriter
    from icub_recognition.tracking.tracker import Tracker

    values = options.given_settings(arguments)
    lesson = None if arguments.teach is None else Lesson(arguments.teach, arguments.category)
    memory = options.memory_file(values, must_exist=not lesson) if values.get("memory") else None
    _refuse_to_overwrite([arguments.output, arguments.video], [Path(arguments.source), memory])
    tracker = Tracker(select(TrackerSettings, values))
    source = open_source(arguments.source, select(CameraSettings, values))
    span = _parse_span(arguments.frames)
    total = source.length and len(range(source.length)[span.start : span.stop])
    leading = takewhile(lambda frame: frame.number < span.stop, source.frames())
    frames = tqdm((frame for frame in leading if frame.number in span), total=total, unit="frame")

    seen: Counter[str] = Counter()
    with ExitStack() as stack:
        recognizer = stack.enter_context(options.open_recognizer(memory, values, bool(lesson)))
        stream = StreamRecognizer(recognizer, select(RecognitionSettings, values).window)
        output = arguments.output and stack.enter_context(
            arguments.output.open("w", encoding="utf-8")
        )
        video = arguments.video and stack.enter_context(closing(VideoWriter(arguments.video, 15)))
        for result in replay(frames, tracker, stream):
            names = {answer.label or "(unknown)" for _, answer in result.objects}
            seen.update(names or ["(no object)"])
            if lesson:
                lesson.watch(result)
            if output:
                print(json.dumps(result.as_json(), ensure_ascii=False), file=output)
            if video:
                video.write(result.annotated())
        if not seen:
            raise InputError(f"{arguments.source} has no frames in the range {arguments.frames}.")
        if lesson:
            where = f"into {memory}" if memory else "but not kept: name a file with --memory"
            print(f"Learnt {lesson.teach(recognizer)} views of {arguments.teach!r}, {where}.")
            return
    for name, count in seen.most_common():
        print(f"{count:6} frames  {name}")
    if not memory:
        print("Nothing can be named without a memory: give one with --memory.")


def _parse_span(text: str) -> range:
    first, colon, last = text.partition(":")
    if not colon or not all(part.isdecimal() or not part for part in (first, last)):
        raise InputError(f"--frames takes FROM:TO, as in 0:100 or 100:, not {text!r}.")
    return range(int(first or 0), int(last or sys.maxsize))


def _refuse_to_overwrite(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    for path in {p.resolve() for p in outputs if p} & {p.resolve() for p in inputs if p}:
        raise InputError(f"{path} is an input, and would be overwritten.")
