"""The report: one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

from mutatis.report.views import ReportRow, to_json, view_rows

STATIC = Path(__file__).with_name("static")


def render_report(
    rows: Sequence[ReportRow],
    title: str,
    calibrated: bool,
    *,
    source: str | None = None,
    target: str | None = None,
) -> str:
    """The languages decide the direction of text, and the shapes of Han characters."""
    # Rows travel as data and are drawn as they scroll into view, so their number hardly matters.
    data = {"source": source, "target": target, "calibrated": calibrated, "rows": view_rows(rows)}
    style, script = _read("segments.css"), _read("segments.js") + _read("report.js")
    return Template(_read("report.html")).substitute(
        title=escape(title.encode(errors="replace").decode()),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
        style=style,
        script=script,
        data=to_json(data),
    )


def _read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
