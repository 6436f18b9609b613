"""Whatever the checker lets through, gettext's own checker must let through too."""

import json
import random
import re
import subprocess
from itertools import groupby
from pathlib import Path

import pytest

from mutatis.checks import Checker
from mutatis.formats import read_document
from mutatis.types import Segment

PRINTF = "%s %d %i %u %ld %% % %1$s %2$s %1$d %2$d %.2f %5s %-5s %*d %.*s %x %c %'d %0s %#s %m %Is"
PIECES = {
    "c": f"{PRINTF} %lu %zu %Id %0$s %<PRIu64> %1$*2$d %2$*1$d %1$% %5%",
    "objc": "%@ %1$@ %2$@ %d %s % %%",
    "python": "%s %d %r %% % %(a)s %(a)d %(b)s %(a) %.2f %1$s %2$s %*d %.0s %(a)*d %ld",
    "php": "%s %d %% % %1$s %2$s %1$d %2$d %5s %.2f %0$s",
    "perl": "%s %d %% % %1$s %2$s %1$d %2$d %*d %vd",
    "javascript": "%s %d %j %% % %1$s %2$s %1$d %2$d %*d",
    "lua": "%s %d %q %% % %1$s %2$s %5d",
    "ruby": "%s %d %% % %{a} %{b} %<a>d %<a>s %1$s %2$s",
    "gcc-internal": "%s %qs %d %< %> %D %qD %% % %1$s %2$s %.*s %5s %wd",
    "boost": "%1% %2% %s %d % %% %1$s %|1$5|",
    "qt": "%1 %2 %L1 %10 % %0 %01",
    "qt-plural": "%n %Ln % %1",
    "kde": "%1 %2 %3 %10 % %123",
    "kde-kuit": "%1 %2 <b> </b> <nl/> < & &amp; &x",
    "python-brace": "{a} {b} {0} {} { } {{ }} {a.b} {a:>5} {a!r} {{a}}",
    "perl-brace": "{a} {b} { } {{a}}",
    "csharp": "{0} {1} {0:N} {0,5} { } {{ }} {{0}}",
    "java": "{0} {1} {0,number} { } ' '' '{' {{ }} {{0}}",
    "sh": "$a $b ${a} $ $1 $$ ${ ${a:-x}",
    "scheme": "~a ~s ~d ~% ~ ~~ ~*",
}
WORDS = [" ", " ", " ", "word", "s", "0", "\n"]


def variations(language, rounds, seed=0):
    """Random sources, each with a translation that is a few edits away."""
    draw = random.Random(seed)
    pieces = PIECES[language].split()
    for _ in range(rounds):
        source = [draw.choice(draw.choice([pieces, WORDS])) for _ in range(draw.randint(1, 5))]
        target = list(source)
        for _ in range(draw.randint(1, 2)):
            place = draw.randrange(len(target) + 1)
            new = draw.choices(draw.choice([pieces, WORDS]), k=draw.randint(0, 1))
            target[place : place + draw.randint(0, 1)] = new
        if draw.random() < 0.2:
            draw.shuffle(target)
        yield "".join(source), "".join(target)


def rejected_by_msgfmt(language, pairs, folder):
    lines = ['msgid ""', r'msgstr "Content-Type: text/plain; charset=UTF-8\n"']
    for number, (source, target) in enumerate(pairs):
        lines += [f"#, {language}-format", f'msgctxt "{number}"']
        lines += [f"msgid {json.dumps(source)}", f"msgstr {json.dumps(target)}"]
    (folder / "a.po").write_text("\n".join(lines) + "\n")
    command = ["msgfmt", "--check-format", "-o", "a.mo", "a.po"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    found = [pairs[(int(n) - 3) // 4] for n in re.findall(r"^a\.po:(\d+):", run.stderr, re.M)]
    assert found or run.returncode == 0, run.stderr
    return found


def accepted(language, pairs):
    checker, flags = Checker("en", "de"), frozenset({f"{language}-format"})
    return [
        (source, target)
        for source, target in pairs
        if target and not any(f.hard for f in checker.check(Segment(source, flags=flags), target))
    ]


@pytest.mark.parametrize("language", PIECES)
def test_msgfmt_accepts_what_we_accept(language, tmp_path):
    pairs = accepted(language, variations(language, 1500))
    assert len(pairs) > 200
    assert rejected_by_msgfmt(language, pairs, tmp_path) == []


def test_the_comparison_can_fail(tmp_path):
    assert rejected_by_msgfmt("c", [("%s", "%s"), ("%s", "%d")], tmp_path) == [("%s", "%d")]


RULES = [
    "nplurals=1; plural=0;",
    "nplurals=2; plural=n != 1;",
    "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n==2 ? 1 : 2;",
]


def plural_catalogue(language, rule, messages):
    lines = [
        'msgid ""',
        rf'msgstr "Content-Type: text/plain; charset=UTF-8\nPlural-Forms: {rule}\n"',
    ]
    for number, (singular, plural, forms) in enumerate(messages):
        lines += ["", f"#, {language}-format", f'msgctxt "{number}"']
        lines += [f"msgid {json.dumps(singular)}", f"msgid_plural {json.dumps(plural)}"]
        lines += [f"msgstr[{n}] {json.dumps(form)}" for n, form in enumerate(forms)]
    return ("\n".join(lines) + "\n").encode()


def accepted_plurals(language, rule, rounds):
    draw = random.Random(1)
    pieces = [piece for piece in PIECES[language].split() if len(piece) > 1][:12]
    messages = []
    for _ in range(rounds):
        plural = draw.sample(pieces, draw.randint(1, 2))
        texts = [[p for p in plural if draw.random() < 0.75] for _ in range(1 + int(rule[9]))]
        singular, *forms = (" ".join([*text, "kite"]) for text in texts)
        messages.append((singular, " ".join([*plural, "kites"]), forms))
    document = read_document(Path("a.po"), "en", "de", plural_catalogue(language, rule, messages))
    checker = Checker("en", "de")
    groups = groupby(document.entries, key=lambda entry: entry.group)
    return [
        message
        for message, (_, entries) in zip(messages, groups, strict=True)
        if not any(f.hard for e in entries for f in checker.check(e.segment, e.target))
    ]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("language", ["c", "python", "python-brace", "kde", "qt", "php"])
def test_msgfmt_accepts_the_plurals_that_we_accept(language, rule):
    messages = accepted_plurals(language, rule, 200)
    assert len(messages) > 30
    command = ["msgfmt", "--check-format", "-o", "-", "-"]
    run = subprocess.run(
        command, input=plural_catalogue(language, rule, messages), capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()
