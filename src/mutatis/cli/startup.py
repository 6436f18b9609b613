"""Savings at start-up that only a program, and no library, may make."""

import sys
from importlib import import_module


def import_lightgbm_alone() -> None:
    """Imports it without its optional partners, which take over a second and 100 MB."""
    hidden = {"sklearn", "pandas"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None fails an import
    try:
        import_module("lightgbm")
    finally:
        for name in hidden:
            del sys.modules[name]
