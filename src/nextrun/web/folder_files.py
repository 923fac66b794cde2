"""The campaigns and sheets of a lab's folder, and of the folders directly in it."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from nextrun.errors import Fault, NextrunError
from nextrun.loader import TABLE_SUFFIXES
from nextrun.sheets import read_text

_NAME = re.compile(
    r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .,()+-]{0,79}(?<![ .])"
)  # fit for Windows too


def campaigns_in(folder: Path) -> dict[str, Path]:
    """By their path from the folder. One with a mistake is listed too, so that it can be mended."""
    return {relative(file, folder): file for file in _files(folder, [".toml"]) if _is_campaign(file)}


def sheets_in(folder: Path) -> list[Path]:
    return _files(folder, TABLE_SUFFIXES)


def new_campaign(folder: Path, name: str) -> Path:
    """Where a campaign of this name would go."""
    name = name.strip().removesuffix(".toml")
    if not _NAME.fullmatch(name):
        message = (
            "A name has up to 80 letters, digits, spaces and hyphens, and starts with a letter or digit."
        )
    elif any(
        file.name.casefold() == f"{name}.toml".casefold() and (file.is_symlink() or file.stat().st_size)
        for file in folder.iterdir()
    ):
        message = f"The folder has a file {name}.toml already. Choose another name."
    else:
        return folder / f"{name}.toml"
    raise NextrunError(message, [Fault(message, "name")])


def relative(file: Path, folder: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()


def _files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    found = (file for pattern in ("[!.~]*", "[!.]*/[!.~]*") for file in folder.glob(pattern))
    files = [file for file in found if file.suffix in suffixes and os.path.isfile(file)]  # noqa: PTH113 (Path's own raises if forbidden)
    served = folder.resolve()
    inside = (file for file in files if file.resolve().is_relative_to(served))  # a link may lead out
    return sorted(inside, key=lambda file: str(file).casefold())


def _is_campaign(file: Path) -> bool:
    with suppress(NextrunError):
        return file.with_suffix(".db").exists() or bool(re.search("parameters|outcomes", read_text(file)))
    return False
