"""Adaptive machine translation from a translation memory."""
