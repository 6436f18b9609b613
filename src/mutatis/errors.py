"""Failures that users can act on. The command line prints the message and exits with `status`."""

import shlex
import sys


class MutatisError(Exception):
    """Base of every error that mutatis raises on purpose."""

    status = 2


class InputError(MutatisError):
    """A file or an option is wrong. The message names the file, the place and the cause."""


class MissingExtraError(InputError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str, purpose: str) -> None:
        # pip keeps the installed mutatis, wherever it came from, and adds what the extra names.
        command = f'{shlex.quote(sys.executable)} -m pip install "mutatis[{extra}]"'
        super().__init__(f"{purpose} needs the '{extra}' extra; run: {command}")


class ModelError(MutatisError):
    """The model or its server cannot go on: unknown name, refused key, spent quota."""

    status = 3


class RequestError(MutatisError):
    """One request failed; the others may still succeed."""

    status = 1


class ContextError(RequestError):
    """A prompt and its answer do not fit the model's context."""


class BudgetError(MutatisError):
    """The run has used the tokens that it may."""

    status = 1
