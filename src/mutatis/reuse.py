"""Exact matches, which need no model."""

from collections import Counter

from mutatis.checks import Checker
from mutatis.formats.pairs import pair_context
from mutatis.memory import Memory
from mutatis.types import Candidate, Segment, Translation


def reuse_exact(segment: Segment, memory: Memory, checker: Checker) -> Translation | None:
    """The memory's translation of this very text, to be reviewed where there is any doubt."""
    matches = memory.exact(segment.text)
    findings = {match.target: checker.check(segment, match.target) for match in matches}
    whole = [m for m in matches if not any(finding.hard for finding in findings[m.target])]
    in_context = [match for match in whole if match.context == pair_context(segment)]
    if segment.count not in (None, 1):  # another form's translation would be plain wrong
        whole = in_context
    votes = Counter(match.target for match in in_context or whole)
    if not votes:
        return None
    ((text, _),) = votes.most_common(1)
    return Translation(
        segment.text,
        text,
        score=100.0,
        stop="exact",
        candidates=tuple(Candidate(t, "memory", score=100.0, findings=findings[t]) for t in votes),
        matches=tuple((in_context or whole)[:3]),
        findings=findings[text],
        needs_review=len(votes) > 1
        or not in_context
        or any(finding.check in {"glossary", "max-length"} for finding in findings[text]),
    )
