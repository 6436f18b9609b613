"""A real llama.cpp server on loopback, running a SmolLM2 model from the model hub."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import torch
from safetensors import safe_open

from mutatis.backends.pretrained import load_config, load_tokenizer, local_folder


def write_gguf(model, path, quantized=False):
    """The model in llama.cpp's format, with matrices in fp16 or Q8_0."""
    config = load_config(model)
    partial = path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, load_tokenizer(model))
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    kinds = gguf.GGMLQuantizationType
    with safe_open(local_folder(model) / "model.safetensors", "pt") as weights:
        for key in weights.offset_keys():
            layer = key.removesuffix(".weight")
            tensor = weights.get_tensor(key).float()
            if layer.endswith(("q_proj", "k_proj")):
                tensor = tensor[_rotary_order(len(tensor), config.head_dim)]
            kind = kinds.F32 if tensor.ndim == 1 else kinds.Q8_0 if quantized else kinds.F16
            data = gguf.quantize(tensor.numpy(), kind)
            writer.add_tensor(f"{names[layer]}.weight", data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)


def _rotary_order(rows, width):
    """transformers pairs row i of a head with row i + width / 2; llama.cpp wants them adjacent."""
    within = torch.arange(width) // 2 + torch.arange(width) % 2 * (width // 2)
    return (torch.arange(0, rows, width)[:, None] + within).flatten()


def _describe_network(writer, config):
    sizes = {
        "block_count": config.num_hidden_layers,
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "feed_forward_length": config.intermediate_size,
        "attention.head_count": config.num_attention_heads,
        "attention.head_count_kv": config.num_key_value_heads,
    }
    for name, size in sizes.items():
        writer.add_uint32(f"llama.{name}", size)
    writer.add_float32("llama.attention.layer_norm_rms_epsilon", config.rms_norm_eps)
    writer.add_float32("llama.rope.freq_base", config.rope_parameters["rope_theta"])


def _describe_tokenizer(writer, tokenizer):
    ids = range(len(tokenizer))
    control, kinds = tokenizer.added_tokens_decoder, gguf.TokenType
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    fields = {
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": tokenizer.convert_ids_to_tokens(list(ids)),
        "token_types": [kinds.CONTROL if i in control else kinds.NORMAL for i in ids],
        "token_merges": [" ".join(pair) for pair in merges],
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "add_bos_token": False,
        "chat_template": tokenizer.chat_template,
    }
    for name, value in fields.items():
        getattr(writer, f"add_{name}")(value)


@contextmanager
def running(weights: Path, *options):
    """Yields the server's base URL once it has loaded the model."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["llama-server", "--model", weights, "--host", "127.0.0.1", "--port", port, *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([str(part) for part in command], **quiet) as server:
        try:
            _await_health(server, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _await_health(server, url):
    deadline = time.monotonic() + 120
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(url).is_success:
                    return
            time.sleep(0.1)
    raise RuntimeError(f"llama-server did not start: {server.args}")
