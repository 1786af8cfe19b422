"""Watch a simulated teacher teach and test the real nodes. Needs no robot."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from icub_recognition.cli import options

_PASS_MARK = 0.8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--video", type=Path, default=Path("demo.mp4"), metavar="FILE.mp4")
    options.add_memory(parser, default="one that is not kept")


def run(arguments: Namespace) -> int:
    from icub_recognition.nodes.clients.demo import run_demo

    return int(run_demo(arguments.video, options.given_settings(arguments)) < _PASS_MARK)
