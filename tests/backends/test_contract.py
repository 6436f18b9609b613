"""What every back end promises its callers."""

from dataclasses import replace

import pytest
import tiny_models

from mutatis.backends.causal import CausalBackend
from mutatis.backends.remote import RemoteBackend
from mutatis.backends.seq2seq import Seq2SeqBackend
from mutatis.errors import ContextError
from mutatis.prompts import load_template
from mutatis.types import Message, Request

FILE = Request("German: Die Datei\nEnglish:", "Die", ("\n",), session=1)
FOLDER = Request("German: Der Ordner wurde gelöscht.\nEnglish:", "Der", ("\n",), session=2)


@pytest.fixture(scope="module", params=["qwen3", "t5", "mbart50", "marian", "llama-server"])
def backend(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUTATIS_API_KEY", "secret")
        patch.setenv("MUTATIS_CACHE", str(tmp_path_factory.mktemp("cache")))
        if request.param == "llama-server":
            loaded = RemoteBackend("smollm", request.getfixturevalue("llama_url"), 2)
        else:
            folder = getattr(tiny_models, request.param)(tmp_path_factory.mktemp("model"))
            if request.param == "qwen3":
                loaded = CausalBackend(folder, "fp32")
            else:
                loaded = Seq2SeqBackend(folder, "fp32", "de", "en")
    yield loaded
    loaded.close()


def results(backend, *requests):
    return [future.result(timeout=120) for future in backend.submit(requests)]


def texts(backend, *requests):
    return [completion.outputs[0].text for completion in results(backend, *requests)]


def test_it_describes_itself(backend):
    assert backend.info.identity and backend.info.weights and backend.info.slots >= 1
    assert load_template(backend.info.template)
    assert backend.can_encode("a")
    assert backend.submit([]) == []


def test_text_and_chat_prompts_get_an_output_with_counts_and_a_logprob(backend):
    chat = replace(FILE, prompt=(Message("system", "Translate."), Message("user", "Die Datei")))
    for completion in results(backend, FILE, chat):
        (output,) = completion.outputs
        assert completion.prompt_tokens > 0
        assert completion.completion_tokens == output.tokens > 0
        assert output.logprob <= 0


def test_order_neighbours_drafts_and_sessions_change_no_answer(backend):
    file, folder = texts(backend, FILE) + texts(backend, FOLDER)
    backend.release(1)
    backend.release(99)
    drafted = replace(FILE, drafts=(folder, file), session=2)
    assert texts(backend, FOLDER, drafted) == [folder, file]


def test_the_text_ends_before_the_first_stop(backend):
    (whole,) = texts(backend, FILE)
    stop = whole[-3:] or "\n"  # a random model may end at once
    (completion,) = results(backend, replace(FILE, stop=(stop,)))
    assert completion.outputs[0].text == whole.partition(stop)[0]
    assert not completion.outputs[0].truncated


def test_a_prompt_past_the_context_fails_alone(backend):
    long, short = backend.submit([replace(FILE, prompt="Datei " * 2000), FILE])
    assert isinstance(long.exception(timeout=120), ContextError)
    assert short.result(timeout=120).outputs
