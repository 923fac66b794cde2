"""The docs' examples run, their links lead somewhere, and no command or option is left out.

Each page runs from top to bottom in a folder of its own. A block with `title="NAME"` is written to that
file, a `python` block is executed, and the lines of an `sh` block that start with `nextrun` must succeed.
`<!-- not run -->` on the line before a block exempts it.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from nextrun.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w*)(?: title=\"([^\"]+)\")?\n(.*?)^```$", re.M | re.S)
COMMANDS = get_command(app).commands

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


@each_page
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for `-- python ...`
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "__main__"}
    for exempt, language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if exempt:
            continue
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("nextrun"):
                    cli(*shlex.split(line, comments=True)[1:])


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_gives_each_command_exactly_its_options(name):
    sections = dict(
        re.findall(r"^## (.+?)\n(.*?)(?=^## |\Z)", prose(ROOT / "docs/command-line.md"), re.M | re.S)
    )
    documented = set(re.findall(r"`(--[a-z-]+)", sections[name]))
    offered = {flag for option in COMMANDS[name].params for flag in option.opts if flag.startswith("--")}
    assert documented == offered
