"""Starts the tracker, acquisition and recognition nodes. See `--show-args` for the settings."""

import sys
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from icub_recognition.nodes.graph import USER_ERROR, describe_nodes
from icub_recognition.settings import GROUPS, declared, parse_values, resolve_settings
from launch import LaunchContext, LaunchDescription

# The arguments have no defaults of their own, which would override a preset's or a file's values.
_UNSET = "(default)"


def _end_if_hopeless(event: Any, _: LaunchContext) -> Shutdown | None:
    return Shutdown(reason="a node cannot start") if event.returncode == USER_ERROR else None


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in declared(*GROUPS)}
    if any(word.endswith("teach.launch.py") for word in sys.argv):  # not included by another file
        parse_values(dict(word.split(":=", 1) for word in context.argv if ":=" in word))
    values = resolve_settings({name: value for name, value in given.items() if value != _UNSET})
    return [
        Node(
            package="icub_recognition", executable=name, ros_arguments=arguments, output="screen",
            respawn=True, respawn_delay=1.0, on_exit=_end_if_hopeless,
        )
        for name, arguments in describe_nodes(values).items()
    ]  # fmt: skip


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=_UNSET, description=setting.help)
        for name, setting in declared(*GROUPS).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])
