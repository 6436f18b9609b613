"""What a file says about its languages, against what the user asked for."""

from collections.abc import Iterable
from pathlib import Path

from mutatis.errors import InputError
from mutatis.languages import choose, recognize, same_language


class LanguageError(InputError):
    """The file is sound, but is about other languages. A folder's reader passes over it."""


def settle_source(path: Path, wanted: str | None, stated: str | None) -> str | None:
    """Like `settle_target`, but a source that names no region serves every region."""
    if wanted and stated and same_language(stated, wanted):
        return wanted
    return _settle(path, "source", "--from", wanted, stated)


def settle_target(path: Path, wanted: str | None, stated: str | None) -> str | None:
    """The language to work with. A stated code that is no language, such as xx, is ignored."""
    return _settle(path, "target", "--to", wanted, stated)


def missing_pair(
    path: Path, source: str, target: str, found: Iterable[str | None]
) -> LanguageError:
    codes = sorted({recognize(code) or code for code in found if code})
    holds = f"; its languages are {', '.join(codes)}" if codes else ""
    return LanguageError(f"{path}: has nothing from {source} to {target}{holds}")


def choose_variant(path: Path, wanted: str, found: Iterable[str]) -> list[str]:
    """The codes in `found` that serve `wanted`. They must all be of one region."""
    codes = choose(wanted, found)
    require_one_variant(path, wanted, codes)
    return codes


def require_one_variant(path: Path, wanted: str, codes: Iterable[str]) -> None:
    tags = sorted({recognize(code) or code for code in codes}, key=lambda tag: (-len(tag), tag))
    if not all(same_language(tags[0], tag) for tag in tags):
        raise InputError(
            f"{path}: holds several variants of {wanted} ({', '.join(tags)}); "
            "name the one that you want, with its region"
        )


def _settle(
    path: Path, side: str, option: str, wanted: str | None, stated: str | None
) -> str | None:
    tag = recognize(stated or "")
    if wanted and tag and not same_language(wanted, tag):
        raise LanguageError(
            f"{path}: its {side} language is {tag}, not {wanted}; "
            f"use {option} {tag}, or correct the file"
        )
    return wanted or tag
