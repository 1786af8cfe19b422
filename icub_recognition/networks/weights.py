"""Pretrained weights, from the user's folder or from the Hugging Face hub."""

import importlib
from functools import partial
from pathlib import Path
from typing import Any

import timm
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

from icub_recognition.errors import ModelError
from icub_recognition.networks.specs import Spec, Weights


def find_weights(weights: Weights, models: Path | None) -> Path:
    """Returns the file in the folder `models` or, without one, in the hub's cache."""
    if models:
        return weights.file_in(models)
    repository, revision = weights
    download = partial(hf_hub_download, repository, "model.safetensors", revision=revision)
    try:
        return Path(download(local_files_only=True))  # a cached model needs no connection
    except FileNotFoundError:
        pass
    try:
        return Path(download(etag_timeout=10))
    except Exception as error:  # which type depends on the hub's HTTP client
        raise ModelError(
            f"Cannot download {repository} ({type(error).__name__}). Fetch https://huggingface.co/"
            f"{repository}/resolve/{revision or 'main'}/model.safetensors elsewhere, save it as "
            f"FOLDER/{repository.partition('/')[2]}/model.safetensors, and pass models:=FOLDER."
        ) from error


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
