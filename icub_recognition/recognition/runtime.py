"""Running a network: ONNX Runtime on a CPU, half precision on CUDA, or else plain torch."""

import hashlib
import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icub_recognition.errors import ModelError
from icub_recognition.files import cache_folder
from icub_recognition.recognition.specs import RECIPE, Spec, local_weights

# Both report usage unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
Run = Callable[[np.ndarray, np.ndarray], np.ndarray]  # takes a batch of pictures and of weights
_CHECK_TIMEOUT = 60.0  # seconds
_TOLERANCE = 0.1  # relative difference of features, which is a cosine of 0.995
_USE_CPU = "Use device:=cpu."
_log = logging.getLogger(__name__)


class Runner(NamedTuple):
    name: str  # the runtime, the precision and the weights: all that shapes the output
    run: Run


def load_runner(spec: Spec, models: Path | None, device: str) -> Runner:
    name = spec.model
    if weights := spec.file or (models and local_weights(name, models)):
        name += "-" + hashlib.sha1(weights.read_bytes()).hexdigest()[:10]
    if torch_device(device) == "cuda":
        return Runner(f"{name}-cuda-fp16", _on_cuda(spec, models))
    if not (find_spec("onnxruntime") and find_spec("onnx")):
        return Runner(f"{name}-torch-fp32", _on_torch(spec, models, "cpu"))
    name += f"-onnx-{_precision(spec)}"
    file = cache_folder() / f"{name}-recipe{RECIPE}.onnx"
    if not file.exists():
        _convert(spec, models, file)
    return Runner(name, _on_onnx(file, spec))


def torch_device(device: str) -> str:
    """Returns "cuda" or "cpu". `auto` is the CPU, because CUDA is unproven on a real GPU."""
    if device not in ("auto", "cpu", "cuda"):
        raise ModelError(f"device cannot be {device!r}; it takes auto, cpu or cuda.")
    if device != "cuda":
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        raise ModelError(f"device is cuda, but torch finds no CUDA device. {_USE_CPU}")
    return "cuda"


def check_agreement(run: Run, on_cpu: Run, spec: Spec, timeout: float = _CHECK_TIMEOUT) -> None:
    """Raises ModelError unless `run` gives the CPU's features for test pictures, and in time."""
    random = np.random.default_rng(0)
    blocks = random.integers(0, 256, (2, 7, 7, 3), np.uint8)
    images = blocks.repeat(spec.side // 7, axis=1).repeat(spec.side // 7, axis=2)
    weights = random.random((2, spec.grid, spec.grid), np.float32)
    answer: Future[np.ndarray] = Future()

    def attempt() -> None:
        try:
            answer.set_result(run(images, weights))
        except Exception as error:  # such as a GPU for which this torch has no kernels
            answer.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()  # a stalled call cannot be ended
    if not wait([answer], timeout).done:
        raise ModelError(f"{spec.model} gave no result on CUDA within {timeout:g} s. {_USE_CPU}")
    if error := answer.exception():
        raise ModelError(f"{spec.model} cannot run on this GPU ({error}). {_USE_CPU}") from error
    expected = on_cpu(images, weights)
    difference = np.linalg.norm(answer.result() - expected) / np.linalg.norm(expected)
    if not difference < _TOLERANCE:
        raise ModelError(f"{spec.model} gives other features on CUDA than on the CPU. {_USE_CPU}")


def _on_cuda(spec: Spec, models: Path | None) -> Run:
    import torch

    # cuDNN compiles plans for depthwise convolutions anew in each thread, which is the likely
    # cause of a stall of minutes. Torch's own kernels need no plans.
    torch.backends.cudnn.enabled = False
    try:
        run = _on_torch(spec, models, "cuda")
    except RuntimeError as error:
        raise ModelError(
            f"{spec.model} cannot be loaded onto the GPU ({error}). {_USE_CPU}"
        ) from error
    check_agreement(run, _on_torch(spec, models, "cpu"), spec)
    return run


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
