"""Descriptions of the networks, which can be read without importing torch."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from icub_recognition.errors import ModelError

# Increment it whenever feature extraction changes, because networks and features are cached.
RECIPE = 1
# Takes pictures as (n, side, side, 3) RGB uint8, and soft masks of the object as (n, grid, grid)
# float32 from 0 to 1. Returns (n, columns) float32.
Run = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Spec(NamedTuple):
    model: str  # timm's name for it
    module: str  # the module of this folder whose `build` returns it
    side: int  # of its input pictures, in pixels
    grid: int  # the side of its soft masks, in cells
    quantised: bool  # 8 bits on a CPU, which pays for a transformer but not for a small CNN
    file: Path | None = None  # the weights, if they are not pretrained ones

    def build(self, models: Path | None) -> Any:
        """Returns the torch module. `models` is a folder of weights, or None for the hub."""
        return importlib.import_module(f"{__package__}.{self.module}").build(self, models).eval()

    def test_batch(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns two fixed pictures of coloured squares, and their soft masks."""
        random = np.random.default_rng(0)
        squares = random.integers(0, 256, (2, 7, 7, 3), np.uint8)
        cells = np.arange(self.side) * 7 // self.side
        images = np.ascontiguousarray(squares[:, cells][:, :, cells])
        return images, random.random((2, self.grid, self.grid), np.float32)


MOBILENET = Spec("mobilenetv3_large_100.ra_in1k", "mobilenet", side=224, grid=28, quantised=False)
DINOV2 = Spec("vit_small_patch14_dinov2.lvd142m", "dinov2", side=224, grid=16, quantised=True)
FINETUNED = Spec("finetuned", "finetuned", side=224, grid=28, quantised=False)


class NetworkFile(NamedTuple):
    """The metadata of a file that `finetune` writes."""

    base: str  # the network that it was tuned from
    known_threshold: float  # see `Calibration.known`

    @classmethod
    def read(cls, path: Path) -> "NetworkFile":
        try:
            with safe_open(path, "numpy") as file:
                return cls(file.metadata()["base"], float(file.metadata()["familiar"]))
        except Exception as error:  # safetensors' errors share no type with the others
            raise ModelError(
                f"{path} is not a network from `icub-recognition finetune`."
            ) from error

    def metadata(self) -> dict[str, str]:
        return {"base": self.base, "familiar": str(self.known_threshold)}


def local_weights(model: str, folder: Path) -> Path:
    places = f"{model}/model.safetensors", f"timm/{model}/model.safetensors", f"{model}.safetensors"
    for place in places:
        if (folder / place).is_file():
            return folder / place
    raise ModelError(
        f"{folder / places[0]} is missing. It is model.safetensors from "
        f"https://huggingface.co/timm/{model}."
    )
