"""Synthetic speech, for the speech benchmark and tests."""

from functools import cache
from typing import Any

import numpy as np
import soxr

from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.specs import Weights
from icub_recognition.teaching.speech.audio import RATE

TUNING_VOICE, TEST_VOICES = "en_US-ljspeech-medium", ("en_US-john-medium", "en_GB-cori-high")


@cache
def _voice(name: str) -> Any:
    from piper import PiperVoice

    locale, speaker, quality = name.split("-")
    path = f"en/{locale}/{speaker}/{quality}/{name}.onnx"
    model, config = (
        find_weights(Weights("rhasspy/piper-voices", file=file), None)
        for file in (path, f"{path}.json")
    )
    return PiperVoice.load(model, config)


def spoken(text: str, voice: str = TUNING_VOICE) -> np.ndarray:
    """The same sound each time: Piper's own randomness is switched off."""
    from piper import SynthesisConfig

    parts = list(
        _voice(voice).synthesize(text, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0))
    )
    sound = np.concatenate([part.audio_float_array for part in parts])
    return 0.5 * soxr.resample(sound, parts[0].sample_rate, RATE)


def silence(seconds: float) -> np.ndarray:
    return np.zeros(int(seconds * RATE), np.float32)
