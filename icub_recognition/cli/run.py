"""Start the nodes, as teach.launch.py does, with no ROS distribution installed."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from itertools import pairwise

from icub_recognition.cli import options
from icub_recognition.settings import GROUPS, declared


def add_arguments(parser: ArgumentParser) -> None:
    options.add_memory(parser)
    options.add_settings(parser, *GROUPS)


def run(arguments: Namespace) -> None:
    from icub_recognition.nodes.launcher import Launcher

    # Our own settings also decide which nodes run, and where, so the launcher must see them.
    words = arguments.ros_arguments
    for option, word in pairwise(words):
        if option in ("-p", "--param") and word.partition(":=")[0] in declared(*GROUPS):
            arguments.assignments.append(word)
        elif option in ("-r", "--remap") and word.startswith("__ns:="):
            arguments.assignments.append(word.replace("__ns", "namespace", 1))
    values = options.given_settings(arguments)
    with suppress(KeyboardInterrupt), Launcher(values, ros_arguments=words) as launcher:
        while True:
            time.sleep(1)
            launcher.revive()
