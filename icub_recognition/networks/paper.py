"""Runs the paper's networks as they are, for the experiments."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from icub_recognition.networks.backbones import Backbone
from icub_recognition.networks.finetuned import FineTunedNetwork
from icub_recognition.networks.torch_runtime import torch_device


@lru_cache(maxsize=1)
def load_paper_network(
    name: str, pretrained: bool, with_head: bool, models: Path | None, device: str
) -> Callable[[np.ndarray], np.ndarray]:
    """Returns a function from (n, 224, 224, 3) RGB uint8 to features or, `with_head`, to logits.

    `name` is a network's name, or a file that `finetune` wrote.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)  # tasks run side by side, and must give the same numbers anywhere
    if Path(name).is_file():
        backbone = FineTunedNetwork.load(Path(name)).backbone
    else:
        backbone = Backbone(name, pretrained, models)
        if not with_head:
            backbone.stop_at_fc6()
    device = torch_device(device)
    network = (nn.Sequential(backbone, backbone.head) if with_head else backbone).to(device)

    def run(pictures: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return network(torch.from_numpy(pictures).to(device)).cpu().numpy()

    return run
