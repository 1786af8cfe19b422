"""The two networks, as torch modules. Each takes pictures and where in them the object is."""

from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, normalize

from icub_recognition.errors import ModelError
from icub_recognition.recognition.specs import DETAIL, SHAPE, SHAPE_TOKENS, Spec, local_weights

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
_EARLY_CHANNELS = 40  # of MobileNetV3 after its third stage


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
        return (images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation


class DetailNetwork(ImageNetwork):
    """MobileNetV3: which patterns the object has, and which textures occur together on it."""

    distinct_pairs: Tensor

    def __init__(self, backbone: Any) -> None:
        super().__init__(backbone)
        rows, columns = torch.triu_indices(_EARLY_CHANNELS, _EARLY_CHANNELS)
        self.register_buffer("distinct_pairs", rows * _EARLY_CHANNELS + columns)

    def forward(self, images: Tensor, weights: Tensor) -> Tensor:
        net = self.backbone
        early = net.blocks[:3](net.bn1(net.conv_stem(self.standardised(images))))
        late = net.blocks[3:](early).float()
        with torch.autocast(images.device.type, enabled=False):
            weights = weights[:, None] ** 2
            patterns = (late.relu() ** 2 * avg_pool2d(weights, 4)).sum((2, 3)).sqrt()
            early = early.float()
            pairs = (early * weights).flatten(2) @ early.flatten(2).transpose(1, 2)
            textures = pairs.flatten(1)[:, self.distinct_pairs]
            textures = textures.sign() * textures.abs().sqrt()
            return torch.cat([normalize(patterns), normalize(textures)], dim=1)


class ShapeNetwork(ImageNetwork):
    """DINOv2 on the patches that hold the object: what kind of thing it is."""

    def forward(self, images: Tensor, weights: Tensor) -> Tensor:
        net = self.backbone
        patches = net.patch_embed(self.standardised(images)) + net.pos_embed[:, 1:]
        # The slope settles ties in one way on every runtime.
        weights = weights.flatten(1)
        slope = 1e-5 * torch.arange(int(weights.shape[1]), device=weights.device)
        weights, kept = (weights + slope).topk(SHAPE_TOKENS, dim=1)
        patches = patches.gather(1, kept[..., None].expand(-1, -1, net.embed_dim))
        summary = (net.cls_token + net.pos_embed[:, :1]).expand(patches.shape[0], -1, -1)
        tokens = net.blocks[:-1](torch.cat([summary, patches], dim=1))

        last = net.blocks[-1]
        heads = last.attn.num_heads, last.attn.head_dim
        projected = last.attn.qkv(last.norm1(tokens)).reshape(-1, SHAPE_TOKENS + 1, 3, *heads)
        query, keys = projected[:, :1, 0], projected[:, 1:, 1]
        attention = ((query * keys).sum(3).float() * last.attn.scale).softmax(1).mean(2)
        tokens = net.norm(last(tokens)).float()
        pooled = (tokens[:, 1:] * (weights * attention)[..., None]).sum(1)
        return torch.cat([normalize(tokens[:, 0]), normalize(pooled)], dim=1)


def load_network(spec: Spec, models: Path | None) -> nn.Module:
    if spec == DETAIL:
        return DetailNetwork(load_backbone(spec.model, models)).eval()
    return ShapeNetwork(load_backbone(spec.model, models, img_size=SHAPE.side)).eval()


def load_backbone(model: str, models: Path | None, **options: Any) -> nn.Module:
    """A timm model, from the user's folder or the Hugging Face hub."""
    file = local_weights(model, models) if models else _hub_weights(model)
    try:
        source = {"state_dict": load_file(file)}
        return timm.create_model(
            model, pretrained=True, pretrained_cfg_overlay=source, **options
        ).eval()
    except Exception as error:  # safetensors and torch share no error type
        raise ModelError(f"{file} does not hold the weights of timm/{model}: {error}") from error


def _hub_weights(model: str) -> str:
    file = f"timm/{model}", "model.safetensors"
    try:
        return hf_hub_download(*file, local_files_only=True)  # a cached model needs no connection
    except FileNotFoundError:
        pass
    try:
        return hf_hub_download(*file, etag_timeout=10)
    except Exception as error:  # which type depends on the hub's HTTP client
        raise ModelError(
            f"Cannot download timm/{model} ({type(error).__name__}). Fetch "
            f"https://huggingface.co/timm/{model}/resolve/main/model.safetensors elsewhere, save "
            f"it as FOLDER/{model}/model.safetensors, and pass models:=FOLDER."
        ) from error
