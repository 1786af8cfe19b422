"""Recognise, learn or score what a recording shows. Needs no ROS running."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from icub_recognition.cli import options
from icub_recognition.errors import InputError
from icub_recognition.settings import (
    CameraSettings,
    NetworkSettings,
    RecognitionSettings,
    TrackerSettings,
    WorldSettings,
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source", metavar="SOURCE", help="a ROS 2 or ROS 1 bag, an iCubWorld folder, a video or sim"
    )
    add("--teach", metavar="LABEL", help="learn the object that is shown")
    add("--category", default="", help="with --teach: what kind of thing it is")
    add(
        "--takes",
        action="store_true",
        help="learn the takes that the bag's teacher/takes announces",
    )
    add(
        "--roi",
        metavar="X,Y[,W,H]",
        help="follow the object at this point or box of the first frame",
    )
    add("--frames", metavar="FROM:TO", default=":", help="only these, as in 0:100")
    add("--output", type=Path, metavar="FILE.jsonl", help="a line for each frame")
    add("--video", type=Path, metavar="FILE.mp4", help="with boxes and names")
    add(
        "--labels", type=Path, metavar="FILE.csv", help="score against start,end,label[,teach] rows"
    )
    add(
        "--report", type=Path, metavar="DIR", help="with --labels: write index.html and report.json"
    )
    options.add_memory(parser, default="an empty one that is not kept")
    options.add_settings(
        parser, CameraSettings, TrackerSettings, NetworkSettings, RecognitionSettings, WorldSettings
    )


def run(arguments: Namespace) -> None:
    from icub_recognition.cli.replaying import Replay

    if arguments.report and not arguments.labels:
        raise InputError("--report needs --labels FILE.csv to score against.")
    if arguments.labels and arguments.teach is not None:
        raise InputError("With --labels, mark what to learn in the file's `teach` column.")
    if arguments.labels and arguments.frames != ":":
        raise InputError(
            "With --labels, the file's rows say which frames count; leave --frames out."
        )
    if arguments.roi and (arguments.labels or arguments.takes):
        raise InputError("--roi marks one object, so it does not go with --labels or --takes.")
    Replay(arguments).run()
