"""Start the nodes, as teach.launch.py does, with no ROS distribution installed."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from icub_recognition.cli import options
from icub_recognition.settings import GROUPS


def add_arguments(parser: ArgumentParser) -> None:
    options.add_memory(parser)
    options.add_settings(parser, *GROUPS)


def run(arguments: Namespace) -> None:
    from icub_recognition.nodes.launcher import Launcher

    with suppress(KeyboardInterrupt), Launcher(options.given_settings(arguments)) as launcher:
        while True:
            time.sleep(1)
            launcher.revive()
