"""Language codes as files spell them, and when two of them mean the same thing."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from langcodes import Language, standardize_tag

from mutatis.errors import InputError

# gettext writes a script or a variant after "@". Other modifiers become private-use subtags.
_MODIFIERS = {"latin": "Latn", "latn": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva"}
_POSIX = re.compile(r"([^.@]*)(?:\.(?:utf-?8|iso[\w-]+))?(?:@(\w+))?", re.IGNORECASE)
# CLDR's likeliest Portuguese is Brazil's, but a catalogue called "pt" is Portugal's.
_HOME_REGIONS = {"pt": "PT"}


def normalize(code: str) -> str:
    """The BCP 47 tag for a code such as `EN-US`, `pt_BR` or `sr@latin`, or for an English name."""
    tag = recognize(code)
    if tag is None:
        raise InputError(f"unknown language '{code}'; use a code such as de, pt-BR or zh-Hant")
    return tag


@lru_cache(maxsize=4096)
def recognize(label: str) -> str | None:
    """Like `normalize`, with None for a label that is not a language."""
    label = label.strip()
    return _from_code(label) or (_from_name(label) if len(label) > 2 else None)


@lru_cache(maxsize=4096)
def same_language(wanted: str, found: str) -> bool:
    """Whether text in `found` serves someone who asked for `wanted`.

    `de` accepts any region, and `de-DE` accepts plain `de`. Another script, region or variant
    never serves.
    """
    wanted_tag, found_tag = recognize(wanted), recognize(found)
    if wanted_tag is None or found_tag is None:
        return wanted.lower() == found.lower()
    ours, theirs = Language.get(wanted_tag), Language.get(found_tag)
    return _writing(ours) == _writing(theirs) and ours.territory in (None, _region(theirs))


def choose(wanted: str, found: Iterable[str]) -> list[str]:
    """The codes that serve `wanted` best: itself, or else its variants. Several are ambiguous."""
    serving = [code for code in dict.fromkeys(found) if same_language(wanted, code)]
    return [code for code in serving if recognize(code) == recognize(wanted)] or serving


def has_name(tag: str) -> bool:
    """Whether the language is among the several hundred that CLDR names."""
    base = tag.split("-")[0]
    return len(base) == 2 or base in _names()[0].values()


@lru_cache(maxsize=4096)
def english_name(code: str) -> str:
    """A name for prompts, such as "German" or "Portuguese (Brazil)"."""
    from babel import Locale

    english, language = Locale("en"), Language.get(normalize(code))
    likely = language.maximize()
    plain = Language.make(language.language).maximize()
    details = []
    if language.script or likely.script != plain.script:
        details.append(english.scripts.get(likely.script, likely.script))
    if language.territory:
        details.append(english.territories.get(language.territory, language.territory))
    details += [english.variants.get(name.upper(), name) for name in language.variants or ()]
    name = str(english.languages.get(language.language, language.language))
    return f"{name} ({', '.join(details)})" if details else name


def _from_code(code: str) -> str | None:
    posix = _POSIX.fullmatch(code)
    if not posix or not code.isascii():
        return None
    try:
        language = Language.get(standardize_tag(_modernize(posix[1])))
        if not language.language or language.extlangs or not language.is_valid():
            return None
        modifier = (posix[2] or "euro").lower()
        if modifier in _MODIFIERS:
            language = language.update_dict({"script": _MODIFIERS[modifier]})
        elif modifier == "valencia":
            language = language.update_dict({"variants": [modifier]})
        elif modifier != "euro":
            language = language.update_dict({"private": f"x-{modifier[-8:]}"})
    except ValueError:
        return None
    return None if str(language).startswith("x-") else standardize_tag(language)


def _modernize(code: str) -> str:
    """Old Trados writes "ET-01" for Estonian, and old .NET "zh-CHT" for Traditional Chinese."""
    code = code.lower().replace("_", "-").removesuffix("-01")
    return {"zh-chs": "zh-Hans", "zh-cht": "zh-Hant"}.get(code, code)


def _from_name(label: str) -> str | None:
    """Reads "German", "Deutsch", "Portuguese (Brazil)" and "German (de-CH)"."""
    name, *details = [part.strip() for part in re.split(r"[(),\[\]]", label.casefold())]
    languages, subtags = _names()
    if name not in languages:
        return None
    code = languages[name]
    for detail in filter(None, details):
        spelled = _from_code(detail)
        if spelled and spelled.split("-")[0] == code.split("_")[0]:
            return spelled
        code += "-" + subtags.get(detail, detail)
    return _from_code(code)


@cache
def _names() -> tuple[dict[str, str], dict[str, str]]:
    from babel import Locale

    english = Locale("en")
    languages: dict[str, str] = {}
    for code in ("de", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "sv", "tr", "zh"):
        names = Locale(code).languages.items()
        languages |= {name.casefold(): named for named, name in names if len(named) == 2}
    languages |= {name.casefold(): code for code, name in english.languages.items()}
    subtags = {**english.territories, **english.scripts}
    return languages, {name.casefold(): code for code, name in subtags.items()}


def _writing(language: Language) -> tuple[object, ...]:
    return language.language, language.maximize().script, language.variants, language.private


def _region(language: Language) -> str | None:
    home = _HOME_REGIONS.get(language.language or "")
    return language.territory or home or language.maximize().territory
