"""What `translate` tells besides the translations: failures, trace, report and summary."""

import json
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mutatis.calls import Usage
from mutatis.cli.destinations import write
from mutatis.dry_run import BANDS, REPEATED, Analysis
from mutatis.translator import Translator
from mutatis.types import Candidate, Entry, Translation

if TYPE_CHECKING:
    from mutatis.report import ReportRow

TRACE_FORMAT = 1
LISTED_FAILURES = 20


def tell(message: str) -> None:
    print(message, file=sys.stderr)


class Journal:
    def __init__(self, trace: Path | None, report: Path | None) -> None:
        self._trace, self._report = trace, report
        self._lines = bytearray()
        self._rows: list[ReportRow] = []
        self._counts: Counter[str] = Counter()
        self._started = time.monotonic()

    @property
    def gaps(self) -> int:
        """The segments so far that are not in the output."""
        return sum(self._counts[kind] for kind in ("failed", "capped", "unwritten"))

    def note_unwritten(self, count: int) -> None:
        self._counts["unwritten"] += count

    def add(self, file: Path, entry: Entry, translation: Translation) -> Translation:
        if translation.stop == "cap":
            self._counts["capped"] += 1
        elif translation.error:
            self._counts["failed"] += 1
            if self._counts["failed"] <= LISTED_FAILURES:
                tell(f"{file}, {entry.place}: not translated: {translation.error}")
        else:
            self._counts["flagged"] += bool(translation.findings)
            self._counts["shortened"] += translation.stop == "context"
            for finding in translation.findings:
                if finding.check == "characters":
                    tell(f"{file}, {entry.place}: {finding.message}")
        if self._trace:
            line = json.dumps(_traced(file, entry, translation), ensure_ascii=False)
            self._lines += line.encode(errors="backslashreplace") + b"\n"
        if self._report and translation.source.strip():
            from mutatis.report import ReportRow

            self._rows.append(ReportRow(str(file), entry.place, entry.segment, translation))
        return translation

    def write(self, title: str, translator: Translator) -> None:
        if self._trace:
            write(self._trace, bytes(self._lines))
        if self._report:
            from mutatis.report import render_report

            languages = {"source": translator.source, "target": translator.target}
            page = render_report(self._rows, title, translator.calibrated, **languages)
            write(self._report, page.encode(errors="replace"))

    def summarize(self, usage: Usage) -> None:
        stored = f" (and {_counted(usage.stored, 'stored answer')})" if usage.stored else ""
        tell(
            f"{_counted(usage.segments, 'segment')}: {usage.reused:,} reused from the memory, "
            f"{usage.repeated:,} repeated. {_counted(usage.calls, 'model call')}{stored}, "
            f"{usage.prompt_tokens:,} prompt tokens and {usage.completion_tokens:,} answer tokens, "
            f"{time.monotonic() - self._started:.1f} s."
        )
        remarks = {
            "flagged": "With warnings, which --report shows",
            "shortened": "With fewer examples, since the model's context was full",
            "failed": "Left untranslated",
            "capped": "Left for the next run of this command, since --max-tokens was reached",
        }
        if not usage.calls:  # so the next run would get no further
            remarks["capped"] = "Left, since --max-tokens is too low for even one call; raise it"
        for kind, remark in remarks.items():
            if self._counts[kind]:
                tell(f"{remark}: {self._counts[kind]:,}.")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _traced(file: Path, entry: Entry, translation: Translation) -> dict[str, Any]:
    return {
        "format": TRACE_FORMAT,
        "file": str(file),
        "place": entry.place,
        "source": translation.source,
        "target": translation.text,
        "score": translation.score,
        "stop": translation.stop,
        "error": translation.error,
        "findings": [asdict(finding) for finding in translation.findings],
        "candidates": [_traced_candidate(candidate) for candidate in translation.candidates],
    }


def _traced_candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "origin": candidate.origin,
        "examples": [{"source": m.source, "target": m.target} for m in candidate.examples],
        "text": candidate.text,
        "score": candidate.score,
        "logprob": candidate.logprob,
        "findings": [asdict(finding) for finding in candidate.findings],
    }


def print_analysis(analysis: Analysis, usage: Usage) -> None:
    print(f"{'Match':<10}{'Segments':>10}{'Words':>10}")
    for band in (*BANDS, REPEATED):
        print(f"{band:<10}{analysis.segments[band]:>10,}{analysis.words[band]:>10,}")
    print(f"{'total':<10}{analysis.segments.total():>10,}{analysis.words.total():>10,}")
    print(
        f"\nExpect about {_counted(usage.calls, 'model call')}, "
        f"{usage.prompt_tokens:,} prompt tokens and {usage.completion_tokens:,} answer tokens."
    )
