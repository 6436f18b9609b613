"""Rewrites the commands in docs/reference.md from the command line's own help.

python scripts/write_reference.py
"""

import re
from pathlib import Path

from mutatis.cli.main import create_app

PAGE = Path(__file__).parents[1] / "docs/reference.md"
MARK = "<!-- From here on, scripts/write_reference.py writes this page. -->\n"


def commands() -> str:
    text = create_app().generate_docs()
    text = text[text.index("## mutatis translate") :]
    text = re.sub(r' \*\[default: (False|\(\)|"")\]\*', "", text)
    owners: dict[str, str] = {}

    def once(group: re.Match[str]) -> str:
        """Commands share groups of options, which are listed under the first."""
        command = re.findall(r"^#+ (mutatis .+)", text[: group.start()], re.MULTILINE)[-1]
        owner = owners.setdefault(group[0].strip(), command)
        link = f"[`{owner}`](#{owner.replace(' ', '-')})"
        return group[0] if owner == command else f"{group[1]} as for {link}.\n"

    return re.sub(r"(\*\*(?:Translation|Training|Scaling out)\*\*:)\n\n(?:.+\n?)+", once, text)


if __name__ == "__main__":
    PAGE.write_text(f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n{commands().strip()}\n")
