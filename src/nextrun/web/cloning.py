"""A new campaign that starts as a copy of another's plan, and learns from its runs."""

from pathlib import Path

from nextrun.loader import load_spec, parse_toml, table_source
from nextrun.loader.rewriting import rewritten
from nextrun.sheets import read_text
from nextrun.web.campaign_file import path_keys
from nextrun.web.folder_files import relative

_OF_ITS_RUNS = ("was", "earlier", "convert", "numbers_in", "renamed")


def cloned_campaign_text(source: Path, new: Path) -> str:
    """Without the comments, which speak of the other campaign and may hold a password."""
    load_spec(source)
    document = parse_toml(read_text(source), source.name)
    document.pop("storage", None)
    for entry in (*document["parameters"].values(), *document["outcomes"].values()):
        for key in _OF_ITS_RUNS:
            entry.pop(key, None)
    document["related"] = {source.stem: source.name}
    for _, table, key in path_keys(document):
        file = table_source(table[key], source.parent)
        assert isinstance(file, Path)
        table[key] = relative(file, new.parent)
    in_order = dict(sorted(document.items(), key=lambda item: isinstance(item[1], dict)))
    return rewritten("", in_order)
