"""The ways to turn a view into features.

To add one, write an `Embedder` (see `interface.py`) in a file of this folder, and return it from
`load_embedder`. Its networks go in `networks/`.
"""

from functools import lru_cache
from pathlib import Path

from icub_recognition.recognition.embedders.finetuned import FineTunedEmbedder
from icub_recognition.recognition.embedders.interface import Embedder
from icub_recognition.recognition.embedders.pretrained import PretrainedEmbedder

# The recognizers of one process share the default networks.
_pretrained = lru_cache(maxsize=1)(PretrainedEmbedder)


def load_embedder(models: Path | None, device: str, network: Path | None) -> Embedder:
    """The arguments are the settings of the same names."""
    if network:
        return FineTunedEmbedder(network, device)  # its file may have changed since the last time
    return _pretrained(models, device)
