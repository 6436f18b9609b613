"""Empty a real catalogue, translate it again, and count what is filled and what is broken.

    python benchmarks/catalogue.py CATALOGUE.mo OUTPUT_FOLDER --memory PATH --model NAME [...]

Options go to `mutatis translate`. The memory must not hold the catalogue itself.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

from mutatis.checks import Checker
from mutatis.evaluation.metrics import corpus_scores
from mutatis.formats import read_document


def decompile(catalogue: Path) -> bytes:
    """A C program's catalogue as PO, with the c-format flags that compiling dropped."""
    command = ["msgunfmt", "--no-wrap", catalogue]
    entries = subprocess.run(command, capture_output=True, check=True).stdout.split(b"\n\n")
    has_format = re.compile(rb"%[-.\d$lz]*[sduif]")
    return b"\n\n".join(
        b"#, c-format\n" + entry if has_format.search(entry.partition(b"msgstr")[0]) else entry
        for entry in entries
    )


def empty(catalogue: bytes) -> bytes:
    command = ["msgfilter", "--keep-header", "sed", "d"]
    return subprocess.run(command, input=catalogue, capture_output=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("catalogue", type=Path)
    parser.add_argument("folder", type=Path)
    arguments, options = parser.parse_known_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    emptied, output = arguments.folder / "empty.po", arguments.folder / "translated.po"
    shipped = decompile(arguments.catalogue)
    emptied.write_bytes(empty(shipped))
    output.unlink(missing_ok=True)

    start = time.perf_counter()
    command = [sys.executable, "-m", "mutatis", "translate", emptied, "-o", output, *options]
    if subprocess.run(command).returncode > 1:
        sys.exit("the translation failed")
    seconds = time.perf_counter() - start

    document = read_document(output, "en", None)
    filled = [entry for entry in document.entries if entry.target]
    checker = Checker("en", document.target_language)
    broken = sum(any(f.hard for f in checker.check(e.segment, e.target)) for e in filled)
    compile_it = ["msgfmt", "--check", "--use-fuzzy", "-o", arguments.folder / "out.mo", output]
    complaints = subprocess.run(compile_it, capture_output=True, text=True)
    masks = sum(bool(re.search(r"\[\d+\]", e.target)) and "[" not in e.segment.text for e in filled)
    human = {e.segment: e.target for e in read_document(emptied, "en", None, shipped).entries}
    scores = corpus_scores(
        [entry.target for entry in document.entries],
        [human[entry.segment] for entry in document.entries],
        document.target_language or "",
    )
    total = len(document.entries)
    unchanged = sum(entry.target == entry.segment.text for entry in filled)
    print(f"filled: {len(filled)} of {total} ({len(filled) / total:.1%}) in {seconds:.0f} s")
    print(f"equal to the source: {unchanged}; broken: {broken}; leaked masks: {masks}")
    print(f"msgfmt --check --use-fuzzy: exit status {complaints.returncode} {complaints.stderr}")
    print(f"against the shipped translations: BLEU {scores.bleu:.1f}, chrF {scores.chrf:.1f}")


if __name__ == "__main__":
    main()
