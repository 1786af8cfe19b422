"""MobileNetV3, pooled over the object. It describes fine detail, which separates look-alikes."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, normalize

from icub_recognition.networks.image_network import ImageNetwork
from icub_recognition.networks.specs import MOBILENET
from icub_recognition.networks.weights import load_timm_model

_EARLY_CHANNELS = 40  # of MobileNetV3 after its third stage


class PooledMobileNet(ImageNetwork):
    """Returns two blocks of unit length.

    The first (960 columns) pools the last feature map. The second (820 columns) is the covariance
    of an early map, which says what textures occur together.
    """

    distinct_pairs: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        rows, columns = torch.triu_indices(_EARLY_CHANNELS, _EARLY_CHANNELS)
        self.register_buffer("distinct_pairs", rows * _EARLY_CHANNELS + columns)

    def forward(self, images: Tensor, masks: Tensor) -> Tensor:
        net = self.backbone
        early = net.blocks[:3](net.bn1(net.conv_stem(self.standardised(images))))
        late = net.blocks[3:](early).float()
        with torch.autocast(images.device.type, enabled=False):
            masks = masks[:, None] ** 2
            patterns = (late.relu() ** 2 * avg_pool2d(masks, 4)).sum((2, 3)).sqrt()
            early = early.float()
            pairs = (early * masks).flatten(2) @ early.flatten(2).transpose(1, 2)
            textures = pairs.flatten(1)[:, self.distinct_pairs]
            textures = textures.sign() * textures.abs().sqrt()
            return torch.cat([normalize(patterns), normalize(textures)], dim=1)


def build(file: Path) -> nn.Module:
    return PooledMobileNet(load_timm_model(MOBILENET.name, file))
