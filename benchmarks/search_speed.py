"""Time Algorithm 1 (`qe-bm25 --patience 16`) on our engine and on its peers.

python benchmarks/search_speed.py DATA [--sets it=32 law=8] [--engines bf16 int8 loop ...]

Every engine is a back end of the same `Translator`, so all get the same prompts and the same
estimator. The segments are spread evenly over each set. Loading is timed apart from translating.
"""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import ctranslate2
import torch
from transformers import AutoModelForCausalLM

from mutatis import Translator
from mutatis.backends import pretrained
from mutatis.backends.causal import CausalBackend
from mutatis.backends.limits import answer_limit
from mutatis.backends.remote import RemoteBackend
from mutatis.backends.stops import before_stop
from mutatis.evaluation.metrics import corpus_scores
from mutatis.formats.text import read_lines
from mutatis.memory import Memory
from mutatis.settings import Settings
from mutatis.types import Completion, ModelInfo, Output

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import llama_server

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SETTINGS = Settings(
    source="de", target="en", model=MODEL, method="qe-bm25", patience=16, template="labelled",
    reuse=False, cache=False,
)  # fmt: skip
# Each claim: our engine, what it is set against (the fastest of several), and the ratio aimed at.
TARGETS = [("bf16", ["loop"], 8), ("int8", ["loop"], 20), ("int8", ["ct2", "llama"], 2)]


class Peer:
    """A back end around `generate`, which gives each prompt's tokens and mean log-probability."""

    info = ModelInfo(MODEL, "peer", "labelled", slots=256)

    def __init__(self):
        self.tokenizer = tokenizer = pretrained.load_tokenizer(MODEL)
        self.can_encode = pretrained.encodable(tokenizer)
        newlines = [token for token in range(len(tokenizer)) if "\n" in tokenizer.decode([token])]
        self.ends = [tokenizer.eos_token_id, *newlines]

    def submit(self, requests):
        prompts = [self.tokenizer.encode(request.prompt) for request in requests]
        limits = [answer_limit(len(self.tokenizer.encode(r.source))) for r in requests]
        futures = []
        for prompt, (tokens, logprob) in zip(prompts, self.generate(prompts, limits), strict=True):
            text = before_stop(self.tokenizer.decode(tokens, skip_special_tokens=True), "\n")
            output = Output(text, logprob, tokens[-1] not in self.ends, len(tokens))
            futures.append(Future())
            futures[-1].set_result(Completion((output,), len(prompt), len(tokens)))
        return futures

    def release(self, session):
        pass

    def close(self):
        pass


class Loop(Peer):
    """The paper's way: one `generate` call a step, in bf16."""

    def __init__(self):
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16)

    def generate(self, prompts, limits):
        for prompt, limit in zip(prompts, limits, strict=True):
            result = self.model.generate(
                torch.tensor([prompt]),
                attention_mask=torch.ones(1, len(prompt), dtype=torch.long),
                do_sample=False,
                max_new_tokens=limit,
                eos_token_id=self.ends,
                output_logits=True,
                return_dict_in_generate=True,
            )
            logprob = torch.cat(result.logits).log_softmax(-1).amax(-1).mean().item()
            yield result.sequences[0, len(prompt) :].tolist(), logprob


class CTranslate(Peer):
    """int8, a worker on each core. A batch would read its longer prompts a token at a time."""

    def __init__(self, folder):
        super().__init__()
        self.generator = ctranslate2.Generator(
            str(folder), compute_type="int8", inter_threads=torch.get_num_threads(), intra_threads=1
        )

    def generate(self, prompts, limits):
        calls = [
            self.generator.generate_batch(
                [self.tokenizer.convert_ids_to_tokens(prompt)],
                max_length=limit,
                end_token=self.ends,
                return_end_token=True,
                return_scores=True,
                include_prompt_in_result=False,
                asynchronous=True,
            )[0]
            for prompt, limit in zip(prompts, limits, strict=True)
        ]
        return [(call.result().sequences_ids[0], call.result().scores[0]) for call in calls]


