"""The `icub-recognition` command. Each module imports what is slow only once it runs."""

import argparse
import importlib
import io
import logging
import re
import signal
import sys

from icub_recognition import use_one_thread_per_task
from icub_recognition.errors import Error

COMMANDS = (
    "demo",
    "run",
    "talk",
    "doctor",
    "replay",
    "learn",
    "recognize",
    "find",
    "objects",
    "experiment",
    "finetune",
    "calibrate",
)
_ASSIGNMENT = re.compile(r"\w+:=")


def main(argv: list[str] | None = None) -> int:
    use_one_thread_per_task()
    parser = argparse.ArgumentParser(
        prog="icub-recognition", description="Teach a robot objects by showing them."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )  # fmt: skip
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    # name:=value may stand anywhere among the options, as it may for ros2.
    words = sys.argv[1:] if argv is None else argv
    words, ros_arguments = _split_off_ros_arguments(words)
    arguments = parser.parse_args([word for word in words if not _ASSIGNMENT.match(word)])
    arguments.assignments = list(filter(_ASSIGNMENT.match, words))

    arguments.ros_arguments = ros_arguments
    if ros_arguments and arguments.run.__module__ != f"{__name__}.run":
        parser.error("only `run` takes --ros-args; give settings as name:=value")

    for stream in (sys.stdout, sys.stderr):  # a name that the locale lacks must not end a command
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("icub_recognition").setLevel(logging.INFO)
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell leaves SIGINT ignored after `&`
        signal.signal(number, signal.default_int_handler)
    try:
        return arguments.run(arguments) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except (Error, OSError) as error:
        print(f"icub-recognition: {error}", file=sys.stderr)
        return 1


def _split_off_ros_arguments(words: list[str]) -> tuple[list[str], list[str]]:
    """As in ROS, they run from `--ros-args` to `--` or the end."""
    start = words.index("--ros-args") if "--ros-args" in words else len(words)
    end = words.index("--", start) if "--" in words[start:] else len(words)
    return words[:start] + words[end + 1 :], words[start + 1 : end]
