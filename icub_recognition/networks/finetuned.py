"""A network that `icub-recognition finetune` has written."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import normalize

from icub_recognition.errors import ModelError
from icub_recognition.files import new_file
from icub_recognition.networks.backbones import Backbone
from icub_recognition.networks.specs import NetworkFile

_MOST_FEATURES = 1280  # the time to solve the RLSC grows with the cube of this


class FineTunedNetwork(nn.Module):
    """Returns the backbone's features, centred and of unit length.

    A wide layer is narrowed by a fixed random projection, which nearly keeps angles.
    """

    centre: Tensor
    projection: Tensor | None

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        backbone.head = nn.Identity()
        self.backbone, size = backbone, backbone.size
        self.register_buffer("centre", torch.zeros(size))
        projection = torch.randn(size, _MOST_FEATURES, generator=torch.Generator().manual_seed(0))
        self.register_buffer("projection", projection if size > _MOST_FEATURES else None, False)

    def forward(self, images: Tensor, masks: Tensor) -> Tensor:
        # The background is already faded out. The zero keeps `masks` an input of the ONNX graph.
        features = normalize(self.backbone(images).float()) - self.centre + 0 * masks.mean()
        if self.projection is not None:
            features = (features @ self.projection).float()
        return normalize(features)

    def save(self, path: Path, facts: NetworkFile) -> None:
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        with new_file(path, overwrite=True, private=False) as draft:
            save_file(tensors, draft, facts.metadata())

    @classmethod
    def load(cls, path: Path) -> "FineTunedNetwork":
        network = cls(Backbone(NetworkFile.read(path).base, pretrained=False))
        tensors = load_file(path)
        tensors.pop("projection", None)  # release 0.1.0 stored one
        try:
            network.load_state_dict(tensors)
        except RuntimeError as error:
            raise ModelError(f"{path} does not fit the network that it names.") from error
        return network.eval()


def build(file: Path) -> nn.Module:
    return FineTunedNetwork.load(file)
