"""Runs a network on a CPU with ONNX Runtime. Each network is converted once, and then cached."""

import logging
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any

from icub_recognition.errors import ModelError
from icub_recognition.files import cache_folder
from icub_recognition.networks.specs import RECIPE, Run, Spec

_CONVERTING = threading.Lock()  # torch exports only one network at a time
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
    with _CONVERTING:
        if not file.exists():
            _convert(spec, models, file)
    session = open_session(file)

    names = [one.name for one in spec.inputs]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def _convert(spec: Spec, models: Path | None, file: Path) -> None:
    _log.info(
        "Preparing %s for this CPU. That is done once, and kept in %s.", spec.name, file.parent
    )
    import torch
    from onnxruntime.quantization import quantize_dynamic

    from icub_recognition.networks.weights import build_network

    network = build_network(spec, models)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            draft = Path(folder, "network.onnx")
            torch.onnx.export(
                network,
                tuple(map(torch.from_numpy, spec.examples())),
                str(draft),
                input_names=[one.name for one in spec.inputs],
                dynamic_axes={one.name: list(one.free_axes) for one in spec.inputs},
                opset_version=17,
                dynamo=False,
            )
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
