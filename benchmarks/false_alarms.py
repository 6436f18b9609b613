"""How often the hard checks reject translations that programs really ship.

    python benchmarks/false_alarms.py FOLDER [--show]

FOLDER holds compiled catalogues at any depth, as LANGUAGE/LC_MESSAGES/NAME.mo. Every alarm is
counted as false, although some are real faults of the translation.
"""

import argparse
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mutatis.checks import Checker
from mutatis.errors import InputError
from mutatis.formats import read_document
from mutatis.types import Entry


def shipped(catalogue: Path) -> Iterator[Entry]:
    data = subprocess.run(["msgunfmt", catalogue], capture_output=True, check=True).stdout
    try:
        document = read_document(catalogue.with_suffix(".po"), "en", None, data)
    except InputError as error:
        print(f"skipped {error}")
        return
    yield from (entry for entry in document.entries if entry.target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print every hard finding")
    arguments = parser.parse_args()
    checked, rejected, warned, kinds = Counter(), Counter(), Counter(), Counter()
    for catalogue in sorted(arguments.folder.rglob("LC_MESSAGES/*.mo")):
        language = catalogue.parent.parent.name
        checker = Checker("en", language)
        for entry in shipped(catalogue):
            findings = checker.check(entry.segment, entry.target)
            hard = [finding for finding in findings if finding.hard]
            checked[language] += 1
            rejected[language] += bool(hard)
            warned[language] += bool(findings) and not hard
            kinds.update(finding.check for finding in hard[:1])
            if hard and arguments.show:
                texts = f"{entry.segment.text[:200]!r} {entry.target[:200]!r}"
                print(language, catalogue.stem, hard[0].message, texts)
    print("| Language | Translations | Errors | Only warnings |\n|---|---|---|---|")
    rows = [(name, checked[name], rejected[name], warned[name]) for name in sorted(checked)]
    for name, total, hard, soft in [
        *rows,
        ("all", *(c.total() for c in (checked, rejected, warned))),
    ]:
        print(f"| {name} | {total:,} | {hard} ({hard / total:.3%}) | {soft / total:.1%} |")
    print(dict(kinds.most_common()))


if __name__ == "__main__":
    main()
