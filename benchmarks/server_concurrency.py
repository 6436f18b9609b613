"""Throughput through a loopback server that takes 200 ms a call, with 1 and 32 calls in flight.

python benchmarks/server_concurrency.py DATA [--method bm25] [--rounds 30]
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path

from mutatis import Translator
from mutatis.formats.text import read_lines
from mutatis.memory import Memory
from mutatis.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scripted_server import answer, serving

LATENCY = 0.2


def slow_echo(call):
    time.sleep(LATENCY)
    return answer(call.body["messages"][-1]["content"].partition(": ")[2] or "text")


def serve(pipe):
    """In a process of its own, as a real server is. It ends with the benchmark."""
    with serving(slow_echo) as server:
        pipe.send(server.url)
        pipe.recv()


def calls_a_second(url, memory, sources, method, concurrency):
    settings = Settings(
        source="de", target="en", model="echo", api_base=url, concurrency=concurrency,
        method=method, reuse=False, cache=False,
    )  # fmt: skip
    with Translator.from_settings(settings, memory=memory) as translator:
        translator.translate(["Die Datei ist leer."])  # opens the index
        before, start = translator.usage.calls, time.perf_counter()
        translator.translate(sources)
        return (translator.usage.calls - before) / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", default="bm25")
    parser.add_argument("--rounds", type=int, default=30, help="segments for each call in flight")
    options = parser.parse_args()
    sources = list(dict.fromkeys(read_lines(options.data / "it/dev.de")))
    memory = Memory.open([options.data / "it/memory"], "de", "en")
    rates = {}
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve, args=[theirs], daemon=True).start()
    url = ours.recv()
    for calls in (1, 32):
        sample = sources[: options.rounds * calls]
        rates[calls] = calls_a_second(url, memory, sample, options.method, calls)
        print(f"{calls} in flight: {rates[calls]:.1f} calls a second", flush=True)
    print(f"{rates[32] / rates[1]:.1f} times the throughput (target 25)")


if __name__ == "__main__":
    main()
