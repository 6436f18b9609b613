"""Times the readers and writers on large generated files.

    python benchmarks/formats.py DATA

The sentences come from DATA/it/memory. The TMX figure is a ratio to a bare lxml pass in this run.
"""

import argparse
import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree

from mutatis.formats import read_document
from mutatis.formats.pairs import read_pairs
from mutatis.formats.po.syntax import quote
from mutatis.formats.tmx import write_tmx
from mutatis.formats.xmltree import ILLEGAL, escape
from mutatis.types import Fill, Pair

UNITS = 100_000
ENTRIES = 50_000


def bare_lxml(path: Path) -> list[object]:
    """The least that any reader does: stream the units, and keep each language's text."""
    pairs: list[object] = []
    for _, unit in etree.iterparse(path, tag="tu"):
        pairs.append(tuple(seg.text for seg in unit.iter("seg")))
        unit.clear()
        while unit.getprevious() is not None:
            del unit.getparent()[0]
    return pairs


def ours(path: Path) -> list[Pair]:
    return list(read_pairs(path, "de", "en"))


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def peak_megabytes(path: Path) -> float:
    ours(path)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def catalogues(texts: Sequence[str]) -> dict[str, str]:
    newline = "\n"
    sources = [f"<source>{escape(ILLEGAL.sub('', text))}</source>" for text in texts]
    po = (
        f'#: main.c:{i}\nmsgctxt "{i}"\n{quote("msgid", text, newline)}\nmsgstr ""\n'
        for i, text in enumerate(texts)
    )
    version1 = (f'<trans-unit id="{i}">{source}</trans-unit>' for i, source in enumerate(sources))
    version2 = (f'<unit id="{i}"><segment>{s}</segment></unit>' for i, s in enumerate(sources))
    return {
        "PO.po": newline.join(po),
        "XLIFF 1.2.xlf": f"<xliff><file><body>{newline.join(version1)}</body></file></xliff>",
        "XLIFF 2.xlf": f'<xliff version="2.0"><file>{newline.join(version2)}</file></xliff>',
    }


def time_document(path: Path, data: bytes) -> None:
    start = time.process_time()
    document = read_document(path, "de", "en", data)
    reading = time.process_time() - start
    fills = {i: Fill(e.segment.text, provenance="test") for i, e in enumerate(document.entries)}
    writing = seconds(document.render, fills)
    print(f"{path.stem}, {len(fills):,} entries: read {reading:.2f} s, write {writing:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    memory = parser.parse_args().data / "it" / "memory"
    # Started before this process grows, since a child inherits its parent's peak.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh, TemporaryDirectory() as folder:
        fresh.submit(int).result()
        pairs = list(islice(read_pairs(memory, "de", "en"), UNITS))
        path = Path(folder, "memory.tmx")
        path.write_bytes(write_tmx(pairs, "de", "en"))
        runs = [(seconds(bare_lxml, path), seconds(ours, path)) for _ in range(5)]
        bare, mine = map(min, zip(*runs, strict=True))
        peak = fresh.submit(peak_megabytes, path).result()
    print(f"TMX, {len(pairs):,} units: {mine:.2f} s, bare lxml {bare:.2f} s", end="")
    print(f", ratio {mine / bare:.2f}, peak {peak:.0f} MB")
    for name, text in catalogues([pair.source for pair in pairs[:ENTRIES]]).items():
        time_document(Path(name), text.encode())


if __name__ == "__main__":
    main()
