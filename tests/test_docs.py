"""The docs' examples run, their commands parse, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from mutatis.cli.main import create_app
from mutatis.formats import read_document
from mutatis.prompts import Brief, load_template
from mutatis.types import Pair

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    text = (ROOT / page).read_text().replace("flan-t5-base", "flan-t5-small")
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages]


def commands(page):
    for code in blocks(page, "sh", "console", ""):
        code = code.replace("\\\n", "")
        for name, value in re.findall(r'^(\w+)="(.*)"$', code, re.MULTILINE):
            code = code.replace(f"${name}", value)
        for line in re.findall(r"(?:^|\$ |\| |/bin/)mutatis (.*)", code, re.MULTILINE):
            if "[OPTIONS]" not in line:
                yield shlex.split(line)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_readmes_translation(cli, clone):
    (command,) = commands("README.md")
    assert cli(*command).returncode == 0
    targets = [entry.target for entry in read_document(Path("en.po"), None, None).entries]
    assert all(targets) and any("15 minutes" in target for target in targets)
    assert "15 minutes" in Path("report.html").read_text()


def test_the_job_from_start_to_end(cli, clone):
    Path("mutatis.toml").write_text(*blocks("docs/translating.md", "toml"))
    assert [cli(*command).returncode for command in commands("docs/translating.md")] == [0] * 4
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "--check", "--use-fuzzy", "en.po"], check=True)


def test_the_template(tmp_path):
    (tmp_path / "own.jinja").write_text(*blocks("docs/translating.md", "jinja"))
    template = load_template(str(tmp_path / "own.jinja"))
    prompt = template.render("Tank", [Pair("Beet", "bed")], Brief("de", "en"))
    assert prompt == "Beet => bed\nTank =>"


def test_the_python_examples(clone, capsys):
    for page in PAGES:
        for code in blocks(page, "python"):
            exec(code, {})
    assert "Usage(segments=2" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for command in commands(page):
        create_app().parse_args(command, exit_on_error=False)
    for link, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_reference_has_every_option():
    options = re.compile(r"`(--[\w-]+)").findall
    written = options((ROOT / "docs/reference.md").read_text())
    assert set(options(create_app().generate_docs())) == set(written)
