"""Keeping a translation intact: split a segment, protect each part, and check the result."""

from mutatis.checks.checker import CHECKS, Checker, too_long
from mutatis.checks.layout import Layout, split, split_around_placeholders
from mutatis.checks.protection import Protected, protect

__all__ = [
    "CHECKS",
    "Checker",
    "Layout",
    "Protected",
    "protect",
    "split",
    "split_around_placeholders",
    "too_long",
]
