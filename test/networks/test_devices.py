"""The check that CUDA must pass at its start. There is no GPU here, so torch on the CPU stands in."""

import threading

import numpy as np
import pytest
import torch

from icub_recognition.errors import ModelError
from icub_recognition.networks.runtime import load_runner
from icub_recognition.networks.specs import MOBILENET
from icub_recognition.networks.torch_runtime import check_agreement
from icub_recognition.networks.weights import build_network
from icub_recognition.recognition import Recognizer


@pytest.fixture(scope="module")
def on_cpu():
    return load_runner(MOBILENET, None, "cpu").run


def test_auto_is_the_cpu_even_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert "onnx" in load_runner(MOBILENET, None, "auto").name


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a working GPU")
@pytest.mark.parametrize(("is_reported", "cause"), [(False, "no CUDA"), (True, "onto the GPU")])
def test_cuda_without_a_usable_gpu_is_refused(monkeypatch, is_reported, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: is_reported)
    with pytest.raises(ModelError, match=f"(?s){cause}.*device:=cpu"):
        Recognizer(device="cuda")


def test_half_precision_passes_the_check(on_cpu):
    network = build_network(MOBILENET, None)

    def in_half_precision(images, weights):
        with torch.inference_mode(), torch.autocast("cpu", torch.float16):
            return [network(torch.from_numpy(images), torch.from_numpy(weights)).numpy()]

    check_agreement(in_half_precision, on_cpu, MOBILENET)
    with pytest.raises(ModelError, match="other features"):
        check_agreement(lambda *batch: [in_half_precision(*batch)[0][:, ::-1]], on_cpu, MOBILENET)
    with pytest.raises(ModelError, match="other features"):
        check_agreement(lambda *batch: [np.nan * on_cpu(*batch)[0]], on_cpu, MOBILENET)


def test_a_stall_or_a_missing_kernel_is_named(on_cpu):
    def without_kernels(*_):
        raise RuntimeError("no kernel image is available")

    with pytest.raises(ModelError, match="no kernel image"):
        check_agreement(without_kernels, on_cpu, MOBILENET)
    released = threading.Event()
    with pytest.raises(ModelError, match="no result on CUDA"):
        check_agreement(lambda *_: released.wait(), on_cpu, MOBILENET, timeout=0.01)
    released.set()
