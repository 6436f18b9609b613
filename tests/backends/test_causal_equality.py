"""In fp32, packing, prefix sharing and drafts never change what plain greedy `generate` writes."""

from dataclasses import replace
from functools import cache

import pytest
import tiny_models
import torch
import transformers as hf
from hypothesis import given, settings
from hypothesis import strategies as st

from mutatis.backends import hardware
from mutatis.backends.causal import CausalBackend, backend, packed
from mutatis.backends.causal.attention import PACKABLE
from mutatis.backends.causal.team import Team
from mutatis.backends.limits import answer_limit
from mutatis.types import Request

EXAMPLES = [*tiny_models.SENTENCES, "Die Datei", "Die Hilfe"]
SOURCES = ["Die", "Datei", "Ordner"]


class Reference:
    """Stock transformers, one call for each prompt."""

    def __init__(self, folder):
        self.tokenizer = hf.AutoTokenizer.from_pretrained(folder)
        self.model = hf.AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
        self.generate = cache(self._generate)

    def _generate(self, prompt, source):
        ids = self.tokenizer(prompt, return_tensors="pt").input_ids
        result = self.model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=answer_limit(len(self.tokenizer.tokenize(source))),
            output_logits=True,
            return_dict_in_generate=True,
        )
        logprobs = torch.cat(result.logits).log_softmax(-1).amax(-1)
        return result.sequences[0, ids.shape[1] :].tolist(), logprobs

    def text(self, tokens):
        return self.tokenizer.decode([t for t in tokens if t != self.tokenizer.eos_token_id])

    def check(self, request, future):
        tokens, logprobs = self.generate(request.prompt, request.source)
        texts = [self.text(tokens[: n + 1]) for n in range(len(tokens))]
        stops = [n for n, text in enumerate(texts) if any(stop in text for stop in request.stop)]
        length = stops[0] + 1 if stops else len(tokens)
        text = texts[length - 1]
        (output,) = future.result().outputs
        assert output.text == min((text.split(s)[0] for s in request.stop), key=len, default=text)
        assert output.tokens == future.result().completion_tokens == length
        assert output.logprob == pytest.approx(logprobs[:length].mean().item(), abs=1e-4)
        assert output.truncated == (not stops and tokens[-1] != self.tokenizer.eos_token_id)


def search(source, session=0, examples=EXAMPLES[:3]):
    prompts = [" ".join([*examples[:k], source]) for k in range(len(examples) + 1)]
    return [Request(prompt, source, session=session) for prompt in prompts]


def check_all(engine, reference, requests):
    for request, future in zip(requests, engine.submit(requests), strict=True):
        reference.check(request, future)


@pytest.fixture(scope="module", params=["llama", "qwen3", "xglm"])
def loaded(request, tmp_path_factory):
    folder = getattr(tiny_models, request.param)(tmp_path_factory.mktemp(request.param))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(backend.PASS_TOKENS, hardware.device(), 40)  # prompts take several passes
        return CausalBackend(folder, "fp32"), Reference(folder)


@st.composite
def requests(draw, reference):
    examples = draw(st.sampled_from([EXAMPLES[:3], EXAMPLES[3:], EXAMPLES[:1] + EXAMPLES[4:]]))
    steps = search(draw(st.sampled_from(SOURCES)), draw(st.integers(0, 2)), examples)
    request = draw(st.sampled_from(steps))
    truth = reference.text(reference.generate(request.prompt, request.source)[0])
    cut = st.integers(0, len(truth))
    draft = st.builds(lambda a, noise, b: truth[:a] + noise + truth[b:], cut, st.text("ab "), cut)
    stop = st.builds(lambda start, length: truth[start:][:length] or "\n", cut, st.integers(1, 4))
    drafts = draw(st.lists(draft | st.just(truth), max_size=2))
    return replace(request, drafts=tuple(drafts), stop=tuple(draw(st.lists(stop, max_size=2))))


@settings(max_examples=25)
@given(data=st.data())
def test_any_mix_of_sessions_drafts_and_stops_equals_generate(loaded, data):
    engine, reference = loaded
    for batch in data.draw(st.lists(st.lists(requests(reference), max_size=8), max_size=3)):
        check_all(engine, reference, batch)
        engine.release(data.draw(st.integers(0, 3)))
    for session in range(3):
        engine.release(session)
    assert all(each._store.room == each._store.capacity for each in engine._engine.engines)


def tiny(folder, model_type, **config):
    architecture = hf.MODEL_FOR_CAUSAL_LM_MAPPING[hf.CONFIG_MAPPING[model_type]]
    return tiny_models.save(folder, architecture, tiny_models.byte_tokenizer(), config)


QUIRKS = {
    "gemma2": {"sliding_window": 9, "attn_logit_softcapping": 0.5},
    "gemma3_text": {"sliding_window": 9, "layer_types": ["sliding_attention", "full_attention"]},
    "mistral": {"sliding_window": 9},
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
}


@pytest.mark.parametrize("model_type", sorted(PACKABLE - {"llama", "qwen3", "xglm"}))
def test_every_packable_architecture_equals_generate(model_type, tmp_path):
    config = tiny_models.DECODER | {"hidden_size": 64, "head_dim": 16} | QUIRKS.get(model_type, {})
    folder = tiny(tmp_path, model_type, **config)
    engine = CausalBackend(folder, "fp32")
    assert isinstance(engine._engine, Team)
    check_all(engine, Reference(folder), search("Die", examples=EXAMPLES[:2]))
    first_token = [Request("Die Datei", "Die", stop=("",))]
    exact, default = (
        loaded.submit(first_token)[0].result().outputs[0].logprob
        for loaded in (engine, CausalBackend(folder, "auto"))
    )
    assert default == pytest.approx(exact, abs=0.25)


FALLBACKS = {
    "gpt2": {"n_embd": 32, "n_layer": 1, "n_head": 2, "initializer_range": 0.2},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 1, "initializer_range": 0.5},
    "lfm2": tiny_models.DECODER | {"layer_types": ["conv", "full_attention"]},
}


@pytest.mark.parametrize("model_type", FALLBACKS)
def test_other_architectures_fall_back_and_equal_generate(model_type, tmp_path):
    folder = tiny(tmp_path, model_type, **FALLBACKS[model_type])
    engine = CausalBackend(folder, "fp32")
    assert not isinstance(engine._engine, Team)
    stopped = [replace(request, stop=("e", "n")) for request in search("Datei")]
    check_all(engine, Reference(folder), search("Die") + stopped)


def test_a_store_too_small_for_all_sessions_changes_no_answer(tmp_path, monkeypatch):
    folder = tiny_models.llama(tmp_path)
    monkeypatch.setattr(backend, "MOST_STORED_TOKENS", 150 * hardware.workers_and_threads()[0])
    engine, reference = CausalBackend(folder, "fp32"), Reference(folder)
    sessions = [search(source, n, EXAMPLES[n : n + 3]) for n, source in enumerate(SOURCES)]
    for _ in range(2):
        check_all(engine, reference, [request for steps in sessions for request in steps])


def test_an_interrupted_pass_leaves_nothing_half_written(tmp_path, monkeypatch):
    folder = tiny_models.llama(tmp_path)
    engine = CausalBackend(folder, "fp32")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(packed.PackedAttention, "attend", interrupt)
        engine.submit(search("Die", 1) + search("Datei", 2))
    check_all(engine, Reference(folder), search("Die", 1) + search("Datei", 2))
