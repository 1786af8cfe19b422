"""From one utterance to its words, guided by the commands and the names that are known."""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import torch

from icub_recognition.errors import ModelError
from icub_recognition.teaching.commands import parse
from icub_recognition.teaching.speech.audio import RATE

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when transformers is imported

_CONTEXT = 8  # seconds, of the 30 that Whisper was built for: a quarter of the time
_TOKENS_PER_SECOND = 7  # more than anyone says, so beyond it Whisper is going round in circles
_LONE_WORD = 1.8  # seconds, with the silence around it
_MOST_NAMES = 12
_EXAMPLES = (
    "This is a pencil. What is this? No, this is a bowl. Where is the key? What do you know? "
    "That is nothing. Forget the hat. Forget everything. Undo. Stop. Yes."
)
_LEAST_MEAN_LOG_PROBABILITY = -1.2
_LEAST_NAME_LOG_PROBABILITY = -3.2  # a knock or a hum fits some name better than any other word
_NAME_BONUS = 5.0  # in log probability, for a known name over another lone word


class Transcriber:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)  # the other core is recognising
        self._model, self._processor = _load(name)
        self._tokenizer = self._processor.tokenizer
        encoder = self._model.model.encoder
        frames = self._model.config.max_source_positions = 50 * _CONTEXT
        encoder.embed_positions = torch.nn.Embedding.from_pretrained(
            encoder.embed_positions.weight[:frames]
        )
        self._tokenizer.set_prefix_tokens(predict_timestamps=False)
        if getattr(self._model.generation_config, "is_multilingual", False):
            self._tokenizer.set_prefix_tokens(language="en", task="transcribe")
        self._end = self._tokenizer.eos_token_id
        self._banned = [
            t for t in self._model.generation_config.suppress_tokens or [] if t < self._end
        ]
        self.transcribe(np.zeros(RATE, np.float32), [])  # the first run is slow

    @torch.inference_mode()
    def transcribe(self, sound: np.ndarray, names: Sequence[str]) -> str:
        """Empty if the sound holds no words that Whisper is sure of."""
        sound = sound / max(float(np.abs(sound).max()), 0.01) * 0.7
        spectrum = self._processor.feature_extractor(
            sound, sampling_rate=RATE, max_length=_CONTEXT * RATE, return_tensors="pt"
        )
        audio = self._model.model.encoder(spectrum.input_features).last_hidden_state
        hints = "".join(f" {_sentence(name)}" for name in names[:_MOST_NAMES])
        prompt = [
            self._tokenizer.convert_tokens_to_ids("<|startofprev|>"),
            *self._encode(f" {_EXAMPLES}{hints}")[-200:],
        ]
        prompt += self._tokenizer.prefix_tokens
        most = int(_TOKENS_PER_SECOND * len(sound) / RATE)
        text, scores = self._decode(audio, prompt, most)
        text = re.sub(r"^(.+[.?!])( \1)+$", r"\1", text)  # it is apt to say a short sentence twice
        if names and len(sound) < _LONE_WORD * RATE and parse(text) is None:
            # A word on its own gives Whisper nothing to go by, so each known name gets a hearing.
            near = get_close_matches(text.lower(), names, _MOST_NAMES, cutoff=0)
            score, name = max(zip(self._score(audio, prompt, near), near, strict=True))
            if score > max(sum(scores) - _NAME_BONUS, _LEAST_NAME_LOG_PROBABILITY):
                return name
        is_sure = len(scores) < most and np.mean(scores) > _LEAST_MEAN_LOG_PROBABILITY
        # On noise, Whisper is apt to repeat its hints.
        is_echo = text.count(".") + text.count("?") > 1 and text in _EXAMPLES + hints
        return text if is_sure and not is_echo else ""

    def _decode(self, audio: torch.Tensor, prompt: list[int], most: int) -> tuple[str, list[float]]:
        """Greedily. Returns the text, and each token's log probability."""
        tokens: list[int] = []
        scores: list[float] = []
        cache = None
        while len(tokens) < most and self._end not in tokens:
            step = self._model.model.decoder(
                input_ids=torch.tensor([tokens[-1:] or prompt]), encoder_hidden_states=audio,
                cache=cache, use_cache=True,
            )  # fmt: skip
            cache = step.cache
            score, token = self._log_probabilities(step.last_hidden_state[0, -1]).max(dim=0)
            tokens.append(int(token))
            scores.append(float(score))
        return self._tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        ).strip(), scores

    def _score(self, audio: torch.Tensor, prompt: list[int], names: Sequence[str]) -> list[float]:
        """All the names in one pass: each sees the prompt, and none sees another."""
        spelt = [self._encode(f" {_sentence(name)}") for name in names]
        groups = torch.tensor([-1] * len(prompt) + [n for n, ids in enumerate(spelt) for _ in ids])
        places = [*range(len(prompt)), *(len(prompt) + i for ids in spelt for i in range(len(ids)))]
        sees = ((groups[None] == groups[:, None]) | (groups[None] < 0)).tril()
        hidden = self._model.model.decoder(
            input_ids=torch.tensor([prompt + [token for ids in spelt for token in ids]]),
            position_ids=torch.tensor([places]), encoder_hidden_states=audio, use_cache=False,
            attention_mask=torch.where(sees, 0.0, -1e9)[None, None],
        ).last_hidden_state[0, len(prompt) - 1 :]  # fmt: skip
        first, *rest = self._log_probabilities(hidden).split([1, *map(len, spelt)])
        return [
            float(first[0, ids[0]] + rows[range(len(ids)), [*ids[1:], self._end]].sum())
            for ids, rows in zip(spelt, rest, strict=True)
        ]

    def _log_probabilities(self, hidden: torch.Tensor) -> torch.Tensor:
        logits = self._model.proj_out(hidden)[..., : self._end + 1]
        logits[..., self._banned] = -torch.inf
        return logits.log_softmax(-1)

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)


def _sentence(name: str) -> str:
    return f"{name[0].upper()}{name[1:]}."


def _load(name: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()

    def load(**options: Any) -> tuple[Any, Any]:
        model = WhisperForConditionalGeneration.from_pretrained(
            name, dtype=torch.float32, **options
        )
        return model.eval(), WhisperProcessor.from_pretrained(name, **options)

    try:
        return load(local_files_only=True)  # a cached model needs no connection
    except (OSError, ValueError, TypeError):
        pass
    try:
        return load()
    except Exception as error:  # which type depends on the hub's HTTP client
        raise ModelError(
            f"Cannot load {name} ({type(error).__name__}). Fetch https://huggingface.co/{name} "
            "elsewhere, and pass its folder as speech_model:=FOLDER."
        ) from error
