"""What CLDR says about a language's plural forms."""

from functools import cache


@cache
def plural_numbers(language: str | None, ordinal: bool = False) -> dict[str, list[int]]:
    """The numbers up to 200 that each category stands for. Empty for an unknown language."""
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale.parse((language or "").replace("_", "-").partition("-")[0])
    except (UnknownLocaleError, ValueError):
        return {}
    rule = locale.ordinal_form if ordinal else locale.plural_form
    numbers: dict[str, list[int]] = {}
    for number in [*range(1, 201), 0]:
        numbers.setdefault(rule(number), []).append(number)
    return numbers
