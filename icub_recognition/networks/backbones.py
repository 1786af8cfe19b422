"""The paper's networks at the paper's layers, and any timm or torchvision model by name."""

from pathlib import Path
from typing import Any, cast

import timm
import torch
import torchvision
from torch import Tensor, nn

from icub_recognition.errors import ModelError
from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.image_network import ImageNetwork
from icub_recognition.networks.specs import MOBILENET, Weights
from icub_recognition.networks.weights import load_timm_model

_SIDE = 224
NAMES = {
    "alexnet": "torchvision/alexnet",  # for CaffeNet
    "googlenet": "torchvision/googlenet",
    "vgg16": "timm/vgg16.tv_in1k",
    "resnet50": "timm/resnet50.tv_in1k",
    "mobilenetv3": f"timm/{MOBILENET.name}",
}


class Backbone(ImageNetwork):
    """Maps pictures of 224 pixels to the layer before the classifier, which is kept as `head`."""

    def __init__(self, name: str, pretrained: bool = True, models: Path | None = None) -> None:
        library, _, model = NAMES.get(name.lower(), name).partition("/")
        if library == "timm" and timm.is_model(model):
            fixed = timm.get_pretrained_cfg(model, allow_unregistered=True)
            options: Any = {"img_size": _SIDE} if fixed and fixed.fixed_input_size else {}
            net: Any = (
                load_timm_model(model, find_weights(Weights(f"timm/{model}"), models), **options)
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
            return self.eval()(torch.zeros(1, _SIDE, _SIDE, 3, device=self.mean.device)).shape[1]

    def hidden_layers(self) -> list[str]:
        """Returns the paths of fc6 and fc7 in AlexNet and VGG; other networks have none."""
        wide = [
            p
            for p, layer in self.backbone.named_modules()
            if getattr(layer, "weight", None) is not None and len(layer.weight) == 4096
        ]
        return wide if len(wide) == 2 else []

    def stop_at_fc6(self) -> None:
        """Removes fc7. Without fine-tuning, the paper found fc6 to be the better layer."""
        for path in self.hidden_layers()[1:]:
            self.backbone.set_submodule(path, nn.Identity())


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
