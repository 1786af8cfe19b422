"""Runs a network on a CPU with ONNX Runtime. Each network is converted once, and then cached."""

import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from icub_recognition.errors import ModelError
from icub_recognition.files import cache_folder
from icub_recognition.networks.specs import RECIPE, Run, Spec

_log = logging.getLogger(__name__)


def precision(spec: Spec) -> str:
    """Without VNNI, x86 adds int8 products in 16 bits, which 8-bit weights would overflow."""
    if not spec.quantised:
        return "fp32"
    cpu = Path("/proc/cpuinfo").read_text()
    return "int8" if "vnni" in cpu or "asimddp" in cpu else "int7"


def open_session(file: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a second thread costs more CPU than it saves in waiting
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its error types have no common base
        raise ModelError(f"Cannot load {file}; delete it, and it is made again.") from error


def run_on_onnx(spec: Spec, models: Path | None, name: str) -> Run:
    """`name` identifies the weights and the precision."""
    file = cache_folder() / f"{name}-recipe{RECIPE}.onnx"
    if not file.exists():
        _convert(spec, models, file)
    session = open_session(file)

    def run(images: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # A batch would share its int8 scales, so one view could change another's features.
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

    network = spec.build(models)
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
                    reduce_range=precision(spec) == "int7",
                )  # fmt: skip
            draft.replace(file)
    except OSError as error:
        raise ModelError(f"Cannot write {file}: {error.strerror}. Set XDG_CACHE_HOME.") from error
