"""Starts the tracker, acquisition and recognition nodes. See `--show-args` for the settings.

Another launch file may include this one. Only the include's own arguments count as settings.
"""

import inspect
import sys
import time
from functools import partial
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
    TimerAction,
)
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

from icub_recognition.errors import InputError
from icub_recognition.nodes.graph import OPTIONAL_NODES, Restarts, describe_nodes
from icub_recognition.settings import GROUPS, declared, resolve_settings, without_foreign
from launch import LaunchContext, LaunchDescription


def _is_launched_directly() -> bool:
    return any(word.endswith("teach.launch.py") for word in sys.argv)


def _given_arguments(context: LaunchContext) -> dict[str, str]:
    """Launch mixes an include's arguments with all that the parent has, such as its params_file.

    Only the include action itself tells them apart, and it is visiting us further up the stack.
    """
    entities = (one.frame.f_locals.get("entity") for one in inspect.stack(context=0))
    include = next((one for one in entities if isinstance(one, IncludeLaunchDescription)), None)
    names = [
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in (include.launch_arguments if include else ())
    ]
    given = {name: context.launch_configurations[name] for name in names}
    if _is_launched_directly():  # `--launch-prefix` and its like arrive as arguments too
        return {name: value for name, value in given.items() if "-" not in name}
    return without_foreign(given)


def _on_exit(name: str, restarts: Restarts, event: Any, context: LaunchContext) -> Any:
    if context.is_shutdown:
        return None
    if restarts.is_worthwhile(event.returncode, time.monotonic()):
        # The same command, since a parent's namespace and remappings are out of scope by now.
        again = ExecuteProcess(
            cmd=event.cmd, name=name, cwd=event.cwd, env=event.env, prefix="", output="screen",
            on_exit=partial(_on_exit, name, restarts),
        )  # fmt: skip
        return TimerAction(period=1.0, actions=[again])
    get_logger("icub_recognition").error(f"The {name} node cannot run; it said why above.")
    is_fatal = _is_launched_directly() and name not in OPTIONAL_NODES
    return Shutdown(reason=f"the {name} node cannot run") if is_fatal else None


def _nodes(context: LaunchContext) -> list[Node]:
    try:
        given = _given_arguments(context)
        pushed, own = context.launch_configurations.get("ros_namespace"), given.get("namespace", "")
        if pushed and not own.startswith("/"):
            given["namespace"] = f"{pushed.rstrip('/')}/{own}"
        nodes = describe_nodes(resolve_settings(given))
    except InputError as error:
        if _is_launched_directly():
            raise
        get_logger("icub_recognition").error(f"No node was started. {error}")
        return []
    return [
        Node(
            package="icub_recognition", executable=name, ros_arguments=arguments, output="screen",
            on_exit=partial(_on_exit, name, Restarts(time.monotonic())),
        )
        for name, arguments in nodes.items()
    ]  # fmt: skip


def generate_launch_description() -> LaunchDescription:
    # They are declared for `--show-args` alone, in a group so that their values do not last.
    arguments = [
        DeclareLaunchArgument(
            name, default_value=str(setting.default).lower(), description=setting.help
        )
        for name, setting in declared(*GROUPS).items()
    ]
    return LaunchDescription([GroupAction(arguments), OpaqueFunction(function=_nodes)])
