"""Descriptions of the networks, which can be read without importing torch."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from icub_recognition.errors import ModelError
from icub_recognition.files import new_file

# Increment it whenever feature extraction changes, because networks and features are cached.
RECIPE = 1
Run = Callable[..., list[np.ndarray]]  # takes a network's inputs in order, and returns its outputs


class Weights(NamedTuple):
    """A file of a repository on the Hugging Face hub."""

    repository: str
    revision: str | None = None
    file: str = "model.safetensors"

    def file_in(self, folder: Path) -> Path:
        """Returns the user's copy, for `models:=FOLDER`."""
        name = self.repository.partition("/")[2]
        places = [f"{parent}/{self.file}" for parent in (name, self.repository)]
        for place in (*places, name + Path(self.file).suffix):
            if (folder / place).is_file():
                return folder / place
        raise ModelError(
            f"{folder / places[0]} is missing. It is {self.file} from "
            f"https://huggingface.co/{self.repository}."
        )


class Input(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: type = np.float32  # uint8 stands for RGB pictures, as (1, height, width, 3)
    free_axes: tuple[int, ...] = ()  # may have another length in each call

    def example(self) -> np.ndarray:
        """Returns fixed random values. A picture is made of coloured squares."""
        random = np.random.default_rng(0)
        if self.dtype is not np.uint8:
            return random.random(self.shape).astype(self.dtype)
        rows, columns = (np.arange(length) * 7 // length for length in self.shape[1:3])
        squares = random.integers(0, 256, (1, 7, 7, 3), np.uint8)
        return np.ascontiguousarray(squares[:, rows][:, :, columns])


class Spec(NamedTuple):
    name: str  # of its converted file, and a part of the id of its features
    builder: str  # "module.function" in this folder; it takes the weights' file
    weights: Weights | Path
    inputs: tuple[Input, ...]
    quantised: bool = False  # 8 bits on a CPU, which pays for a transformer but not for a small CNN

    def local_file(self, models: Path | None) -> Path | None:
        """Returns the file of the weights, or None if they come from the hub."""
        if isinstance(self.weights, Path):
            return self.weights
        return self.weights.file_in(models) if models else None

    def examples(self) -> list[np.ndarray]:
        return [one.example() for one in self.inputs]


def _view_inputs(grid: int) -> tuple[Input, Input]:
    """One picture of an object, and a soft mask from 0 to 1 that says where the object is."""
    return Input("images", (1, 224, 224, 3), np.uint8), Input("weights", (1, grid, grid))


_MOBILENET = Weights(
    "timm/mobilenetv3_large_100.ra_in1k", "96f46a1c52932f27492dff66c72378eb99b443a7"
)
_DINOV2 = Weights(
    "timm/vit_small_patch14_dinov2.lvd142m", "4610ca143709d58a633b6397a74412c2c3842454"
)
_SAM = Weights("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")

MOBILENET = Spec("mobilenetv3_large_100.ra_in1k", "mobilenet.build", _MOBILENET, _view_inputs(28))
DINOV2 = Spec(
    "vit_small_patch14_dinov2.lvd142m", "dinov2.build", _DINOV2, _view_inputs(16), quantised=True
)
DINOV2_SCENE = Spec(
    "dinov2-scene",
    "dinov2.build_for_scenes",
    _DINOV2,
    (Input("image", (1, 392, 532, 3), np.uint8, free_axes=(1, 2)),),
    quantised=True,
)
SAM_ENCODER = Spec(
    "sam2.1-encoder",
    "sam.build_encoder",
    _SAM,
    (Input("image", (1, 480, 640, 3), np.uint8, free_axes=(1, 2)),),
    quantised=True,
)
SAM_DECODER = Spec(
    "sam2.1-decoder",
    "sam.build_decoder",
    _SAM,
    (
        Input("fine", (1, 32, 80, 96), free_axes=(2, 3)),
        Input("middle", (1, 64, 40, 48), free_axes=(2, 3)),
        Input("coarse", (1, 256, 20, 24), free_axes=(2, 3)),
        Input("places", (1, 20, 24, 2), free_axes=(1, 2)),
        Input("points", (2, 2), free_axes=(0,)),
        Input("labels", (2,), np.int64, free_axes=(0,)),
    ),
    quantised=True,
)


MINILM = Weights(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
MINILM_ADAPTERS = Path(__file__).with_name("minilm_adapters.safetensors")


def sentence_network() -> Spec:
    version = hashlib.sha1(MINILM_ADAPTERS.read_bytes()).hexdigest()[:10]
    tokens = Input("tokens", (1, 9), np.int64, free_axes=(1,))
    return Spec(f"minilm-{version}", "minilm.build", MINILM, (tokens,))


def finetuned(file: Path) -> Spec:
    return Spec("finetuned", "finetuned.build", file, _view_inputs(28))


class NetworkFile(NamedTuple):
    """The metadata of a file that `finetune` writes."""

    base: str  # the network that it was tuned from
    confidence: dict[str, float]  # the weights of `recognition.confidence.Cues`

    @classmethod
    def read(cls, path: Path) -> "NetworkFile":
        try:
            with safe_open(path, "numpy") as file:
                facts = file.metadata()
            if "familiar" in facts:  # release 0.1.0 stored a threshold on this one cue
                return cls(
                    facts["base"], {"kind_similarity": 23, "bias": -23 * float(facts["familiar"])}
                )
            return cls(facts["base"], json.loads(facts["confidence"]))
        except Exception as error:  # safetensors' errors share no type with the others
            raise ModelError(
                f"{path} is not a network from `icub-recognition finetune`."
            ) from error

    def metadata(self) -> dict[str, str]:
        return {"base": self.base, "confidence": json.dumps(self.confidence)}

    def write_into(self, path: Path) -> None:
        with new_file(path, overwrite=True, private=False) as draft:
            save_file(load_file(path), draft, self.metadata())
