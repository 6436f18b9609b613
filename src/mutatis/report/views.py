"""The plain data that the pages draw and the JSON API returns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mutatis.report.differences import Change, differences
from mutatis.retrieval.similarity import similarity
from mutatis.types import Finding, Match, Segment, Translation


@dataclass(frozen=True, slots=True)
class ReportRow:
    """A translated segment and where it stands."""

    file: str
    place: str
    segment: Segment
    translation: Translation


@dataclass(frozen=True, slots=True)
class MatchView:
    """A pair of the memory. `similarity` is its fuzzy-match value, from 0 to 100."""

    source: str
    target: str
    similarity: int
    corrected: bool


@dataclass(frozen=True, slots=True)
class CandidateView:
    """A translation that was not chosen."""

    text: str
    score: float | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class TranslationView:
    """A translation. Where it failed, `error` says why and `text` is empty.

    `matches` has the closest first, and `changes` turns that one's source into `source`.
    """

    source: str
    text: str
    score: float | None
    reused: bool
    needs_review: bool
    error: str | None
    findings: tuple[Finding, ...]
    matches: list[MatchView]
    changes: list[Change]
    candidates: list[CandidateView]


@dataclass(frozen=True, slots=True)
class RowView:
    """A translation in its file. `number` is its position before sorting."""

    number: int
    file: str
    place: str
    segment: Segment
    translation: TranslationView


def view_translation(translation: Translation, most_matches: int | None = None) -> TranslationView:
    source = translation.source
    closest = sorted(
        (_view_match(source, match) for match in translation.matches),
        key=lambda match: (-match.similarity, not match.corrected),
    )[:most_matches]
    return TranslationView(
        source=source,
        text=translation.text,
        score=_rounded(translation.score),
        reused=translation.stop == "exact",
        needs_review=translation.needs_review,
        error=translation.error,
        findings=translation.findings,
        matches=closest,
        changes=differences(closest[0].source, source) if closest else [],
        candidates=_other_candidates(translation),
    )


def view_rows(rows: Sequence[ReportRow]) -> list[RowView]:
    """Rows that hold text, worst first: untranslated, then with failed checks, then by score."""
    views = [
        RowView(number, row.file, row.place, row.segment, view_translation(row.translation, 1))
        for number, row in enumerate(rows)
        if row.segment.text.strip()
    ]
    return sorted(views, key=lambda view: _soundness(view.translation))


def to_json(value: object) -> str:
    """JSON for values that hold views. It is safe in a script element and can be UTF-8."""
    text = json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", r"\u003c").encode(errors="backslashreplace").decode()


def _plain(value: Any) -> object:
    if isinstance(value, frozenset):
        return sorted(value)
    return {name: getattr(value, name) for name in value.__slots__}


def _soundness(view: TranslationView) -> tuple[bool, bool, bool, float, int]:
    return (
        view.error is None,
        not view.findings,
        not view.needs_review,
        view.score or 0,
        view.matches[0].similarity if view.matches else 0,
    )


def _view_match(source: str, match: Match) -> MatchView:
    percent = (
        100 if source == match.source else min(99, int(100 * similarity(source, match.source)))
    )
    return MatchView(match.source, match.target, percent, match.corrected)


def _other_candidates(translation: Translation) -> list[CandidateView]:
    others: dict[str, CandidateView] = {}
    for each in sorted(translation.candidates, key=lambda each: (each.broken, -(each.score or 0))):
        if each.text and each.text != translation.text and each.text not in others:
            others[each.text] = CandidateView(each.text, _rounded(each.score), each.findings)
    return list(others.values())


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(float(score), 1)
