"""The docs' examples run, their links lead somewhere, and the generated reference is current."""

import os
import re
import sys
from pathlib import Path

import pytest

from docs.refresh import BLOCK, PAGES, ROOT, with_output, with_reference

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """The numbers that they print may differ a little from one machine to another."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # for `-- python ...`
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert "```text output\n\n```" not in with_output(page.read_text(encoding="utf-8"))


@each_page
def test_the_reference_is_what_the_code_says(page):
    text = page.read_text(encoding="utf-8")
    assert with_reference(text) == text, "Run: python -m docs.refresh"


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
