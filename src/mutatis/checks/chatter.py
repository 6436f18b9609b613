"""Taking the translation out of what a talkative model wrote."""

import re

from mutatis.types import Finding

_THINKING = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_UNFINISHED = re.compile(r"\s*<(?:think|thinking|reasoning)>", re.IGNORECASE)
_LABEL = re.compile(
    r"\W{0,3}(?:(?:sure|certainly|of course|okay)\b\W{0,3})?"
    r"(?:here(?:['’]s| is| you go)[^:\n]{0,60}|(?:the |\w+ )?translat(?:ion|ed text)\b[^:\n]{0,40}"
    r"|(?:hier ist )?(?:die )?(?:\w+ )?übersetzung|(?:voici la )?traduction ?|traducción):\**\s*",
    re.IGNORECASE,
)
_AGREEMENT = re.compile(r"(?:sure|certainly|of course|okay)[.!,]?", re.IGNORECASE)
_NOTE = re.compile(r"\W{0,3}(?:note|explanation|literally|alternatively|or)\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"(?:\d{1,2}[.)]|[-*•]) ")
_REFUSAL = re.compile(
    r"\bas an ai\b|\bi(?: a|['’])m (?:an ai|a (?:large )?language model)"
    r"|\bi (?:cannot|can['’]t) (?:translate|assist with|help with) (?:that|this)",
    re.IGNORECASE,
)
_WRAPPERS = ('""', "“”", "„“", "«»", "''", "‘’", "``", "「」", "**")
_QUOTES = frozenset("".join(_WRAPPERS) + "‚›‹")


def extract_answer(output: str, source: str) -> tuple[str, list[Finding]]:
    """The translation on one line. What the source itself has, such as quotes, is not chatter."""
    if not _THINKING.search(source):
        output = _THINKING.split(output)[-1]
        if _UNFINISHED.match(output) and not _UNFINISHED.match(source):
            return "", [Finding("chatter", "the model never finished thinking", True)]
    lines = [line.strip() for line in output.strip().splitlines()]
    if len(lines) > 1:
        lines = _answer_lines(lines, source)
    if len(lines) > 1 and sum(bool(_LIST_ITEM.match(line)) for line in lines) > 1:
        return " ".join(lines), [Finding("chatter", "the model answered with a list", True)]
    answer = " ".join(lines)
    if (label := _LABEL.match(answer)) and answer.count(":") > len(re.findall("[:：]", source)):
        answer = answer[label.end() :]
    if _REFUSAL.search(answer) and not re.search(r"\b(?:AI|KI|IA|I|[Ii]ch|[Jj]e)\b", source):
        return answer, [Finding("chatter", "the model replied and did not translate", True)]
    return _unquote(answer, source), []


def _answer_lines(lines: list[str], source: str) -> list[str]:
    """The first paragraph that is no preamble, up to any note."""
    lines = [line for line in lines if not line.startswith("```")]
    start = 0
    while start < len(lines) - 1 and _is_preamble(lines[start], source):
        start += 1
    end = start + 1
    while end < len(lines) and lines[end] and not _NOTE.match(lines[end]):
        end += 1
    return lines[start:end]


def _is_preamble(line: str, source: str) -> bool:
    if line.rstrip("*").endswith(":"):
        return ":" not in source or bool(_LABEL.fullmatch(line))
    return not line or bool(_AGREEMENT.fullmatch(line))


def _unquote(answer: str, source: str) -> str:
    if source[:1] in _QUOTES or source[-1:] in _QUOTES:
        return answer
    for _ in range(3):  # **"bold and quoted"**
        if len(answer) > 2 and answer[0] + answer[-1] in _WRAPPERS:
            inner = answer[1:-1]
            if answer[0] == "*" or answer[0] not in inner or not _QUOTES & set(source):
                answer = inner.strip()
    return answer
