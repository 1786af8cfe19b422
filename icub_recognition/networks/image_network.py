"""The base of the torch modules that take pictures."""

from typing import Any

import torch
from torch import Tensor, nn

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class ImageNetwork(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        statistics = getattr(backbone, "pretrained_cfg", _IMAGENET)
        self.register_buffer("mean", 255 * torch.tensor(statistics["mean"]).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(statistics["std"]).view(3, 1, 1))

    def standardised(self, images: Tensor) -> Tensor:
        """Converts (n, height, width, 3) RGB uint8 to the input that the backbone was trained on."""
        return (images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
