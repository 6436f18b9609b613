"""Defaults from `mutatis.toml` in the working folder."""

import tomllib
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path

from cyclopts import App, ArgumentCollection
from cyclopts.config import Dict

from mutatis.errors import InputError
from mutatis.formats.decoding import decode
from mutatis.settings import Settings

CONFIG = Path("mutatis.toml")
SPELLING = {"source": "from", "target": "to"}
KEYS = [SPELLING.get(field.name, field.name).replace("_", "-") for field in fields(Settings)]


def apply_config(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    if not CONFIG.is_file():
        return
    try:
        written = tomllib.loads(decode(CONFIG, CONFIG.read_bytes()))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{CONFIG}: {error}") from error
    values = {key.replace("_", "-"): value for key, value in written.items()}
    values = {key: _checked(key, value) for key, value in values.items()}
    # A key that this command lacks is meant for another one.
    defaults = Dict(values, use_commands_as_keys=False, allow_unknown=True, source=str(CONFIG))
    defaults(app, commands, arguments)


def _checked(key: str, value: object) -> object:
    if isinstance(value, dict):
        raise InputError(f"{CONFIG}: [{key}]: there are no sections; write each key at the top")
    if key not in KEYS:
        close = get_close_matches(SPELLING.get(key, key), KEYS, n=1)
        hint = f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(KEYS)}"
        raise InputError(f"{CONFIG}: unknown key '{key}'; {hint}")
    if isinstance(value, list):
        return [_checked(key, item) for item in value]
    is_home = isinstance(value, str) and value.startswith("~/")  # no shell has expanded it
    return str(Path(str(value)).expanduser()) if is_home else value
