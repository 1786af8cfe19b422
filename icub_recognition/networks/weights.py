"""Pretrained weights, from the user's folder or from the Hugging Face hub."""

from pathlib import Path
from typing import Any

import timm
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

from icub_recognition.errors import ModelError
from icub_recognition.networks.specs import local_weights


def load_timm_model(model: str, models: Path | None, **options: Any) -> nn.Module:
    file = local_weights(model, models) if models else _hub_weights(model)
    try:
        source = {"state_dict": load_file(file)}
        return timm.create_model(
            model, pretrained=True, pretrained_cfg_overlay=source, **options
        ).eval()
    except Exception as error:  # safetensors and torch share no error type
        raise ModelError(f"{file} does not hold the weights of timm/{model}: {error}") from error


def _hub_weights(model: str) -> str:
    file = f"timm/{model}", "model.safetensors"
    try:
        return hf_hub_download(*file, local_files_only=True)  # a cached model needs no connection
    except FileNotFoundError:
        pass
    try:
        return hf_hub_download(*file, etag_timeout=10)
    except Exception as error:  # which type depends on the hub's HTTP client
        raise ModelError(
            f"Cannot download timm/{model} ({type(error).__name__}). Fetch "
            f"https://huggingface.co/timm/{model}/resolve/main/model.safetensors elsewhere, save "
            f"it as FOLDER/{model}/model.safetensors, and pass models:=FOLDER."
        ) from error
