"""The speech node: from a microphone or a sound file to teacher/heard."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

import numpy as np
from std_msgs.msg import String

from icub_recognition.errors import Error, InputError
from icub_recognition.nodes.common.base import ERROR, OK, BaseNode, Status
from icub_recognition.nodes.common.service_clients import ServiceClients
from icub_recognition.nodes.common.workers import JOIN_TIMEOUT, NewestOnly, start_thread
from icub_recognition.settings import NetworkSettings, SpeechSettings
from icub_recognition.teaching.language.parser import Parser

_WAIT_FOR_LISTENERS = 10.0  # seconds, before a file is played


class SpeechNode(BaseNode):
    def __init__(self) -> None:
        super().__init__("speech")
        try:
            from icub_recognition.teaching.speech import audio, transcriber, utterances
        except ImportError as error:
            raise InputError(
                f"speech:=true needs {error.name}, from the speech extra. In the checkout, run: "
                ".venv/bin/pip install '.[speech]' or, with a ROS distribution, "
                "scripts/make_venv --requirement requirements-speech.txt"
            ) from error
        settings = self.settings(SpeechSettings)
        self._is_file, self._rate = audio.is_file(settings.speech_input), audio.RATE
        opener = audio.from_file if self._is_file else audio.from_microphone
        self._open = lambda: opener(settings.speech_input)
        sound = self._open()
        self._detector = utterances.VoiceDetector()
        parser = Parser(self.settings(NetworkSettings).folder)
        self._transcriber = transcriber.Transcriber(settings.speech_model, parser)
        self._names: list[str] | None = None
        self._problem = ""
        self._heard = self.create_publisher(String, "teacher/heard", 10)
        self._others = ServiceClients(self, ["list_objects"])
        self.every(1.0, self._refresh_names)
        self._worker = NewestOnly(self._transcribe, backlog=4)
        self._listener = start_thread(lambda: self._listen(sound))

    def close(self) -> None:
        self._listener.join(JOIN_TIMEOUT)
        self._worker.close()

    def status(self) -> Status:
        return ERROR if self._problem else OK, self._problem or "Listening.", {}

    async def _refresh_names(self) -> None:
        with suppress(Error):
            self._names = [
                known.label for known in (await self._others.call("list_objects")).objects
            ]

    def _listen(self, sound: Iterator[np.ndarray] | None) -> None:
        deadline = time.monotonic() + _WAIT_FOR_LISTENERS
        while self._is_file and self._names is None and time.monotonic() < deadline:
            time.sleep(0.1)
        self.get_logger().info("Listening.")
        while not self.is_stopping:
            try:
                sound, self._problem = sound or self._open(), ""
                for utterance in self._detector.utterances(self._paced(sound)):
                    self._worker.submit(utterance)
                return
            except InputError as error:
                sound, self._problem = None, str(error)
                self.warn_once(self._problem)
                time.sleep(2)

    def _paced(self, sound: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """A file plays in real time, so that a "yes" comes after its question."""
        due = time.monotonic()
        for block in takewhile(lambda _: not self.is_stopping, sound):
            due += len(block) / self._rate
            time.sleep(max(due - time.monotonic(), 0) if self._is_file else 0)
            yield block

    def _transcribe(self, utterance: np.ndarray) -> None:
        if text := self._transcriber.transcribe(utterance, self._names or []):
            self._heard.publish(String(data=text))