@contextmanager
def llama(weights):
    """Q8_0, with the prompt cache and eight slots."""
    options = ["--parallel", 8, "--ctx-size", 8 * 8192, "--threads", torch.get_num_threads()]
    with llama_server.running(weights, *options) as url:
        backend = RemoteBackend(MODEL, url, concurrency=8)
        # More segments under way than it has slots would evict each other's prompts.
        backend.info = replace(backend.info, slots=8)
        yield backend


def prepare(engine, folder):
    """Converts the weights where that is needed. Returns a function that starts the engine."""
    if engine == "llama":
        llama_server.write_gguf(MODEL, folder / "model.gguf", quantized=True)
        return partial(llama, folder / "model.gguf")
    if engine == "ct2":
        converter = ctranslate2.converters.TransformersConverter(MODEL)
        converter.convert(str(folder / "ct2"), quantization="int8")
        return lambda: closing(CTranslate(folder / "ct2"))
    return lambda: closing(Loop() if engine == "loop" else CausalBackend(MODEL, engine))


def load_set(folder, split, count):
    sources, references = (read_lines(folder / f"{split}.{code}") for code in ("de", "en"))
    lines = [len(sources) * n // count for n in range(count)]
    memory = Memory.open([folder / "memory"], "de", "en")
    memory.retriever("bm25").search(sources[:1], 1)  # builds the index
    return memory, [sources[n] for n in lines], [references[n] for n in lines]


def measure(backend, memory, sources, references):
    with Translator.from_settings(SETTINGS, backend, memory) as translator:
        start = time.perf_counter()
        texts = [translation.text for translation in translator.translate(sources)]
        seconds = time.perf_counter() - start
    return seconds, corpus_scores(texts, references, "en"), translator.usage


def print_ratios(times):
    for name, seconds in times.items():
        for ours, peers, target in TARGETS:
            if ours in seconds and (ran := [peer for peer in peers if peer in seconds]):
                peer = min(ran, key=seconds.get)
                ratio = seconds[peer] / seconds[ours]
                print(f"{name}: {ours} is {ratio:.1f} times as fast as {peer} (target {target})")


def main():
    engines = ["int8", "bf16", "ct2", "loop", "llama"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=["it=32", "law=8"], metavar="SET=SEGMENTS")
    parser.add_argument("--split", default="test")
    parser.add_argument("--engines", nargs="+", default=engines, choices=[*engines, "fp32"])
    options = parser.parse_args()
    if "llama" in options.engines and not shutil.which("llama-server"):
        parser.error("llama-server is not on PATH")
    counts = dict(item.split("=") for item in options.sets)
    sets = {n: load_set(options.data / n, options.split, int(c)) for n, c in counts.items()}
    times = {name: {} for name in sets} | ({"all": {}} if len(sets) > 1 else {})
    print("| Engine | Set | Start-up (s) | Time (s) | BLEU | chrF | Calls | Tokens |")
    print("|---|---|---|---|---|---|---|---|")
    for engine in options.engines:
        with tempfile.TemporaryDirectory() as folder:
            start_engine = prepare(engine, Path(folder))
            start = time.perf_counter()
            with start_engine() as backend:
                loading = time.perf_counter() - start
                for name, data in sets.items():
                    times[name][engine], scores, usage = measure(backend, *data)
                    print(
                        f"| {engine} | {name} ({counts[name]}) | {loading:.1f} "
                        f"| {times[name][engine]:.1f} | {scores.bleu:.1f} | {scores.chrf:.1f} "
                        f"| {usage.calls} | {usage.tokens:,} |",
                        flush=True,
                    )
        if "all" in times:
            times["all"][engine] = sum(times[name][engine] for name in sets)
    print_ratios(times)


if __name__ == "__main__":
    main()
