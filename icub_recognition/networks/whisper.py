"""Whisper, for short English utterances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from icub_recognition.errors import ModelError
from icub_recognition.networks.hub import limit_timeout

RATE = 16_000  # samples per second
_CONTEXT = 8  # seconds; Whisper was built for 30, which takes four times as long
_MOST_HINT_TOKENS = 200
_REVISIONS = {"openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb"}


class Whisper:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)  # leaves the other core to recognition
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

    @torch.inference_mode()
    def encode(self, sound: np.ndarray) -> torch.Tensor:
        """Takes up to 8 s of mono float32 sound. Returns the `audio` for the other methods."""
        spectrum = self._processor.feature_extractor(
            sound, sampling_rate=RATE, max_length=_CONTEXT * RATE, return_tensors="pt"
        )
        return self._model.model.encoder(spectrum.input_features).last_hidden_state

    @torch.inference_mode()
    def decode(self, audio: torch.Tensor, hints: str, most: int) -> tuple[str, list[float]]:
        """Decodes up to `most` tokens greedily. Returns the text, and each one's log probability."""
        prompt = self._prompt(hints)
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

    @torch.inference_mode()
    def score(self, audio: torch.Tensor, hints: str, sentences: Sequence[str]) -> list[float]:
        """Returns the log probability of each sentence.

        All are scored in one pass, in which each attends to the prompt and not to the others.
        """
        prompt = self._prompt(hints)
        spelt = [self._tokenize(f" {sentence}") for sentence in sentences]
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

    def _prompt(self, hints: str) -> list[int]:
        start = self._tokenizer.convert_tokens_to_ids("<|startofprev|>")
        previous_text = self._tokenize(f" {hints}")[-_MOST_HINT_TOKENS:]
        return [start, *previous_text, *self._tokenizer.prefix_tokens]

    def _tokenize(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)


def _load(name: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()

    def load(**options: Any) -> tuple[Any, Any]:
        options["revision"] = _REVISIONS.get(name)
        model = WhisperForConditionalGeneration.from_pretrained(
            name, dtype=torch.float32, **options
        )
        return model.eval(), WhisperProcessor.from_pretrained(name, **options)

    try:
        return load(local_files_only=True)  # a cached model needs no connection
    except (OSError, ValueError, TypeError):
        limit_timeout()
    try:
        return load()
    except Exception as error:  # which type depends on the hub's HTTP client
        raise ModelError(
            f"Cannot load {name} ({type(error).__name__}). Fetch https://huggingface.co/{name} "
            "elsewhere, and pass its folder as speech_model:=FOLDER."
        ) from error
