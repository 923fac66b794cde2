"""The `init` command, which makes a campaign file."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nextrun.cli.console import advise, next_step, say
from nextrun.cli.options import CampaignFile, SheetOption
from nextrun.cli.progress_bar import Working
from nextrun.errors import NextrunError


def _columns(option: str, help: str) -> Any:
    return Option(option, metavar="COLUMN", help=f"{help} Can be repeated.")


def init(
    file: CampaignFile,
    source: Annotated[
        Path | None, Option("--from", metavar="SHEET", help="Draft it from a sheet of earlier runs.")
    ] = None,
    sheet: SheetOption = None,
    maximize: Annotated[list[str] | None, _columns("--maximize", "An outcome to raise.")] = None,
    minimize: Annotated[list[str] | None, _columns("--minimize", "An outcome to lower.")] = None,
    parameter: Annotated[
        list[str] | None, _columns("--parameter", "Each setting, in place of a guess.")
    ] = None,
    result: Annotated[list[str] | None, _columns("--result", "An outcome without a goal.")] = None,
    extra: Annotated[list[str] | None, _columns("--extra", "A label or other column to only keep.")] = None,
    status: Annotated[
        str | None, Option("--status", metavar="COLUMN", help="Says whether each run worked.")
    ] = None,
    category: Annotated[
        list[str] | None, _columns("--category", "A setting whose numbers are only names.")
    ] = None,
    cell: Annotated[
        list[str] | None,
        Option("--cell", metavar="COLUMN:TEXT=VALUE", help="What a cell stands for, as in T:rt=22."),
    ] = None,
    decimal: Annotated[
        str | None, Option("--decimal", metavar="MARK", help="The decimal mark: . or ,")
    ] = None,
    wide: Annotated[
        bool, Option("--wide", help="Each row is a run, though it looks like a LIMS export.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Take the proposed roles without asking.")] = False,
) -> None:
    """Write a commented campaign file to edit."""
    named = (parameter, maximize, minimize, result, [status] if status else None, extra)
    if source is None and (sheet or cell or category or decimal or wide or any(named)):
        raise NextrunError(
            "These options describe a sheet of earlier runs. Give it with --from, or leave them out and "
            "edit the file."
        )
    if decimal not in (None, ".", ","):
        raise NextrunError(f"--decimal is . or , and not '{decimal}'.")
    from nextrun.cli.output import check_writable
    from nextrun.cli.questions import cell_meanings, confirm, show_roles
    from nextrun.drafting import ROLES, Answers, Survey, draft, template
    from nextrun.storage import refuse_leftover

    check_writable(file, ("toml",))
    if file.exists():  # before any question is asked
        raise _exists(file)
    refuse_leftover(file)
    if source is None:
        _create(file, template())
        advise(f"Wrote {file}. Edit it for your process, then get the first runs", "suggest", file, "-n", 4)
        return
    roles = [(name, role) for role, names in zip(ROLES, named, strict=True) for name in names or ()]
    numeric = dict.fromkeys(category or (), False)
    answers = Answers(
        roles, cell_meanings(cell or ()), sheet=sheet, decimal=decimal, numeric=numeric, wide=wide
    )
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() and not (yes or parameter):
        survey = confirm(source, answers)
    else:
        with Working("Reading the sheet"):
            survey = Survey(source, answers)
        show_roles(survey)
        say("To choose other roles, edit the file, or see the options in --help.")
    with Working("Drafting"):
        drafted = draft(survey)
    _create(file, drafted.text)
    say(*drafted.notes)
    if not survey.parameters:
        advise(f"Wrote {file}. Add its parameters, then get the first runs", "suggest", file, "-n", 4)
        return
    advise(f"Wrote {file}. Check its ranges and goals, then record the earlier runs", "record", file, source)


def _create(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise _exists(file) from None


def _exists(file: Path) -> NextrunError:
    remedy = next_step("Choose another name, or see where that campaign stands", "status", file)
    return NextrunError(f"'{file}' exists already, and was left as it is. {remedy}")
