import numpy as np
import pytest

pytest.importorskip("silero_vad", reason="the speech extra is not installed")

from benchmarks.speech import Listener
from icub_recognition.errors import InputError
from icub_recognition.teaching.speech import audio


@pytest.fixture(scope="module")
def listener():
    return Listener()


def test_real_voices_saying_known_names(real_data, listener):
    files = sorted(real_data.glob("spoken_words/*/*0[12].wav"))
    names = [file.parent.name for file in files]
    heard = [
        listener.hear(audio.from_file(str(file)), names[::2]).lower().strip(".") for file in files
    ]
    assert np.mean(np.array(heard) == names) >= 0.9


def test_silence_and_noise_give_no_words(listener):
    noise = np.random.default_rng(0).normal(0, [[0], [0.01], [0.3]], (3, 5 * audio.RATE))
    assert listener.hear(list(noise.astype(np.float32)), ["mug"]).strip() == ""


def test_a_hum_that_passes_for_a_voice_is_not_taken_for_a_known_name(listener):
    hum = 0.2 * np.sin(np.arange(audio.RATE, dtype=np.float32) * 0.1)
    assert listener.transcriber.transcribe(hum, ["apple", "banana", "mug"]) == ""


def test_a_bad_file_is_named(tmp_path):
    (tmp_path / "empty.wav").touch()
    with pytest.raises(InputError, match=r"empty\.wav"):
        audio.from_file(str(tmp_path / "empty.wav"))
