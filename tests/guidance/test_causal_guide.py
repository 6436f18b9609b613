"""Both causal engines, with a guide or a teacher, against stock forward passes."""

from dataclasses import replace

import pytest
import tiny_models
import torch
import transformers as hf

from mutatis.backends.causal import CausalBackend
from mutatis.guidance.files import find_guide
from mutatis.guidance.network import load_guide
from mutatis.guidance.steering import Steering
from mutatis.types import Match, Request

GUIDE = find_guide("causal")
MATCHES = (Match("Die Datei", "The file", 80), Match("Die Hilfe", "The help", 50))
REQUESTS = [
    Request(f"German: {source}\nEnglish:", source, guide=GUIDE, evidence=MATCHES)
    for source in ("Die Datei", "Hilfe")
]


@pytest.fixture(scope="module", params=["packed", "plain"])
def models(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "packed":
        folder = tiny_models.qwen3(folder)
    else:
        config = {"n_embd": 32, "n_layer": 1, "n_head": 2, "initializer_range": 0.2}
        folder = tiny_models.save(folder, hf.GPT2LMHeadModel, tiny_models.byte_tokenizer(), config)
    return CausalBackend(folder, "fp32"), hf.AutoModelForCausalLM.from_pretrained(folder)


@torch.no_grad()
def stock_logprobs(models, request, tokens):
    backend, stock = models
    prompt = backend._codec.tokenizer.encode(request.prompt)
    return stock(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 :].log_softmax(-1)


@torch.no_grad()
def test_drafts_and_neighbours_change_no_guided_answer(models):
    backend, _ = models
    first = [future.result().outputs[0] for future in backend.submit(REQUESTS)]
    drafted = [replace(r, drafts=(first[0].text, first[1].text[:9] + "xyz")) for r in REQUESTS]
    for request, output, again in zip(REQUESTS, first, backend.submit(drafted), strict=True):
        steering = Steering(load_guide(GUIDE), [backend._evidence(request)], torch.device("cpu"))
        tokens, total = [], 0.0
        for _ in range(output.tokens):
            steered = steering.steer(stock_logprobs(models, request, tokens)[-1:])
            tokens.append(int(steered.argmax()))
            total += steered.max().item()
            steering.advance([0], tokens[-1:])
        assert output.logprob == pytest.approx(total / len(tokens), abs=1e-3)
        assert again.result().outputs[0].text == output.text
    unguided = backend.submit([replace(REQUESTS[0], guide=None)])[0].result()
    assert unguided.outputs[0].text != first[0].text


def test_teaching_gives_the_stock_models_distributions(models):
    backend, _ = models
    answers = ["The file", "Help"]
    taught = list(backend.teach(REQUESTS, answers))
    for request, text, (_, tokens, logprobs) in zip(REQUESTS, answers, taught, strict=True):
        assert backend._codec.decode(tokens[:-1]).strip() == text
        assert torch.allclose(logprobs, stock_logprobs(models, request, tokens[:-1]), atol=1e-3)
