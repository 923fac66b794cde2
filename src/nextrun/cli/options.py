"""Arguments that several commands take, and what they mean."""

import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nextrun.cli.console import advise, next_step
from nextrun.errors import NextrunError, did_you_mean

if TYPE_CHECKING:
    from nextrun.campaign import Campaign


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


CampaignFile = Annotated[Path, Argument(metavar="CAMPAIGN.toml", hidden=True)]
FormatOption = Annotated[
    Format | None, Option("--format", help="table (the default), csv, or json, which is a list of rows.")
]
OutOption = Annotated[
    Path | None, Option("--out", "-o", metavar="FILE", help="Write an .xlsx, .csv, .tsv, .json or .txt file.")
]
FixOption = Annotated[
    list[str] | None,
    Option("--fix", metavar="NAME=VALUE", help="Give a context, or pin a setting. Repeat it for several."),
]
SheetOption = Annotated[
    str | None,
    Option("--sheet", metavar="PATTERN", help="Which sheets of a workbook to read, such as 'Day*'."),
]


def open_campaign(file: Path) -> "Campaign":
    if file.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".db"):
        raise NextrunError(f"The campaign file comes first, and '{file}' is not one. Its name ends in .toml.")
    if file.is_dir():
        raise NextrunError(f"'{file}' is a folder. Give the campaign file in it, whose name ends in .toml.")
    if not file.exists():
        guess = did_you_mean(file.name, (other.name for other in file.parent.glob("*.toml")))
        start = next_step("To start a new campaign", "init", file.with_suffix(".toml"))
        raise NextrunError(f"There is no campaign file '{file}'.{guess} {start}")
    from nextrun.campaign import Campaign

    return Campaign(file)


def pairs(words: Iterable[str] | None) -> dict[str, str]:
    """NAME=VALUE words, with each value as it was typed."""
    found: dict[str, str] = {}
    for word in words or ():
        name, _, value = (part.strip() for part in word.partition("="))
        if not name or not value:
            raise NextrunError(
                f"'{word}' is not NAME=VALUE. Write it as in yield=81.5, with no spaces around the =, "
                'and in quotes if it has spaces, as in "flow rate=2".'
            )
        if name in found:
            raise NextrunError(f"'{name}' is given twice, as {found[name]} and {value}. Give it once.")
        found[name] = value
    return found


def fixed_settings(fix: list[str] | None, campaign: "Campaign") -> dict[str, str | float]:
    """What --fix gives, with names in any case and decimal commas, as `record` takes them."""
    from nextrun.sheets import parse_number

    found: dict[str, str | float] = {}
    for name, text in pairs(fix).items():
        alike = [p for p in campaign.spec.parameters if p.name.casefold() == name.casefold()]
        alike = [p for p in alike if p.name == name] or alike  # T and t may both be parameters
        parameter = alike[0] if len(alike) == 1 else None
        name = parameter.name if parameter else name
        if name in found:
            raise NextrunError(f"'{name}' is given twice. Give it once.")
        found[name] = parse_number(text) if parameter and not parameter.categorical and "," in text else text
    return found


def sheet_or_pairs(words: list[str], sheet: str | None) -> Path | dict[str, str]:
    """One word with no = is a sheet's path, and so is any word that names a file."""
    # Path.is_file would raise on a long note, which is too long to be a file's name.
    if len(words) == 1 and ("=" not in words[0] or os.path.isfile(words[0])):  # noqa: PTH113
        return Path(words[0])
    if len(words) > 1 and not any("=" in word for word in words):
        raise NextrunError(f"Give one sheet at a time, in quotes if its name has spaces: {', '.join(words)}.")
    if sheet is not None:
        raise NextrunError(
            "--sheet picks the sheets of a workbook. Give the workbook's path, or leave it out."
        )
    return pairs(words)


def repeat_fix(fix: list[str] | None) -> list[str]:
    """The user's --fix options, for the next command to paste."""
    return [word for pair in fix or () for word in ("--fix", pair)]


def advise_suggest(purpose: str, file: Path, campaign: "Campaign", fix: list[str] | None = None) -> None:
    given = fixed_settings(fix, campaign)
    unknown = [f"{p.name}=..." for p in campaign.spec.parameters if p.context and p.name not in given]
    advise(purpose, "suggest", file, "-n", 4, *repeat_fix([*(fix or ()), *unknown]))
