import shutil

import pytest

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def llama_url(pytestconfig):
    """A real llama-server with 256 tokens of context in each slot, and the key `secret`."""
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH; conda-forge's llama.cpp has it")
    import llama_server

    weights = pytestconfig.cache.mkdir("gguf") / "SmolLM2-135M-Instruct.gguf"
    if not weights.exists():
        llama_server.write_gguf(SMOLLM, weights)
    # The sampling options would spoil every answer, if a request left them as they are.
    sampling = ["--temp", 5, "--repeat-penalty", 3]
    sizes = ["--ctx-size", 512, "--parallel", 2, "--threads", 1]
    with llama_server.running(weights, *sizes, *sampling, "--api-key", "secret") as url:
        yield url
