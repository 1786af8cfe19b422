"""Hearing names and commands, and not acting on anything else."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
from std_msgs.msg import String

from benchmarks import data
from benchmarks.common import row, share
from benchmarks.system import running
from benchmarks.voices import TEST_VOICES, TUNING_VOICE, silence, spoken
from icub_recognition.labels import label_key
from icub_recognition.msg import RecognizedObjects, Take
from icub_recognition.settings import SpeechSettings
from icub_recognition.srv import LearnObject, ListObjects
from icub_recognition.teaching.language.parser import Parser
from icub_recognition.teaching.speech import audio
from icub_recognition.teaching.speech.transcriber import Transcriber
from icub_recognition.teaching.speech.utterances import VoiceDetector

KNOWN = ["mug", "book", "remote control", "sponge", "wallet"]
TUNING_NAMES = [
    "stapler",
    "green bottle",
    "spoon",
    "tennis ball",
    "hair brush",
    "lemon",
    "soap",
    "glove",
]
NEW_NAMES = ["screwdriver", "red cup", "banana", "teddy bear", "calculator", "toothbrush", "hammer",
             "blue plate", "flashlight", "coffee can", "candle", "rubber duck"]  # fmt: skip
TALK = [
    "This is a problem.", "This is a really bad idea.", "That is nothing to worry about.", "Yes.",
    "Forget about the meeting tomorrow.", "Where is the nearest coffee machine?", "Thank you.",
    "No, this is a disaster.", "I think the battery is running low.", "It is a nice day.",
    "Yes, I saw it yesterday.", "This is the way we did it last year.", "That's great.",
    "Can you stop by my office later?", "This is a meeting room.", "We should delete the old files.",
]  # fmt: skip


class Listener:
    def __init__(self) -> None:
        self._detector, self.parser = VoiceDetector(), Parser()
        self.transcriber = Transcriber(SpeechSettings().speech_model, self.parser)

    def hear(self, sound: Iterator[np.ndarray] | list[np.ndarray], names: Sequence[str]) -> str:
        return " ".join(
            self.transcriber.transcribe(u, names) for u in self._detector.utterances(sound)
        )


def commands(names: Sequence[str]) -> list[str]:
    fixed = [
        "What is this?",
        "What do you know?",
        "That is nothing.",
        "Forget everything.",
        "Undo.",
        "Stop.",
        "Yes.",
    ]
    known = [
        f"{start} the {name}{end}"
        for name in KNOWN
        for start, end in (("Where is", "?"), ("Forget", "."))
    ]
    return (
        [f"{start} a {name}." for name in names for start in ("This is", "No, this is")]
        + known
        + fixed
    )


def misheard_commands(
    listener: Listener, voice: str, names: Sequence[str]
) -> list[tuple[str, str]]:
    def meaning(text: str) -> object:
        command = listener.parser.parse(text)
        return command.intent, label_key(command.label).replace(" ", "")

    heard = {
        text: listener.hear([silence(0.5), spoken(text, voice), silence(1)], KNOWN)
        for text in commands(names)
    }
    return [(text, words) for text, words in heard.items() if meaning(text) != meaning(words)]


def fruit_words(listener: Listener) -> list[tuple[str, str]]:
    files = sorted((data.DATA / "spoken_words").glob("*/*.wav"))
    names = sorted({file.parent.name for file in files})
    return [
        (f.parent.name, listener.hear(audio.from_file(str(f)), names).lower().strip(".!?"))
        for f in files
    ]


def chatter(seconds: float) -> Iterator[np.ndarray]:
    """Silence, hiss, hum and talk in turn."""
    random, length = np.random.default_rng(0), 0.0
    while length < seconds:
        hiss = random.normal(0, random.uniform(0.005, 0.2), 3 * audio.RATE)
        hum = 0.2 * np.sin(np.arange(2 * audio.RATE) * random.uniform(0.02, 0.2))
        talk = spoken(random.choice(TALK), random.choice([TUNING_VOICE, *TEST_VOICES]))
        for part in (silence(1), hiss, talk, silence(1), hum):
            length += len(part) / audio.RATE
            yield part


def run() -> None:
    listener = Listener()
    print(f"spoken_words: {share(name == heard for name, heard in fruit_words(listener))} right")
    row("voice", "commands", "understood", "misheard")
    for voice in (TUNING_VOICE, *TEST_VOICES):
        names = TUNING_NAMES if voice == TUNING_VOICE else NEW_NAMES
        wrong, total = misheard_commands(listener, voice, names), len(commands(names))
        row(
            voice, total, f"{1 - len(wrong) / total:.1%}", "; ".join(f"{a} → {b}" for a, b in wrong)
        )
    with tempfile.TemporaryDirectory() as folder:
        _live(Path(folder, "room.wav"))


def _live(file: Path) -> None:
    """The nodes on the simulator, with one object taught: timed commands, then ten minutes of talk."""
    parts, ends = [silence(8)], []
    for text in ("What is this?", "Where is the remote control?", "What do you know?") * 4:
        parts += [spoken(text, TEST_VOICES[0]), silence(4)]
        last_sound = np.flatnonzero(np.abs(parts[-2]) > 0.01)[-1]
        ends.append((sum(map(len, parts[:-2])) + last_sound) / audio.RATE)
    sound = np.concatenate([*parts, *chatter(600)])
    soundfile.write(file, sound, audio.RATE)
    with running(source="sim", speech=True, speech_input=str(file)) as system:
        client, delays = system.client, []
        takes, answers = (
            client.listen(Take, "teacher/takes"),
            client.listen(RecognizedObjects, "recognized_objects"),
        )
        client.node.create_subscription(
            String, "teacher/heard", lambda _: delays.append(time.monotonic()), 10
        )
        client.wait_for(lambda: "Listening." in system.log(), "the speech node", 120)
        began = time.monotonic()
        client.call(LearnObject, "learn_object", label="mug", duration=2.0)
        time.sleep(len(sound) / audio.RATE)
        delays = np.array(delays[: len(ends)]) - began - ends
        labels = [known.label for known in client.call(ListObjects, "list_objects").objects]
    print(f"Heard after {np.median(delays):.2f} s (median), {delays.max():.2f} s (worst).")
    print(
        f"Recognition answered {len(answers) / (time.monotonic() - began):.1f} frames/s meanwhile, of 15."
    )
    print(
        f"In ten minutes of talk: {len(takes) - 1} takes learnt, {1 - labels.count('mug')} objects forgotten."
    )
