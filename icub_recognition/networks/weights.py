"""Builds torch modules from their weights."""

import importlib
from pathlib import Path
from typing import Any

import timm
from safetensors.torch import load_file
from torch import nn

from icub_recognition.errors import ModelError
from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.specs import Spec


def load_timm_model(model: str, file: Path, **options: Any) -> nn.Module:
    try:
        source = {"state_dict": load_file(file)}
        return timm.create_model(
            model, pretrained=True, pretrained_cfg_overlay=source, **options
        ).eval()
    except Exception as error:  # safetensors and torch share no error type
        raise ModelError(f"{file} does not hold the weights of timm/{model}: {error}") from error


def build_network(spec: Spec, models: Path | None) -> nn.Module:
    """Returns the torch module. `models` is a folder of weights, or None for the hub."""
    module, _, function = spec.builder.partition(".")
    build = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    file = spec.weights if isinstance(spec.weights, Path) else find_weights(spec.weights, models)
    return build(file).eval()
