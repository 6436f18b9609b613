"""Running a model with transformers: on a GPU, in bf16, or where CTranslate2 does not know it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from mutatis.backends import hardware, pretrained
from mutatis.backends.seq2seq.runner import Decoded, Row, batches
from mutatis.settings import Precision


class TorchRunner:
    def __init__(self, model: str, precision: Precision, start: list[int]) -> None:
        with pretrained.loading(model):
            self._model: Any = AutoModelForSeq2SeqLM.from_pretrained(
                pretrained.local_folder(model),
                dtype=hardware.float_dtype(precision),
                trust_remote_code=False,
            ).to(hardware.device())
        shipped = self._model.generation_config
        self._start = [shipped.decoder_start_token_id, *start]
        self._end, self._pad = self._model.config.eos_token_id, self._model.config.pad_token_id
        # The model's own beams, penalties and length limits must not change our answers.
        self._model.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
            decoder_start_token_id=self._start[0], eos_token_id=self._end, pad_token_id=self._pad
        )

    def _padded(self, rows: Sequence[list[int]], filler: int) -> torch.Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=filler).to(self._model.device)

    def _inputs(self, prompts: Sequence[list[int]]) -> dict[str, torch.Tensor]:
        mask = self._padded([[1] * len(prompt) for prompt in prompts], 0)
        return {"input_ids": self._padded(prompts, self._pad), "attention_mask": mask}

    @torch.inference_mode()
    def generate(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        answers: list[list[Decoded]] = [[] for _ in rows]
        for batch in batches(rows):
            beams = rows[batch[0]].beams
            prompts = [rows[i].prompt for i in batch]
            sequences = self._model.generate(
                **self._inputs(prompts),
                decoder_input_ids=self._padded([self._start] * len(batch), self._pad),
                max_new_tokens=max(rows[i].limit for i in batch),
                num_beams=beams,
                num_return_sequences=beams,
            )[:, len(self._start) :].tolist()
            texts = [s[: s.index(self._end)] if self._end in s else s for s in sequences]
            logprobs = self.score([prompt for prompt in prompts for _ in range(beams)], texts)
            for position, decoded in enumerate(map(Decoded, texts, logprobs)):
                answers[batch[position // beams]].append(decoded)
        return answers

    @torch.inference_mode()
    def score(self, prompts: Sequence[list[int]], answers: Sequence[list[int]]) -> list[float]:
        logprobs = [0.0] * len(prompts)
        for batch in batches([Row(prompt, 0) for prompt in prompts]):
            shown = self._padded([self._start + answers[i] for i in batch], self._pad)
            inputs = self._inputs([prompts[i] for i in batch])
            logits = self._model(**inputs, decoder_input_ids=shown, use_cache=False).logits
            for i, row in zip(batch, logits[:, len(self._start) - 1 :], strict=True):
                wanted = torch.tensor([*answers[i], self._end], device=row.device)
                loss = torch.nn.functional.cross_entropy(row[: len(wanted)].float(), wanted)
                logprobs[i] = -loss.item()
        return logprobs
