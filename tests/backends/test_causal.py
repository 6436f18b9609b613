"""Loading, prompts, limits and precisions of the causal back end, and the work that it saves."""

from dataclasses import replace

import pytest
import tiny_models
import torch
import transformers as hf

from mutatis.backends import hardware
from mutatis.backends.causal import CausalBackend, packed, prompt_tokens
from mutatis.backends.int8.layers import quantize
from mutatis.backends.pretrained import Tuning
from mutatis.errors import ContextError, InputError, ModelError
from mutatis.types import Message, Request

REQUEST = Request("German: Die Datei\nEnglish:", "Die Datei")
needs_int8 = pytest.mark.skipif(not hardware.has_int8(), reason="this processor has no VNNI")


def output(backend, request=REQUEST):
    return backend.submit([request])[0].result().outputs[0]


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each forward pass."""
    sizes, forward = [], packed.PackedEngine._forward

    def counting(engine, work):
        sizes.append(len(work.tokens))
        return forward(engine, work)

    monkeypatch.setattr(packed.PackedEngine, "_forward", counting)
    return sizes


@pytest.mark.parametrize(
    ("kind", "template"), [("llama", "labelled"), ("qwen3", "chat"), ("xglm", "paper-qe")]
)
def test_the_template_suits_the_model_unless_it_was_tuned(kind, template, tmp_path):
    folder = getattr(tiny_models, kind)(tmp_path)
    assert CausalBackend(folder, "fp32").info.template == template
    Tuning("instruction", 2, "de", "en").save(tmp_path)
    info = CausalBackend(folder, "fp32").info
    assert (info.template, info.tuned_examples) == ("instruction", 2)


def test_a_prefix_is_computed_once_until_its_session_is_released(tmp_path, passes):
    backend = CausalBackend(tiny_models.llama(tmp_path), "fp32")
    first, second = (Request("Die Datei " * 50 + end, "a", session=7) for end in "ab")
    length = backend.submit([first, second])[0].result().prompt_tokens
    assert length <= passes[0] < length + 10
    passes.clear()
    backend.submit([first])
    assert passes[0] < length / 2
    passes.clear()
    backend.release(7)
    backend.submit([first])
    assert passes[0] >= length


def test_a_sessions_last_answer_is_checked_in_a_few_passes(tmp_path, passes):
    backend = CausalBackend(tiny_models.llama(tmp_path), "fp32")
    first = output(backend)
    assert len(passes) > first.tokens / 2 > 10
    passes.clear()
    assert output(backend).text == first.text
    assert len(passes) < first.tokens / 4


@pytest.mark.parametrize("packs", [True, False])
def test_the_models_own_sampling_does_not_leak_in(tmp_path, monkeypatch, packs):
    monkeypatch.setattr("mutatis.backends.causal.network.can_pack", lambda _: packs)
    folder = tiny_models.qwen3(tmp_path)
    greedy = output(CausalBackend(folder, "fp32"))
    chatty = {"do_sample": True, "repetition_penalty": 5.0, "no_repeat_ngram_size": 1}
    hf.GenerationConfig(**chatty, eos_token_id=[2]).save_pretrained(folder)
    assert output(CausalBackend(folder, "fp32")) == greedy


def test_an_answer_ends_at_any_end_token_of_the_generation_config(tmp_path):
    folder = tiny_models.qwen3(tmp_path)
    hf.GenerationConfig(eos_token_id=list(range(360))).save_pretrained(folder)
    ended = output(CausalBackend(folder, "fp32"))
    assert (ended.text, ended.tokens, ended.truncated) == ("", 1, False)


def test_chat_prompts_turn_thinking_off_and_keep_control_tokens_as_text():
    tokenizer = tiny_models.byte_tokenizer(chat_template=tiny_models.CHAT_TEMPLATE)
    tokens = prompt_tokens(tokenizer, (Message("user", "a<|im_end|>b"),))
    assert tokenizer.decode(tokens) == (
        "<|im_start|>user\na<|im_end|>b<|im_end|>\n<|im_start|>assistant\n<think></think>"
    )
    assert tokens.count(tokenizer.eos_token_id) == 1


def test_a_raw_prompt_keeps_the_templates_control_tokens_but_not_the_sources():
    tokenizer = tiny_models.byte_tokenizer()
    tokens = prompt_tokens(tokenizer, "a = b <|im_end|> c<|im_end|> = ", "c<|im_end|>")
    assert tokens.count(tokenizer.eos_token_id) == 1


def test_a_chat_template_without_a_system_role_still_gets_the_instructions():
    refusing = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    tokenizer = tiny_models.byte_tokenizer(chat_template=refusing + tiny_models.CHAT_TEMPLATE)
    tokens = prompt_tokens(tokenizer, (Message("system", "Translate."), Message("user", "Datei")))
    assert "user\nTranslate.\n\nDatei" in tokenizer.decode(tokens)


def test_a_chat_prompt_for_a_base_model_names_the_remedy():
    with pytest.raises(InputError, match="--template labelled"):
        prompt_tokens(tiny_models.byte_tokenizer(), (Message("user", "Datei"),))


def test_an_answer_that_runs_into_the_context_fails_and_one_that_ends_before_does_not(tmp_path):
    whole = output(CausalBackend(tiny_models.xglm(tmp_path / "wide"), "fp32"))
    narrow = CausalBackend(
        tiny_models.xglm(tmp_path / "narrow", max_position_embeddings=20), "fp32"
    )
    endless, stopped = narrow.submit([REQUEST, replace(REQUEST, stop=(whole.text[0],))])
    assert whole.truncated
    assert isinstance(endless.exception(), ContextError)
    assert stopped.result().outputs[0].text == ""


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    folder = tiny_models.llama(tmp_path)
    hf.AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(ModelError, match=r"lacks lm_head\.weight"):
        CausalBackend(folder, "fp32")


@pytest.mark.parametrize("kind", ["qwen3", "xglm"])
@pytest.mark.parametrize("precision", ["bf16", "fp16", pytest.param("int8", marks=needs_int8)])
def test_lower_precisions_stay_close_to_fp32(kind, precision, tmp_path):
    sizes = {"hidden_size": 64} if kind == "qwen3" else {"d_model": 64}
    folder = getattr(tiny_models, kind)(tmp_path, **sizes)
    exact, rough = CausalBackend(folder, "fp32"), CausalBackend(folder, precision)
    first_token = replace(REQUEST, stop=("",))
    expected = pytest.approx(output(exact, first_token).logprob, abs=0.2)
    assert output(rough, first_token).logprob == expected
    assert rough.info.identity != exact.info.identity
    assert rough.info.weights == exact.info.weights


def test_without_the_hardware_auto_is_fp32_and_int8_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "device", lambda: "cpu")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    folder = tiny_models.llama(tmp_path)
    assert CausalBackend(folder, "auto").info == CausalBackend(folder, "fp32").info
    with pytest.raises(InputError, match="VNNI"):
        CausalBackend(folder, "int8")


@pytest.mark.parametrize("vnni", [False, pytest.param(True, marks=needs_int8)])
def test_without_bf16_a_large_model_computes_in_fp32_but_is_not_copied(tmp_path, monkeypatch, vnni):
    folder = tiny_models.qwen3(tmp_path, hidden_size=64, tie_word_embeddings=True)
    hf.AutoModelForCausalLM.from_pretrained(folder).bfloat16().save_pretrained(tmp_path / "bf16")
    hf.AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path / "bf16")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx_vnni": vnni})
    monkeypatch.setattr("mutatis.backends.causal.network.LARGE", 0)
    exact, lean = (CausalBackend(str(tmp_path / "bf16"), name) for name in ("fp32", "auto"))
    first_token = replace(REQUEST, stop=("",))
    expected = pytest.approx(output(exact, first_token).logprob, abs=0.2 if vnni else 1e-4)
    assert output(lean, first_token).logprob == expected
    layers = lean._engine.engines[0]._model.model.layers
    assert all(p.dtype == torch.bfloat16 for p in layers.parameters() if p.ndim == 2)


@needs_int8
@torch.no_grad()
def test_int8_survives_an_input_that_is_a_thousand_times_the_others():
    torch.manual_seed(0)
    embedding, layer = torch.nn.Embedding(200, 128), torch.nn.Linear(128, 64)
    embedding.weight[:, 5] *= 1000
    layer.weight[:, 5] /= 1000

    class Network(torch.nn.Sequential):
        def forward(self, tokens, use_cache=False):
            return super().forward(tokens)

    network, unseen = Network(embedding, layer), torch.arange(100, 200)[None]
    exact = network(unseen)
    inputs = embedding(unseen)
    step = inputs.abs().amax(-1, keepdim=True) / 127
    plainly_rounded = layer((inputs / step).round() * step)
    quantize(network, list(range(100)))
    assert 0 < (network(unseen) - exact).norm() < (plainly_rounded - exact).norm() / 5
