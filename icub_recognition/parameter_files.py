"""Picks our part out of a parameter file that may serve a whole robot."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from icub_recognition.errors import InputError

Values = dict[str, Any]
_PARAMETERS = "ros__parameters"


def read_sections(tree: object, namespace: str, nodes: Sequence[str]) -> tuple[Values, Values]:
    """Returns the values that wildcards give to these nodes among others, and their own values.

    A node's bare name stands for it in any namespace. Its full name wins over that.
    """
    if not isinstance(tree, dict):
        raise InputError("expected `name: value` lines.")
    full_names = [f"/{namespace.strip('/')}/{node}".replace("//", "/") for node in nodes]
    shared: Values = {}
    bare: Values = {}
    full: Values = {}
    for selector, values in _sections(tree, ""):
        if selector in ("", *(f"/{node}" for node in nodes)):
            _add(bare, values)
        elif any(_selects(selector, name) for name in full_names):
            if selector.endswith("*"):
                shared |= values
            else:
                _add(full, values)
    return shared, bare | full


def _sections(tree: dict, selector: str) -> Iterator[tuple[str, Values]]:
    """Values outside `ros__parameters` are plain lines, which have no selector."""
    for key, value in tree.items():
        if not isinstance(value, dict):
            yield "", _flat({key: value}) if key != _PARAMETERS else {}
        elif key == _PARAMETERS:
            yield selector, _flat(value)
        else:
            yield from _sections(value, f"{selector}/{str(key).strip('/')}")


def _flat(values: dict) -> Values:
    """None of our names is nested or dotted, so those are for ROS itself, as `qos_overrides` is."""
    return {
        str(name).lower(): ",".join(map(str, value)) if isinstance(value, list) else value
        for name, value in values.items()
        if not isinstance(value, dict) and "." not in str(name)
    }


def _selects(selector: str, node: str) -> bool:
    pattern = re.escape(selector).replace(r"/\*\*", "(/[^/]+)*").replace(r"\*", "[^/]+")
    return bool(re.fullmatch(pattern, node))


def _add(values: Values, more: Values) -> None:
    for name, value in more.items():
        if values.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, as {values[name]} and as {value}.")
