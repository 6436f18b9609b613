"""Translations as a reviewer sees them: in the report, on the review page and in the JSON API."""

from mutatis.report.page import render_report
from mutatis.report.views import ReportRow

__all__ = ["ReportRow", "render_report"]
