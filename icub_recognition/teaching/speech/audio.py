"""Sound from a microphone or a file, as mono at the rate that the models take."""

import queue
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from icub_recognition.errors import InputError

RATE = 16_000
_BLOCK = 0.032  # seconds


def is_file(name: str) -> bool:
    return name.lower().endswith((".wav", ".flac", ".ogg")) or Path(name).expanduser().is_file()


def from_file(name: str) -> Iterator[np.ndarray]:
    """Raises InputError at once if the file cannot be read. Ends with a second of silence."""
    try:
        file = soundfile.SoundFile(Path(name).expanduser().open("rb"))
    except (OSError, soundfile.SoundFileError) as error:
        raise InputError(f"Cannot read the sound file {name}: {error}") from error

    def blocks() -> Iterator[np.ndarray]:
        with file:
            yield from file.blocks(int(_BLOCK * file.samplerate), dtype="float32", always_2d=True)
            yield from np.zeros((30, int(_BLOCK * file.samplerate), 1), np.float32)

    return _as_mono(blocks(), file.samplerate)


def from_microphone(name: str) -> Iterator[np.ndarray]:
    """`name` is part of the device's name, or empty. Raises InputError when it falls silent."""
    try:
        import sounddevice
    except OSError as error:
        raise InputError("A microphone needs PortAudio: sudo apt install libportaudio2") from error
    heard: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()
    try:
        device = sounddevice.query_devices(name or None, "input")
        stream = sounddevice.InputStream(
            device=device["index"], channels=min(device["max_input_channels"], 2),
            callback=lambda block, *_: heard.put(block.copy()),
        )  # fmt: skip
    except (ValueError, sounddevice.PortAudioError) as error:
        devices = [d["name"] for d in sounddevice.query_devices() if d["max_input_channels"]]
        raise InputError(
            f"Cannot open the microphone {name!r}: {error}. Microphones here: "
            f"{', '.join(devices) or 'none'}. Choose one, or a WAV file, with speech_input:=."
        ) from error

    def blocks() -> Iterator[np.ndarray]:
        with stream:
            while True:
                try:
                    yield heard.get(timeout=3)
                except queue.Empty:
                    raise InputError("The microphone has stopped; was it unplugged?") from None

    return _as_mono(blocks(), stream.samplerate)


def _as_mono(blocks: Iterator[np.ndarray], rate: float) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(rate, RATE, 1)
    return (resampler.resample_chunk(block.mean(axis=1)) for block in blocks)
