"""The paper's networks at the paper's layers, and any timm or torchvision model by name."""

import math
from pathlib import Path
from typing import Any, cast

import timm
import torch
import torchvision
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import normalize

from icub_recognition.errors import ModelError
from icub_recognition.recognition.features import KIND, PARTS, TEXTURES
from icub_recognition.recognition.networks import ImageNetwork, load_backbone
from icub_recognition.recognition.specs import DETAIL, NetworkFile

NAMES = {
    "alexnet": "torchvision/alexnet",  # for CaffeNet
    "googlenet": "torchvision/googlenet",
    "vgg16": "timm/vgg16.tv_in1k",
    "resnet50": "timm/resnet50.tv_in1k",
    "mobilenetv3": f"timm/{DETAIL.model}",
}


class Backbone(ImageNetwork):
    """From pictures of 224 pixels to the layer before the classifier; `head` is that classifier."""

    def __init__(self, name: str, pretrained: bool = True, models: Path | None = None) -> None:
        library, _, model = NAMES.get(name.lower(), name).partition("/")
        if library == "timm" and timm.is_model(model):
            fixed = timm.get_pretrained_cfg(model, allow_unregistered=True)
            options: Any = {"img_size": DETAIL.side} if fixed and fixed.fixed_input_size else {}
            net: Any = (
                load_backbone(model, models, **options)
                if pretrained
                else timm.create_model(model, **options)
            )
            head = net.get_classifier()
            net.reset_classifier(0)
        elif library == "torchvision" and model in torchvision.models.list_models(
            torchvision.models
        ):
            net = _from_torchvision(model, pretrained)
            head = _take_classifier(net)
        else:
            raise ModelError(
                f"There is no network {name!r}; use {', '.join(NAMES)}, timm/NAME or torchvision/NAME."
            )
        super().__init__(net)
        self.head = head
        self.eval()

    def forward(self, images: Tensor) -> Any:
        return self.backbone(self.standardised(images))

    @property
    def size(self) -> int:
        with torch.no_grad():
            return self.eval()(
                torch.zeros(1, DETAIL.side, DETAIL.side, 3, device=self.mean.device)
            ).shape[1]

    def hidden_layers(self) -> list[str]:
        """The paths of fc6 and fc7 in AlexNet and VGG; other networks have none."""
        wide = [
            p
            for p, layer in self.backbone.named_modules()
            if getattr(layer, "weight", None) is not None and len(layer.weight) == 4096
        ]
        return wide if len(wide) == 2 else []

    def stop_at_fc6(self) -> None:
        """Off the shelf, the paper found it better than fc7."""
        for path in self.hidden_layers()[1:]:
            self.backbone.set_submodule(path, nn.Identity())


class TunedNetwork(nn.Module):
    """A fine-tuned backbone in the place of both default networks.

    A fixed random projection, which keeps angles, gives its features the width of theirs.
    """

    centre: Tensor
    projection: Tensor

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        backbone.head = nn.Identity()
        self.backbone = backbone
        width, seeded = TEXTURES.stop + PARTS.stop - KIND.start, torch.Generator().manual_seed(0)
        self.register_buffer("centre", torch.zeros(backbone.size))
        self.register_buffer("projection", torch.randn(backbone.size, width, generator=seeded))

    def forward(self, images: Tensor, weights: Tensor) -> Tensor:
        # A mask has done its work already: the background is faded out of the pictures.
        features = normalize(self.backbone(images).float()) - self.centre + 0 * weights.mean()
        detail, kind, parts = (
            (features @ self.projection)
            .float()
            .split([TEXTURES.stop, *[KIND.stop - KIND.start] * 2], 1)
        )
        return torch.cat(
            [math.sqrt(2) * normalize(detail), normalize(kind), normalize(parts)], dim=1
        )

    def save(self, path: Path, facts: NetworkFile) -> None:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        draft = path.with_name(f".{path.name}.draft")
        save_file(tensors, draft, {key: str(value) for key, value in facts._asdict().items()})
        draft.replace(path)

    @classmethod
    def load(cls, path: Path) -> "TunedNetwork":
        network = cls(Backbone(NetworkFile.read(path).base, pretrained=False))
        try:
            network.load_state_dict(load_file(path))
        except RuntimeError as error:
            raise ModelError(f"{path} does not fit the network that it names.") from error
        return network.eval()


def _from_torchvision(model: str, pretrained: bool) -> nn.Module:
    options = (
        {"aux_logits": True, "transform_input": True, "init_weights": not pretrained}
        if model == "googlenet"
        else {}
    )
    try:
        return torchvision.models.get_model(
            model, weights="IMAGENET1K_V1" if pretrained else None, **options
        )
    except OSError as error:
        url = cast(Any, torchvision.models.get_model_weights(model)).IMAGENET1K_V1.url
        raise ModelError(
            f"Cannot download {url}. Fetch it elsewhere into {torch.hub.get_dir()}/checkpoints, "
            "or try the code path with --random-weights."
        ) from error


def _take_classifier(net: nn.Module) -> nn.Module:
    for path, layer in reversed(list(net.named_modules())):
        if isinstance(layer, nn.Linear):
            net.set_submodule(path, nn.Identity())
            return layer
    return nn.Identity()
