"""Scores against references, their significance, and what a run cost."""
