"""Loads a network on the runtime that suits the device."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from icub_recognition.networks.onnx_runtime import precision, run_on_onnx
from icub_recognition.networks.specs import Run, Spec
from icub_recognition.networks.torch_runtime import run_on_cuda, run_on_torch, torch_device


class Runner(NamedTuple):
    name: str  # names all that affects the output: the weights, the runtime and the precision
    run: Run


def load_runner(spec: Spec, models: Path | None, device: str) -> Runner:
    """Raises ModelError if the weights cannot be had, or the device cannot run them."""
    name = spec.name
    if weights := spec.local_file(models):
        name += "-" + hashlib.sha1(weights.read_bytes()).hexdigest()[:10]
    if torch_device(device) == "cuda":
        return Runner(f"{name}-cuda-fp16", run_on_cuda(spec, models))
    if not (find_spec("onnxruntime") and find_spec("onnx")):
        return Runner(f"{name}-torch-fp32", run_on_torch(spec, models, "cpu"))
    name += f"-onnx-{precision(spec)}"
    return Runner(name, run_on_onnx(spec, models, name))
