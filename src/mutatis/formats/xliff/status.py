"""Where XLIFF 1 keeps a segment's status: in the standard's attributes, or in a tool's own."""

from mutatis.formats.editing import State
from mutatis.formats.xmltree import Attributes, Node

_FINAL = ("final", "signed-off")
_UNCHECKED_MATCHES = ("mt-suggestion", "leveraged-mt", "fuzzy-match")
_TRADOS_CONFIRMED = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_MEMOQ_CONFIRMED = ("ManuallyConfirmed", "Reviewer1Confirmed", "Reviewer2Confirmed", "Proofread")


def read_state(
    unit: Node, target: Node | None, trados: Node | None, source_text: str, text: str
) -> State:
    """The state of one segment. `trados` is its `sdl:seg`, if it has one."""
    state = target and target.get("state")
    approved = unit.get("approved") == "yes" or state in _FINAL
    if _is_locked(unit, trados):
        return "locked"
    if not text.strip():
        # Filling it would pass our text off as approved.
        return "locked" if approved else "empty"
    is_copy = text == source_text
    if trados:
        return _tool_state(trados.get("conf"), _TRADOS_CONFIRMED, is_copy)
    if memoq := unit.get("mq:status"):
        return _tool_state(None if memoq == "NotStarted" else memoq, _MEMOQ_CONFIRMED, is_copy)
    if approved:
        return "reviewed"
    if is_copy and state in ("new", "needs-translation"):
        return "empty"
    if target and state:
        checked = state == "translated" and target.get("state-qualifier") not in _UNCHECKED_MATCHES
        return "reviewed" if checked else "draft"
    # Extractors often copy the source into the target, and say nothing.
    return "draft" if is_copy or _is_unconfirmed(unit) else "reviewed"


def standard_marks(needs_review: bool) -> Attributes:
    # Weblate takes needs-review-translation for a finished translation.
    return {"state": "needs-l10n" if needs_review else "translated", "state-qualifier": None}


def trados_marks(needs_review: bool) -> Attributes:
    level = "Draft" if needs_review else "Translated"
    return {
        "conf": level,
        "origin": "mt",
        "origin-system": "mutatis",
        "percent": None,
        "text-match": None,
    }


def memoq_marks(needs_review: bool) -> Attributes:
    return {
        "mq:status": "MachineTranslated" if needs_review else "ManuallyConfirmed",
        "mq:percent": None,
    }


def _tool_state(status: str | None, confirmed: tuple[str, ...], is_copy: bool) -> State:
    if status in confirmed:
        return "reviewed"
    return "empty" if is_copy and not status else "draft"


def _is_locked(unit: Node, trados: Node | None) -> bool:
    return (
        (trados is not None and trados.get("locked") == "true")
        or unit.get("mq:locked") in ("locked", "true")
        or unit.get("m:locked") == "true"  # Phrase
        or _worldserver(unit, "lock_status") == "locked"
    )


def _is_unconfirmed(unit: Node) -> bool:
    return (
        unit.get("approved") == "no"
        or unit.get("m:confirmed") == "0"
        or _worldserver(unit, "translation_status") in ("pending", "rejected")
    )


def _worldserver(unit: Node, key: str) -> str | None:
    metadata = unit.find("segment-metadata")
    status = metadata and metadata.find("status")
    return status.get(key) if status else None
