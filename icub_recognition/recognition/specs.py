"""What the rest of the package knows of the networks, without importing torch."""

from pathlib import Path
from typing import NamedTuple

from icub_recognition.errors import ModelError

# Raise it with any change to how features are made: converted networks and features are cached.
RECIPE = 1


class Spec(NamedTuple):
    model: str  # timm's name
    side: int  # of the picture that it takes
    grid: int  # of the weights that say where the object is
    quantised: bool  # int8 on a CPU; it pays for a transformer, and not for a small CNN


DETAIL = Spec("mobilenetv3_large_100.ra_in1k", side=224, grid=28, quantised=False)
SHAPE = Spec("vit_small_patch14_dinov2.lvd142m", side=224, grid=16, quantised=True)
SHAPE_TOKENS = 112  # of its 256; the rest is background


def local_weights(model: str, folder: Path) -> Path:
    places = f"{model}/model.safetensors", f"timm/{model}/model.safetensors", f"{model}.safetensors"
    for place in places:
        if (folder / place).is_file():
            return folder / place
    raise ModelError(
        f"{folder / places[0]} is missing. It is model.safetensors from "
        f"https://huggingface.co/timm/{model}."
    )
