"""`mutatis translate` with one example, against a bare CTranslate2 script on the same prompts.

    python benchmarks/one_example.py DATA [--segments 1000]

Both are whole commands, with the model converted beforehand. The script is handed its prompts, so
it does no retrieval.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mutatis import Pair
from mutatis.evaluation.metrics import corpus_scores
from mutatis.formats.text import read_lines
from mutatis.memory import Memory
from mutatis.prompts import Brief, load_template

MODEL = "google/flan-t5-base"
SCRIPT = """
import json, os, sys
import ctranslate2, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1], local_files_only=True)
translator = ctranslate2.Translator(
    sys.argv[2], compute_type="int8", inter_threads=os.cpu_count(), intra_threads=1
)
rows = [tokenizer.convert_ids_to_tokens(tokenizer.encode(p)) for p in json.load(open(sys.argv[3]))]
for result in translator.translate_batch(rows, beam_size=1, max_batch_size=32):
    tokens = tokenizer.convert_tokens_to_ids(result.hypotheses[0])
    print(tokenizer.decode(tokens, skip_special_tokens=True))
"""


def write_prompts(path, memory, sources):
    template, brief = load_template("instruction"), Brief("de", "en")
    found = Memory.open([memory], "de", "en").retriever("bm25").search(sources, 1)
    prompts = [
        template.render(source, [Pair(m.source, m.target) for m in matches], brief)
        for source, matches in zip(sources, found, strict=True)
    ]
    path.write_text(json.dumps(prompts))


def timed(command, lines):
    start = time.perf_counter()
    text = "".join(f"{line}\n" for line in lines)
    result = subprocess.run([sys.executable, *command], input=text, capture_output=True, text=True)
    if result.returncode > 1:
        sys.exit(result.stderr)
    return time.perf_counter() - start, result.stdout.splitlines()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--segments", type=int, default=1000)
    options = parser.parse_args()
    memory = options.data / "it/memory"
    sources, references = (
        read_lines(options.data / f"it/test.{code}")[: options.segments] for code in ("de", "en")
    )
    ours = f"-m mutatis translate - --from de --to en --model {MODEL} --method bm25 --examples 1"
    ours = [*ours.split(), "--memory", memory]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MUTATIS_CACHE"] = cache
        write_prompts(Path(cache, "prompts.json"), memory, sources)
        timed(ours, ["Dieser Satz wird nicht gemessen."])  # converts the model
        converted = next(Path(cache).glob("models/*/model.bin")).parent
        script = ["-c", SCRIPT, MODEL, converted, Path(cache, "prompts.json")]
        times = []
        for name, command in (("CTranslate2 script", script), ("mutatis translate", ours)):
            seconds, texts = timed(command, sources)
            bleu = corpus_scores(texts, references, "en").bleu
            print(f"{name}: {seconds:.1f} s, BLEU {bleu:.1f}", flush=True)
            times.append(seconds)
    print(f"{times[1] / times[0]:.2f} of the script's time (target 1.15)")


if __name__ == "__main__":
    main()
