"""Running a model with transformers: guided, on a GPU, in bf16, or where CTranslate2 cannot."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from mutatis.backends import hardware, pretrained
from mutatis.backends.activations import fuse_activations
from mutatis.backends.seq2seq.beam import beam_search
from mutatis.backends.seq2seq.runner import Decoded, Row, batches
from mutatis.backends.seq2seq.stepper import ATTENTION, DecoderStepper
from mutatis.guidance.network import load_guide
from mutatis.guidance.steering import Steering
from mutatis.settings import Precision

# An encoder pass is efficient at a few hundred tokens, and more would only add padding.
# A decoder step reads all the weights for one token a row, so it wants many rows.
ENCODER_TOKENS = {"cpu": 768, "cuda": 16384}
DECODER_ROWS = {"cpu": 64, "cuda": 256}
DECODER_TOKENS = {"cpu": 7000, "cuda": 65536}
FEWEST_ROWS = 12  # below this, a step is mostly Python, which no second worker can share


def runs_in_int8(precision: Precision) -> bool:
    return precision in ("auto", "int8") and hardware.has_int8()


class _Echoing(torch.nn.Module):
    """Shows encoder and decoder the same tokens, to be calibrated like a causal model."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor, use_cache: bool) -> Any:
        return self.model(tokens, decoder_input_ids=tokens.roll(1, 1), use_cache=use_cache)


class TorchRunner:
    def __init__(self, model: str, precision: Precision, start: list[int]) -> None:
        self._device = hardware.device()
        self._workers, _ = hardware.workers_and_threads()
        dtype = hardware.float_dtype(precision)
        with pretrained.loading(model):
            self._model: Any = AutoModelForSeq2SeqLM.from_pretrained(
                pretrained.local_folder(model),
                dtype=dtype,
                attn_implementation=ATTENTION,
                trust_remote_code=False,
            ).to(self._device)
        self._start = [self._model.generation_config.decoder_start_token_id, *start]
        self._end, self._pad = self._model.config.eos_token_id, self._model.config.pad_token_id
        fuse_activations(self._model, dtype)
        if runs_in_int8(precision):
            self._quantize(pretrained.load_tokenizer(model))

    def _quantize(self, tokenizer: Any) -> None:
        from mutatis.backends.int8.layers import CALIBRATION, quantize

        quantize(_Echoing(self._model), tokenizer(CALIBRATION)["input_ids"])
        for module in self._model.modules():
            if hasattr(module, "wo") and not hasattr(module.wo, "weight"):
                module.wo.weight = None  # T5 asks this layer for its weights' type

    def _padded(self, rows: Sequence[list[int]], filler: int) -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=filler).to(self._device)

    def _encode(self, prompts: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        """The encoder's states [row, token, hidden], and which of them are no padding."""
        mask = self._padded([[1] * len(prompt) for prompt in prompts], 0)
        states = {}
        sizes = dict(enumerate(map(len, prompts)))
        for batch in batches(sizes, len(prompts), ENCODER_TOKENS[self._device]):
            tokens = self._padded([prompts[i] for i in batch], self._pad)
            encoded = self._model.get_encoder()(tokens, mask[batch, : tokens.shape[1]])
            for i, row in zip(batch, encoded.last_hidden_state, strict=True):
                states[i] = row[: sizes[i]]
        return pad_sequence([states[i] for i in sizes], batch_first=True), mask

    def generate(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        planned = list(self._plan(rows))
        work = [[rows[i] for i in batch] for batch in planned]
        answers: dict[int, list[Decoded]] = {}
        for batch, decoded in zip(planned, hardware.side_by_side(self._decode, work), strict=True):
            answers.update(zip(batch, decoded, strict=True))
        return [answers[i] for i in range(len(rows))]

    def _plan(self, rows: Sequence[Row]) -> Iterator[list[int]]:
        for guide in dict.fromkeys(row.guide for row in rows):
            # Every step reads the prompts' states, padding too, and long prompts run long.
            sizes = {
                i: len(row.prompt) + row.limit for i, row in enumerate(rows) if row.guide == guide
            }
            share = max(FEWEST_ROWS, -(-len(sizes) // self._workers))
            most = min(DECODER_ROWS[self._device], share)
            yield from batches(sizes, most, DECODER_TOKENS[self._device])

    @torch.inference_mode()
    def _decode(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        encoded, mask = self._encode([row.prompt for row in rows])
        stepper = DecoderStepper(self._model, encoded, mask, self._start)
        guide, evidence = rows[0].guide, [row.evidence for row in rows if row.evidence]
        steering = Steering(load_guide(guide), evidence, encoded.device) if guide else None
        return beam_search(stepper, steering, rows, self._end)

    @torch.no_grad()
    def teach(
        self, prompts: Sequence[list[int]], answers: Sequence[list[int]]
    ) -> Iterator[tuple[int, Tensor]]:
        """For each row, in any order: the log-probabilities [step, token] along a given answer."""
        sizes = {i: len(prompt) + 2 * len(answers[i]) for i, prompt in enumerate(prompts)}
        for batch in batches(sizes, 16, 2 * ENCODER_TOKENS[self._device]):
            encoded, mask = self._encode([prompts[i] for i in batch])
            shown = self._padded([self._start + answers[i] for i in batch], self._pad)
            logits = self._model(
                encoder_outputs=(encoded,),
                attention_mask=mask,
                decoder_input_ids=shown,
                use_cache=False,
            ).logits
            for i, row in zip(batch, logits[:, len(self._start) - 1 :], strict=True):
                yield i, row[: len(answers[i]) + 1].log_softmax(-1, dtype=torch.float32).cpu()
