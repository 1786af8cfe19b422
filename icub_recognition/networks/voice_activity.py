"""Silero's voice activity detector."""

import numpy as np
import torch
from silero_vad import load_silero_vad

RATE = 16_000  # samples per second
WINDOW = 512  # samples


class VoiceActivity:
    def __init__(self) -> None:
        self._model = load_silero_vad(onnx=True)

    def reset(self) -> None:
        """Call it at the start of a new stream of sound."""
        self._model.reset_states()

    def probability(self, window: np.ndarray) -> float:
        """Returns the probability that the next WINDOW float32 samples hold speech."""
        return self._model(torch.from_numpy(window), RATE).item()
