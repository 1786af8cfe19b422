"""What the rest of the package knows of the networks, without importing torch."""

from pathlib import Path
from typing import NamedTuple

from safetensors import safe_open

from icub_recognition.errors import ModelError

# Raise it with any change to how features are made: converted networks and features are cached.
RECIPE = 1


class Spec(NamedTuple):
    model: str  # timm's name
    side: int  # of the picture that it takes
    grid: int  # of the weights that say where the object is
    quantised: bool  # int8 on a CPU; it pays for a transformer, and not for a small CNN
    file: Path | None = None  # a fine-tuned network, in place of the model


DETAIL = Spec("mobilenetv3_large_100.ra_in1k", side=224, grid=28, quantised=False)
SHAPE = Spec("vit_small_patch14_dinov2.lvd142m", side=224, grid=16, quantised=True)
SHAPE_TOKENS = 112  # of its 256; the rest is background


class NetworkFile(NamedTuple):
    """What the file that `finetune` writes says of itself."""

    base: str  # the network that it was tuned from
    familiar: float  # the likeness from which a view is of a known object

    @classmethod
    def read(cls, path: Path) -> "NetworkFile":
        try:
            with safe_open(path, "numpy") as file:
                return cls(file.metadata()["base"], float(file.metadata()["familiar"]))
        except Exception as error:  # safetensors' errors share no type with the others
            raise ModelError(
                f"{path} is not a network from `icub-recognition finetune`."
            ) from error


def local_weights(model: str, folder: Path) -> Path:
    places = f"{model}/model.safetensors", f"timm/{model}/model.safetensors", f"{model}.safetensors"
    for place in places:
        if (folder / place).is_file():
            return folder / place
    raise ModelError(
        f"{folder / places[0]} is missing. It is model.safetensors from "
        f"https://huggingface.co/timm/{model}."
    )
