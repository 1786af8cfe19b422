"""Cuts a stream of sound into utterances."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from icub_recognition.networks.voice_activity import RATE, WINDOW, VoiceActivity

LONGEST = 7.5  # seconds; anything longer is conversation, and not a command
_START_PROBABILITY, _CONTINUE_PROBABILITY = 0.5, 0.25
# In windows of 32 ms:
_LEAD = 10  # kept before the speech
_PAUSE = 15  # ends an utterance
_SHORTEST = 5


class VoiceDetector:
    def __init__(self) -> None:
        self._model = VoiceActivity()

    def utterances(self, sound: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        self._model.reset()
        most = int(LONGEST * RATE / WINDOW)
        recent: deque[np.ndarray] = deque(maxlen=most)
        length = voiced = quiet = 0
        for window in _windows(sound):
            recent.append(window)
            probability = self._model.probability(window)
            if probability > (_CONTINUE_PROBABILITY if length else _START_PROBABILITY):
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
        while len(waiting) >= WINDOW:
            yield waiting[:WINDOW]
            waiting = waiting[WINDOW:]
