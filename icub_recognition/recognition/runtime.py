"""Running a network: ONNX Runtime on a CPU, half precision on CUDA, or else plain torch."""

import ctypes
import hashlib
import logging
import os
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icub_recognition.errors import ModelError
from icub_recognition.files import cache_folder
from icub_recognition.recognition.batching import Run, in_fixed_batches
from icub_recognition.recognition.specs import RECIPE, Spec, local_weights

# Both report usage unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
_log = logging.getLogger(__name__)


class Runner(NamedTuple):
    name: str  # the runtime, the precision and the weights: all that shapes the output
    run: Run


def load_runner(spec: Spec, models: Path | None, device: str) -> Runner:
    name = spec.model
    if weights := spec.file or (models and local_weights(name, models)):
        name += "-" + hashlib.sha1(weights.read_bytes()).hexdigest()[:10]
    if torch_device(device) == "cuda":
        return Runner(f"{name}-cuda-fp16", in_fixed_batches(_on_torch(spec, models, "cuda"), spec))
    if not (find_spec("onnxruntime") and find_spec("onnx")):
        return Runner(f"{name}-torch-fp32", _on_torch(spec, models, "cpu"))
    name += f"-onnx-{_precision(spec)}"
    file = cache_folder() / f"{name}-recipe{RECIPE}.onnx"
    if not file.exists():
        _convert(spec, models, file)
    return Runner(name, _on_onnx(file, spec))


def torch_device(device: str) -> str:
    """What the setting comes to on this machine: "cuda" or "cpu"."""
    if device != "cpu" and _has_cuda():
        return "cuda"
    if device == "cuda":
        raise ModelError("device is cuda, but torch finds no CUDA device.")
    return "cpu"


def _has_cuda() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # spares a robot with no GPU the seconds that torch takes
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _precision(spec: Spec) -> str:
    """Without VNNI, x86 sums int8 products in 16 bits, which full-range weights overflow."""
    if not spec.quantised:
        return "fp32"
    cpu = Path("/proc/cpuinfo").read_text()
    return "int8" if "vnni" in cpu or "asimddp" in cpu else "int7"


def _load_network(spec: Spec, models: Path | None) -> Any:
    from icub_recognition.recognition.backbones import TunedNetwork
    from icub_recognition.recognition.networks import load_network

    return TunedNetwork.load(spec.file) if spec.file else load_network(spec, models)


def _on_torch(spec: Spec, models: Path | None, device: str) -> Run:
    import torch

    network = _load_network(spec, models).to(device)

    def run(images: np.ndarray, weights: np.ndarray) -> np.ndarray:
        with (
            torch.inference_mode(),
            torch.autocast("cuda", torch.float16, enabled=device == "cuda"),
        ):
            inputs = (torch.from_numpy(array).to(device) for array in (images, weights))
            return network(*inputs).cpu().numpy()

    return run


def open_session(file: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a second thread costs more CPU than it saves in waiting
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its error types have no common base
        raise ModelError(f"Cannot load {file}; delete it, and it is made again.") from error


def _on_onnx(file: Path, spec: Spec) -> Run:
    session = open_session(file)

    def run(images: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # One by one: int8 scales are shared by a batch, and a view's features must be its own.
        batches = (
            {"images": i[None], "weights": w[None]} for i, w in zip(images, weights, strict=True)
        )
        return np.concatenate([session.run(None, batch)[0] for batch in batches])

    return run


def _convert(spec: Spec, models: Path | None, file: Path) -> None:
    _log.info(
        "Preparing %s for this CPU. That is done once, and kept in %s.", spec.model, file.parent
    )
    import torch
    from onnxruntime.quantization import quantize_dynamic

    network = _load_network(spec, models)
    images = torch.zeros(1, spec.side, spec.side, 3, dtype=torch.uint8)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            draft = Path(folder, "network.onnx")
            torch.onnx.export(
                network, (images, torch.ones(1, spec.grid, spec.grid)), str(draft),
                input_names=["images", "weights"], opset_version=17, dynamo=False,
            )  # fmt: skip
            if spec.quantised:
                logging.getLogger().addFilter(
                    lambda line: "pre-processing" not in line.getMessage()
                )
                quantize_dynamic(
                    draft, draft, op_types_to_quantize=["MatMul"], per_channel=True,
                    reduce_range=_precision(spec) == "int7",
                )  # fmt: skip
            draft.replace(file)
    except OSError as error:
        raise ModelError(f"Cannot write {file}: {error.strerror}. Set XDG_CACHE_HOME.") from error
