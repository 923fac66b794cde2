"""Where a table goes: to standard output, or to a file whose loss would cost nobody anything."""

import shutil
import sys
import tempfile
import textwrap
from contextlib import suppress
from pathlib import Path

import pandas as pd

from nextrun.campaign import Campaign
from nextrun.cli.console import next_step, printable, say
from nextrun.cli.options import Format
from nextrun.cli.tables import layout
from nextrun.errors import NextrunError
from nextrun.frames import HISTORY_COLUMNS
from nextrun.sheets import FORMATS, table_text, write_table
from nextrun.spec import Spec
from nextrun.wording import counted

PAGE_ENDINGS = ("html", "htm")
SUMMARY_COLUMNS = ["item", "value"]


def print_table(frame: pd.DataFrame, spec: Spec, format: Format | None, rounded: bool = False) -> None:
    if format in (Format.csv, Format.json):
        # Programs read these, so they are UTF-8 whatever the console is.
        sys.stdout.flush()
        sys.stdout.buffer.write(table_text(frame, format.value).rstrip("\r\n").encode() + b"\n")
    elif len(frame):
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        print(layout(frame, spec, width, rounded))
    sys.stdout.flush()


class Output:
    """What --format and --out ask for. Make it before the work, so that a bad --out costs nothing."""

    def __init__(self, campaign: Campaign, format: Format | None, out: Path | None) -> None:
        self._campaign, self._format, self._out = campaign, format, out
        if out is None:
            return
        check_sheet(campaign, out)
        if format is not None and out.suffix.lower() != f".{format}":
            raise NextrunError(
                f"--format {format} does not agree with '{out}'. Leave --format out: "
                "the ending of the file's name decides."
            )

    def show(self, frame: pd.DataFrame, rounded: bool = False) -> None:
        if self._out is None:
            print_table(frame, self._campaign.spec, self._format, rounded)
        else:
            save_sheet(self._campaign, frame, self._out)
        say(*frame.attrs.get("notes", ()))


def save_sheet(campaign: Campaign, frame: pd.DataFrame, path: Path) -> None:
    check_sheet(campaign, path)  # again: someone may have saved results into it during long work
    write_table(frame, path)
    say(f"Wrote {counted(len(frame), 'row')} to {path}.")


def check_sheet(campaign: Campaign, path: Path) -> None:
    check_file(campaign, path, FORMATS)
    if path.exists() and campaign.holds_unrecorded(path) and not _is_about_the_campaign(path):
        remedy = next_step("Give --out another name, or record them first", "record", _typed(campaign), path)
        raise NextrunError(f"'{path}' may hold results that are not recorded yet, so it was kept. {remedy}")


def _typed(campaign: Campaign) -> Path | None:
    """The campaign file's path, without the part that leads to the current folder."""
    file = campaign.path
    return file.relative_to(Path.cwd()) if file and file.is_relative_to(Path.cwd()) else file


def _is_about_the_campaign(path: Path) -> bool:
    """Whether it is an earlier export of the summary or the history, which nobody types results into."""
    from nextrun.drafting import survey_columns

    with suppress(NextrunError):
        return survey_columns(path) in (SUMMARY_COLUMNS, HISTORY_COLUMNS)
    return False


def check_file(campaign: Campaign, path: Path, endings: tuple[str, ...]) -> None:
    for own in filter(None, [campaign.path, campaign.database, *campaign.spec.files]):
        with suppress(OSError):  # one of the two does not exist
            if path.samefile(own):
                raise NextrunError(f"'{path}' is one of the campaign's own files. Give --out another name.")
    check_writable(path, endings)


def check_writable(path: Path, endings: tuple[str, ...]) -> None:
    if path.suffix.lower().removeprefix(".") not in endings:
        choices = " or ".join(f".{ending}" for ending in endings)
        raise NextrunError(f"'{path}' cannot be written: its name must end in {choices}.")
    try:
        if path.exists():
            path.open("r+b").close()  # Windows refuses this while Excel has the file open
        if not path.parent.is_dir():
            raise NextrunError(
                f"'{path}' cannot be written: there is no folder '{path.parent}'. Make it first."
            )
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise NextrunError(
            f"'{path}' cannot be written: {error.strerror}. "
            "Close it if it is open in another program, or choose another name."
        ) from None


def print_facts(rows: list[tuple[str, str]]) -> None:
    """A paragraph of labels, each with a text that wraps beside it."""
    indent = max((len(label) + 2 for label, _ in rows if label), default=0)
    width = max(shutil.get_terminal_size().columns, indent + 30) if sys.stdout.isatty() else sys.maxsize
    for label, text in rows:
        first, rest = label.ljust(indent), " " * indent
        wrapped = textwrap.fill(
            text,
            width,
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        )
        print(printable(wrapped))
    print()


def announce_report(path: Path) -> None:
    say(f"Wrote the report to {path}. Open it in a browser:", f"  {path.resolve().as_uri()}")
