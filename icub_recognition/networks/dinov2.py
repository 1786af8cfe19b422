"""DINOv2, on the patches that hold one object, or on a whole scene."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from icub_recognition.networks.image_network import ImageNetwork
from icub_recognition.networks.specs import DINOV2
from icub_recognition.networks.weights import load_timm_model

_KEPT_PATCHES = 112  # of 256; the others are mostly background


class MaskedDinov2(ImageNetwork):
    """Returns two blocks of 384 columns and unit length: the class token, and the pooled patches."""

    def forward(self, images: Tensor, masks: Tensor) -> Tensor:
        net = self.backbone
        patches = net.patch_embed(self.standardised(images)) + net.pos_embed[:, 1:]
        # A small slope breaks ties between equal mask values in the same way on every runtime.
        masks = masks.flatten(1)
        slope = 1e-5 * torch.arange(int(masks.shape[1]), device=masks.device)
        masks, kept = (masks + slope).topk(_KEPT_PATCHES, dim=1)
        patches = patches.gather(1, kept[..., None].expand(-1, -1, net.embed_dim))
        summary = (net.cls_token + net.pos_embed[:, :1]).expand(patches.shape[0], -1, -1)
        tokens = net.blocks[:-1](torch.cat([summary, patches], dim=1))

        last = net.blocks[-1]
        heads = last.attn.num_heads, last.attn.head_dim
        projected = last.attn.qkv(last.norm1(tokens)).reshape(-1, _KEPT_PATCHES + 1, 3, *heads)
        query, keys = projected[:, :1, 0], projected[:, 1:, 1]
        attention = ((query * keys).sum(3).float() * last.attn.scale).softmax(1).mean(2)
        tokens = net.norm(last(tokens)).float()
        pooled = (tokens[:, 1:] * (masks * attention)[..., None]).sum(1)
        return torch.cat([normalize(tokens[:, 0]), normalize(pooled)], dim=1)


class SceneDinov2(ImageNetwork):
    """Returns (patches, 384) for a picture whose sides are multiples of 14, row by row."""

    def forward(self, image: Tensor) -> Tensor:
        net = self.backbone
        patches = net.patch_embed.proj(self.standardised(image))
        trained = net.pos_embed[:, 1:].transpose(1, 2).reshape(1, -1, *net.patch_embed.grid_size)
        patches = patches + interpolate(trained, patches.shape[2:], mode="bicubic")
        summary = net.cls_token + net.pos_embed[:, :1]
        tokens = torch.cat([summary, patches.flatten(2).transpose(1, 2)], dim=1)
        return net.norm(net.blocks(tokens))[0, 1:].float()


def build(file: Path) -> nn.Module:
    return MaskedDinov2(load_timm_model(DINOV2.name, file, img_size=DINOV2.inputs[0].shape[1]))


def build_for_scenes(file: Path) -> nn.Module:
    return SceneDinov2(load_timm_model(DINOV2.name, file))
