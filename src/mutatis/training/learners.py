"""The two kinds of translation model as a trainer sees them: tokens in, a loss out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from mutatis.backends import hardware, pretrained
from mutatis.backends.causal.codec import prompt_tokens
from mutatis.backends.seq2seq.language_tokens import set_languages
from mutatis.training import speed
from mutatis.training.batches import Sample
from mutatis.types import Prompt

IGNORED = -100
LARGE_BYTES = 4e9  # of weights; training all of them takes four to eight times as much memory
LONGEST = 1024  # tokens in a sample, where the model would allow more


class Learner:
    """Embeddings stay frozen: they are large, and a short run sees few of their rows."""

    def __init__(self, name: str, source: str, target: str, lora: bool | None) -> None:
        config = pretrained.load_config(name)
        self._causal = not config.is_encoder_decoder
        self.tokenizer = pretrained.load_tokenizer(name)
        self._start = [] if self._causal else set_languages(self.tokenizer, source, target)
        positions = getattr(config, "max_position_embeddings", self.tokenizer.model_max_length)
        self._context = min(positions, LONGEST)
        self._lora = (self._causal or weight_bytes(name) > LARGE_BYTES) if lora is None else lora
        # T5 learned with steps in proportion to each matrix, and its matrices differ thirtyfold.
        self.relative_rates = "t5" in config.model_type and not self._lora
        self.learning_rate = 2e-3 if self.relative_rates else 3e-4 if self._lora else 5e-5
        self.model = self._load(name)

    def _load(self, name: str) -> Any:
        kind: Any = AutoModelForCausalLM if self._causal else AutoModelForSeq2SeqLM
        dtype = speed.dtype() if self._lora else torch.float32
        with pretrained.loading(name):
            folder = pretrained.local_folder(name)
            model = kind.from_pretrained(folder, dtype=dtype, trust_remote_code=False)
        speed.prepare(model)
        if self._lora:
            from peft import LoraConfig, get_peft_model

            return get_peft_model(
                model, LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
            )
        for module in model.modules():
            words = getattr(module, "num_embeddings", 0) >= len(self.tokenizer)
            if words or module is model.get_output_embeddings():
                module.requires_grad_(False)
        return model

    def encode(self, prompt: Prompt, answer: str) -> Sample | None:
        """The tokens that the model's back end would give it, or None if they do not fit."""
        if self._causal:
            tokens = prompt_tokens(self.tokenizer, prompt)
            labels = self.tokenizer(answer, add_special_tokens=False)["input_ids"]
        else:
            text = prompt if isinstance(prompt, str) else "\n\n".join(t.content for t in prompt)
            tokens = self.tokenizer(text)["input_ids"]
            words = self.tokenizer(text_target=answer.lstrip(), add_special_tokens=False)
            labels = self._start + words["input_ids"]
        labels = [*labels, self.tokenizer.eos_token_id]
        needed = (sum if self._causal else max)([len(tokens), len(labels)])
        return Sample({"input_ids": tokens, "labels": labels}) if needed <= self._context else None

    def loss(self, samples: Sequence[Sample]) -> torch.Tensor:
        """The mean over the answers' tokens."""
        prompts = [sample.inputs["input_ids"] for sample in samples]
        answers = [sample.inputs["labels"] for sample in samples]
        predict = self._causal_logits if self._causal else self._decoder_logits
        logits, labels = predict(prompts, answers)  # (batch, position, word) and (batch, position)
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), labels.flatten(), ignore_index=IGNORED
        )

    def _decoder_logits(
        self, prompts: list[list[int]], answers: list[list[int]]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        first, pad = (
            self.model.generation_config.decoder_start_token_id,
            self.tokenizer.pad_token_id,
        )
        logits = self.model(
            input_ids=_padded(prompts, pad),
            attention_mask=_padded([[1] * len(prompt) for prompt in prompts], 0),
            decoder_input_ids=_padded([[first, *answer[:-1]] for answer in answers], pad),
            use_cache=False,
        ).logits
        return logits, _padded(answers, IGNORED)

    def _causal_logits(
        self, prompts: list[list[int]], answers: list[list[int]]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        rows, shortest = list(zip(prompts, answers, strict=True)), min(map(len, prompts))
        # Padding comes last, where no real token attends to it.
        tokens = _padded([prompt + answer[:-1] for prompt, answer in rows], answers[0][-1])
        labels = _padded([[IGNORED] * (len(p) - shortest) + answer for p, answer in rows], IGNORED)
        logits = self.model(
            input_ids=tokens, use_cache=False, logits_to_keep=labels.shape[1]
        ).logits
        return logits[:, -labels.shape[1] :], labels

    def save(self, folder: Path) -> None:
        model = self.model.merge_and_unload() if self._lora else self.model
        model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def _padded(rows: Sequence[list[int]], filler: int) -> torch.Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=filler).to(hardware.device())


def weight_bytes(name: str) -> int:
    folder = pretrained.local_folder(name)
    files = list(folder.glob("model*.safetensors")) or list(folder.glob("pytorch_model*.bin"))
    return sum(file.stat().st_size for file in files)
