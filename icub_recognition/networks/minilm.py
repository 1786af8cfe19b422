"""MiniLM with low-rank adapters, which gives a sentence's intent and the role of each token.

`python -m benchmarks.fit_language` fits the adapters and the two heads.
"""

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import BertConfig, BertModel

from icub_recognition.errors import ModelError
from icub_recognition.networks.specs import MINILM_ADAPTERS

_WIDTH, _RANK = 384, 8


class SentenceNetwork(nn.Module):
    """Takes (sentences, tokens) with no padding. Returns the logits of intents, and of roles."""

    def __init__(self, file: Path, intents: int, roles: int) -> None:
        super().__init__()
        self.bert = _load(file).requires_grad_(False)
        for parent in list(self.bert.encoder.modules()):
            for name, child in list(parent.named_children()):
                if isinstance(child, nn.Linear):
                    setattr(parent, name, _Adapted(child))
        self.intents, self.roles = nn.Linear(_WIDTH, intents), nn.Linear(_WIDTH, roles)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.bert.embeddings(tokens, token_type_ids=0 * tokens)
        hidden = self.bert.encoder(hidden).last_hidden_state
        return self.intents(hidden.mean(dim=1)), self.roles(hidden)


class _Adapted(nn.Module):
    def __init__(self, pretrained: nn.Linear) -> None:
        super().__init__()
        self.pretrained = pretrained
        self.down = nn.Linear(pretrained.in_features, _RANK, bias=False)
        self.up = nn.Linear(_RANK, pretrained.out_features)
        for parameter in self.up.parameters():
            nn.init.zeros_(parameter)

    def forward(self, values: Tensor) -> Tensor:
        return self.pretrained(values) + self.up(self.down(values))


def build(file: Path) -> nn.Module:
    fitted = load_file(MINILM_ADAPTERS)
    network = SentenceNetwork(file, len(fitted["intents.bias"]), len(fitted["roles.bias"]))
    network.load_state_dict(fitted, strict=False)
    return network


def _load(file: Path) -> BertModel:
    config = BertConfig(
        hidden_size=_WIDTH, num_hidden_layers=6, intermediate_size=4 * _WIDTH,
        attention_probs_dropout_prob=0,
    )  # fmt: skip
    bert = BertModel(config, add_pooling_layer=False)
    try:
        tensors = load_file(file)
        bert.load_state_dict({name: tensors[name] for name in bert.state_dict()})
    except Exception as error:  # safetensors and torch share no error type
        raise ModelError(f"{file} does not hold the weights of MiniLM-L6: {error}") from error
    return bert
