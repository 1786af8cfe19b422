"""Segment Anything 2.1, as an image encoder and a mask decoder. `mask_predictor.py` drives them."""

from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import Sam2Config, Sam2Model

from icub_recognition.errors import ModelError
from icub_recognition.networks.image_network import ImageNetwork


class SamEncoder(ImageNetwork):
    """Returns feature maps at 1/4, 1/8 and 1/16 of the image, whose sides are multiples of 32."""

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sam = self.backbone
        maps = sam.vision_encoder(self.standardised(image), return_dict=True).fpn_hidden_states
        fine, middle, coarse = maps
        coarse = coarse + sam.no_memory_embedding.view(1, -1, 1, 1)
        return sam.mask_decoder.conv_s0(fine), sam.mask_decoder.conv_s1(middle), coarse


class SamDecoder(nn.Module):
    """Decodes one prompt on any window of the encoder's maps.

    `places` has the (x, y) of each cell of `coarse`. They and `points` are pixels of the 1024-pixel
    square that SAM was trained on. A label is 1 for a point on the object, and 2 and 3 for the
    corners of a box. Returns the logits of three masks at the size of `fine`, and their qualities.
    """

    def __init__(self, sam: Any) -> None:
        super().__init__()
        self.prompt_encoder, self.mask_decoder = sam.prompt_encoder, sam.mask_decoder
        self.place_encoder, self._side = (
            sam.shared_image_embedding,
            sam.prompt_encoder.input_image_size,
        )

    def forward(
        self,
        fine: Tensor,
        middle: Tensor,
        coarse: Tensor,
        places: Tensor,
        points: Tensor,
        labels: Tensor,
    ) -> tuple[Tensor, Tensor]:
        # The prompt encoder adds half a pixel, to reach a pixel's centre.
        prompt, _ = self.prompt_encoder(points[None, None] - 0.5, labels[None, None], None, None)
        masks, qualities, *_ = self.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self.place_encoder(places / self._side).permute(0, 3, 1, 2),
            sparse_prompt_embeddings=prompt,
            dense_prompt_embeddings=self.prompt_encoder.no_mask_embed.weight.view(1, -1, 1, 1),
            multimask_output=True,
            high_resolution_features=[fine, middle],
        )
        return masks[0, 0].float(), qualities[0, 0].float()


def build_encoder(file: Path) -> nn.Module:
    return SamEncoder(_load(file))


def build_decoder(file: Path) -> nn.Module:
    return SamDecoder(_load(file))


def _load(file: Path) -> nn.Module:
    sam = Sam2Model(Sam2Config())  # the default configuration is that of the tiny model
    try:
        tensors = load_file(file)  # it also has the parts for video, which are not needed
        sam.load_state_dict({name: tensors[name] for name in sam.state_dict()})
    except Exception as error:  # safetensors and torch share no error type
        raise ModelError(f"{file} does not hold the weights of SAM 2.1 tiny: {error}") from error
    return sam
