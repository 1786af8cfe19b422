"""Cutting sound into utterances, with Silero's voice-activity detector."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from silero_vad import load_silero_vad

from icub_recognition.teaching.speech.audio import RATE

LONGEST = 7.5  # seconds; what goes on for longer is talk, not a command
_WINDOW = 512  # samples, as the detector takes them
_STARTS, _GOES_ON = 0.5, 0.25  # probabilities of speech
# Windows:
_LEAD, _PAUSE, _SHORTEST = 10, 15, 5


class VoiceDetector:
    def __init__(self) -> None:
        self._model = load_silero_vad(onnx=True)

    def utterances(self, sound: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        self._model.reset_states()
        most = int(LONGEST * RATE / _WINDOW)
        recent: deque[np.ndarray] = deque(maxlen=most)
        length = voiced = quiet = 0
        for window in _windows(sound):
            recent.append(window)
            probability = self._model(torch.from_numpy(window), RATE).item()
            if probability > (_GOES_ON if length else _STARTS):
                voiced, quiet = voiced + 1, 0
            elif length:
                quiet += 1
            length += voiced > 0
            if quiet >= _PAUSE:
                if voiced >= _SHORTEST and length + _LEAD <= most:
                    yield np.concatenate(list(recent)[-length - _LEAD :])
                length = voiced = quiet = 0


def _windows(sound: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    waiting = np.zeros(0, np.float32)
    for block in sound:
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= _WINDOW:
            yield waiting[:_WINDOW]
            waiting = waiting[_WINDOW:]
