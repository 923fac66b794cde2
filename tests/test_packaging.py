"""What a user installs is the whole package, and its parts stand in layers."""

import ast
import re
import zipfile
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_the_wheel_has_every_template_static_file_and_migration(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = (path for path in (ROOT / "src/nextrun").rglob("*") if path.is_file())
    source = {path.relative_to(ROOT / "src").as_posix() for path in files if "__pycache__" not in path.parts}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("nextrun/")} == source


@cache
def imports():
    """Each module with each that it imports, inside functions and under TYPE_CHECKING too."""
    paths = {
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts): path
        for path in (ROOT / "src/nextrun").rglob("*.py")
    }
    pairs = []
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                choices = [[alias.name] for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                choices = [[f"{origin}.{alias.name}", origin] for alias in node.names]
            else:
                continue
            for names in choices:
                found = [key for name in names for key in (name, f"{name}.__init__") if key in paths]
                pairs += [(module, key) for key in found[:1]]
    return pairs


@pytest.mark.parametrize("depth", [2, 3, None], ids=["packages", "subpackages", "modules"])
def test_there_is_no_import_circle(depth):
    graph = defaultdict(set)
    for pair in imports():
        importer, imported = (".".join(name.split(".")[:depth]) for name in pair)
        if importer != imported:
            graph[importer].add(imported)
    assert any(name.startswith("nextrun.storage") for name in graph)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_advice_installs_nextrun_by_name():
    """A package of that name on a registry would be someone else's."""
    files = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "src").rglob("*.py")]
    by_name = re.compile(r"""pip install (-\S+ )*["']?nextrun""")
    assert not [file for file in files if by_name.search(file.read_text(encoding="utf-8"))]
