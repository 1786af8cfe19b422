"""Runs a network on torch: on CUDA in half precision, or on a CPU that lacks ONNX Runtime."""

import threading
from concurrent.futures import Future, wait
from pathlib import Path

import numpy as np

from icub_recognition.errors import ModelError
from icub_recognition.networks.specs import Run, Spec

_CHECK_TIMEOUT = 60.0  # seconds
_TOLERANCE = 0.1  # relative difference of features, which is a cosine of 0.995
_USE_CPU = "Use device:=cpu."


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
    """Raises ModelError unless `run` gives the CPU's features for test inputs, and in time."""
    inputs = spec.examples()
    answer: Future[list[np.ndarray]] = Future()

    def attempt() -> None:
        try:
            answer.set_result(run(*inputs))
        except Exception as error:  # such as a GPU for which this torch has no kernels
            answer.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()  # a stalled call cannot be ended
    if not wait([answer], timeout).done:
        raise ModelError(f"{spec.name} gave no result on CUDA within {timeout:g} s. {_USE_CPU}")
    if error := answer.exception():
        raise ModelError(f"{spec.name} cannot run on this GPU ({error}). {_USE_CPU}") from error
    pairs = zip(answer.result(), on_cpu(*inputs), strict=True)
    if not all(np.linalg.norm(a - b) < _TOLERANCE * np.linalg.norm(b) for a, b in pairs):
        raise ModelError(f"{spec.name} gives other features on CUDA than on the CPU. {_USE_CPU}")


def run_on_cuda(spec: Spec, models: Path | None) -> Run:
    import torch

    # cuDNN plans depthwise convolutions again in each thread, which may take minutes. Torch's own
    # kernels need no plans.
    torch.backends.cudnn.enabled = False
    try:
        run = run_on_torch(spec, models, "cuda")
    except RuntimeError as error:
        raise ModelError(
            f"{spec.name} cannot be loaded onto the GPU ({error}). {_USE_CPU}"
        ) from error
    check_agreement(run, run_on_torch(spec, models, "cpu"), spec)
    return run


def run_on_torch(spec: Spec, models: Path | None, device: str) -> Run:
    import torch

    from icub_recognition.networks.weights import build_network

    network = build_network(spec, models).to(device)

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        with (
            torch.inference_mode(),
            torch.autocast("cuda", torch.float16, enabled=device == "cuda"),
        ):
            result = network(*(torch.from_numpy(array).to(device) for array in inputs))
            outputs = result if isinstance(result, tuple) else [result]
            return [output.float().cpu().numpy() for output in outputs]

    return run
