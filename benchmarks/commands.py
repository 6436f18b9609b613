"""Wall time, CPU time and peak memory of each command and of the Python API, in a new process.

Large inputs run at a tenth of their size too, which shows how time and memory grow.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted_server import answer, serving

PSEUDO = "--from en --to de --model pseudo"
REMOTE = "--from en --to de --model scripted --api-base {url} --memory memory.tsv"
LOCAL = "--from en --to de --memory memory.tsv --no-cache --model"
ESTIMATE = (
    "qe score references.txt --sources in.txt --estimator cross-encoder/ms-marco-MiniLM-L6-v2"
)
API = """
from mutatis import Translator
with Translator(source="en", target="de", model="pseudo") as translator:
    translator.translate(open("in.txt").read().splitlines())
"""
TINY = {
    "--help": "--help",
    "translate --help": "translate --help",
    "translate, pseudo": f"translate in.txt {PSEUDO}",
    "translate, server": f"translate in.txt {REMOTE}",
    "translate, flan-t5-base": f"translate in.txt {LOCAL} google/flan-t5-base",
    "translate, SmolLM2-360M": f"translate in.txt {LOCAL} HuggingFaceTB/SmolLM2-360M-Instruct",
    "Python API, pseudo": "api.py",
    "qe score, MiniLM-L6": ESTIMATE,
    "match": "match in.txt --memory memory.tsv --from en --to de",
    "check": "check memory.tsv --from en --to de",
    "evaluate": "evaluate in.txt --references references.txt",
}
# Each with the share of the entries that it gets.
LARGE = {
    "PO, pseudo": (f"translate in.po -o out.po {PSEUDO}", 1),
    "XLIFF, pseudo, --report": (f"translate in.xlf -o out.xlf --report r.html {PSEUDO}", 1),
    "Python API, pseudo": ("api.py", 1),
    "match": ("match in.txt --memory memory.tsv --from en --to de --json", 1),
    "check, PO": ("check out.po", 1),
    "evaluate": ("evaluate in.txt --references references.txt", 1),
    "translate, server, auto": (f"translate in.txt -o out.txt {REMOTE}", 1 / 25),
    "qe score, MiniLM-L6": (ESTIMATE, 1 / 25),
}
SHAPES = ["{}", "{}.", "{}.", "{} %s.", "&{}", "<b>{}</b> %d"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def sentences(count: int, seed: int) -> list[str]:
    """Made-up words with a natural spread of frequencies, and some placeholders and tags."""
    syllables = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
    words = ["".join(random.Random(n).choices(syllables, k=2 + n % 2)) for n in range(5000)]
    draw = random.Random(seed)
    return [
        draw.choice(SHAPES).format(
            " ".join(words[int(len(words) ** draw.random())] for _ in range(draw.randint(3, 12)))
        )
        for _ in range(count)
    ]


def write_inputs(folder: Path, count: int) -> None:
    texts = sentences(count, seed=1)
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    entries = (f'\nmsgctxt "{n}"\nmsgid "{text}"\nmsgstr ""\n' for n, text in enumerate(texts))
    units = (
        f'<trans-unit id="{n}"><source>{escape(text)}</source></trans-unit>\n'
        for n, text in enumerate(texts)
    )
    files = {
        "in.txt": "".join(f"{text}\n" for text in texts),
        "references.txt": "".join(f"{text.replace('ba', 'bo')}\n" for text in texts),
        "memory.tsv": "en\tde\n" + "".join(f"{s}\t{shifted(s)}\n" for s in sentences(2000, seed=2)),
        "api.py": API,
        "in.po": header + "".join(entries),
        "in.xlf": '<xliff version="1.2"><file original="a" source-language="en" datatype="po">'
        f"<body>\n{''.join(units)}</body></file></xliff>\n",
    }
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)


def shifted(text: str) -> str:
    return text.translate(str.maketrans("aeiou", "eioua"))


def translating(call: Any) -> Any:
    return answer(shifted(call.body["messages"][-1]["content"].partition(": ")[2]))


def measure(command: str, folder: Path) -> Cost:
    log, started = folder / "log", time.perf_counter()
    program = [] if command.endswith(".py") else ["-m", "mutatis"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, *program, *command.split()],
            cwd=folder,
            env=os.environ | {"MUTATIS_CACHE": str(folder / "cache")},
            stdout=output,
            stderr=output,
        )
        _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"mutatis {command} failed:\n{log.read_text()[-2000:]}")
    cpu = used.ru_utime + used.ru_stime
    return Cost(time.perf_counter() - started, cpu, used.ru_maxrss / 1024)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s", f"{cost.megabytes:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=50_000)
    entries = parser.parse_args().entries
    with TemporaryDirectory() as root, serving(translating) as server:

        def run(command: str, count: int) -> Cost:
            if not (folder := Path(root, str(count))).exists():
                write_inputs(folder, count)
            server.calls.clear()
            return measure(command.format(url=server.url), folder)

        row("Command", "Segments", "Wall", "CPU", "Peak memory", "CPU and memory over a tenth's")
        row(*["---"] * 6)
        for name, command in TINY.items():
            row(name, 1, *cells(run(command, 1)), "")
        for name, (command, share) in LARGE.items():
            count = round(entries * share)
            tenth, whole = run(command, count // 10), run(command, count)
            each = 1024 * (whole.megabytes - tenth.megabytes) / (count - count // 10)
            growth = f"{whole.cpu / tenth.cpu:.1f} times, {each:+.1f} kB a segment"
            row(name, f"{count:,}", *cells(whole), growth)


if __name__ == "__main__":
    main()
