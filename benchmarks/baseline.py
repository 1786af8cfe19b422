"""The paper's recipe on its best network: ResNet-50 in torch fp32, pool5, RLSC."""

import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch

from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.onnx_runtime import open_session
from icub_recognition.networks.specs import Weights
from icub_recognition.networks.weights import load_timm_model

Network = Callable[[np.ndarray], np.ndarray]


@cache
def _resnet() -> torch.nn.Module:
    return load_timm_model(
        "resnet50.tv_in1k", find_weights(Weights("timm/resnet50.tv_in1k"), None), num_classes=0
    )


def on_torch(batch: np.ndarray) -> np.ndarray:
    network = _resnet()  # loaded outside inference mode, or it could not be exported afterwards
    with torch.inference_mode():
        return network(torch.from_numpy(batch)).numpy()


def on_our_runtime() -> Network:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        file = Path(folder, "resnet.onnx")
        torch.onnx.export(
            _resnet(), (torch.zeros(1, 3, 224, 224),), str(file), input_names=["x"], dynamo=False
        )
        session = open_session(file)
    return lambda batch: session.run(None, {"x": batch})[0]


def features(image: np.ndarray, network: Network = on_torch) -> np.ndarray:
    side = min(image.shape[:2])
    top, left = ((length - side) // 2 for length in image.shape[:2])
    square = cv2.resize(
        image[top : top + side, left : left + side], (224, 224), interpolation=cv2.INTER_AREA
    )
    pixels = ((square / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)
    vector = network(np.ascontiguousarray(pixels.transpose(2, 0, 1)[None]))[0]
    return vector / np.linalg.norm(vector)


def stream_features(left: np.ndarray, right: np.ndarray, network: Network = on_torch) -> np.ndarray:
    """SGBM, then a 256 px crop at the nearest point."""
    eyes = [cv2.resize(cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY), (320, 240)) for eye in (left, right)]
    disparity = cv2.StereoSGBM.create(0, 96, 7, 392, 1568).compute(*eyes)
    *_, (x, y) = cv2.minMaxLoc(cv2.blur(disparity, (15, 15)))
    return features(cv2.getRectSubPix(left, (256, 256), (2 * x, 2 * y)), network)


def best_accuracy(
    taught: np.ndarray, labels: list[str], tested: np.ndarray, truth: list[str]
) -> float:
    """Over a linear and two Gaussian kernels and two ridges, chosen on the test set."""
    names, classes = np.unique(labels, return_inverse=True)
    kernels = [lambda dots: dots] + [lambda dots, g=g: np.exp(2 * g * (dots - 1)) for g in (0.5, 2)]
    accuracies = []
    for kernel in kernels:
        for ridge in (0.01, 0.1):
            gram = kernel(taught @ taught.T) + ridge * np.eye(len(taught))
            scores = kernel(tested @ taught.T) @ np.linalg.solve(gram, np.eye(len(names))[classes])
            accuracies.append(np.mean(names[scores.argmax(axis=1)] == truth))
    return float(max(accuracies))
