"""Cuts words into MiniLM's tokens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import BertWordPieceTokenizer

from icub_recognition.errors import ModelError
from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.specs import MINILM


class Tokenizer:
    def __init__(self, models: Path | None) -> None:
        file = find_weights(MINILM._replace(file="vocab.txt"), models)
        try:
            self._tokenizer = BertWordPieceTokenizer(str(file))
        except Exception as error:  # it has no error type of its own
            raise ModelError(f"{file} is not MiniLM's vocabulary: {error}") from error
        self._tokenizer.enable_truncation(512)

    def encode(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the tokens, and the index of each one's word, which is -1 at both ends."""
        encoded = self._tokenizer.encode(list(words), is_pretokenized=True)
        owners = [-1 if word is None else word for word in encoded.word_ids]
        return np.array(encoded.ids, np.int64), np.array(owners)
