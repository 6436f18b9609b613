"""Encoder-decoder models in this process: T5, mBART, Marian and their kin."""

from mutatis.backends.seq2seq.backend import Seq2SeqBackend

__all__ = ["Seq2SeqBackend"]
