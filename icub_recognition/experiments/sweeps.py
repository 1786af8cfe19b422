"""The sweeps of the paper's section C.2.2. Each changes one choice of the adaptive strategy."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from icub_recognition.experiments.methods import FineTuned
from icub_recognition.experiments.runner import Trial

Changes = dict[str, Any]
_RATES = (1e-3, 5e-4, 1e-4, 5e-5, 1e-5, 1e-6, 0)
_RATES_WHEN_LARGE = (1e-3, 1e-5, 0)
# Figures 20 and 21, for networks with fc6 and without it.
_FC8_ONLY = {"head_rate": 1e-2, "hidden_rate": 0}
_FROM_FC6 = {"head_rate": 1e-4, "hidden_rate": 1e-4}
_CURVES: dict[bool, dict[str, Changes]] = {
    True: {"fc8 from scratch": _FC8_ONLY, "fc6 to fc8 from scratch": _FROM_FC6},
    False: {"Adam": {"uses_adam": True}, "SGD": {"uses_adam": False}},
}
_DECAYS = {"decay 0.5": 0.5, "decay 3": 3, "step decay": 0}


def learning_rates(base: FineTuned, trials: list[Trial]) -> Iterator[tuple[FineTuned, list[Trial]]]:
    for curve, changes in _CURVES[_has_fc6(base.network)].items():
        for rate in _RATES:
            own = [t for t in trials if t.variant == "small" or rate in _RATES_WHEN_LARGE]
            yield (
                _changed(base, f", {curve}", {**changes, "base_rate": rate}),
                _at(f"{rate:g}", own),
            )


def other_choices(base: FineTuned, trials: list[Trial]) -> Iterator[tuple[FineTuned, list[Trial]]]:
    choices: dict[str, Changes] = {
        "usual dropout": {"more_dropout": False},
        "more dropout": {"more_dropout": True},
        **{name: {"uses_adam": False, "decay": decay} for name, decay in _DECAYS.items()},
    }
    if _has_fc6(base.network):
        from_fc7 = {"head_rate": 1e-3, "hidden_rate": 1e-3, "fresh_layers": 1}
        choices |= {"from fc8": _FC8_ONLY, "from fc7": from_fc7, "from fc6": _FROM_FC6}
    elif "googlenet" in base.network:
        one_layer = {"fresh_layers": 1, "hidden_rate": 1e-2}
        choices |= {
            "no branches": {"fresh_layers": 0, "hidden_rate": 0},
            "1 layer": one_layer,
            "2 layers": {},
        }
    for name, changes in choices.items():
        yield _changed(base, "", changes), _at(name, trials)


def _changed(base: FineTuned, suffix: str, changes: Changes) -> FineTuned:
    return replace(base, name=base.name + suffix, changes=tuple(changes.items()))


def _at(x: str, trials: list[Trial]) -> list[Trial]:
    return [replace(trial, x=x) for trial in trials]


def _has_fc6(network: str) -> bool:
    from icub_recognition.networks.backbones import Backbone  # imports torch

    return bool(Backbone(network, pretrained=False).hidden_layers())


SWEEPS = {"learning-rates": learning_rates, "tuning-choices": other_choices}
