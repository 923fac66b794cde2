"""Where a table goes: to standard output, or to a file whose loss would cost nobody anything."""

from __future__ import annotations

import logging
import secrets
import shutil
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import pandas as pd

from nextrun.campaign import Campaign
from nextrun.cli.console import next_step, printable, say
from nextrun.cli.options import Format
from nextrun.cli.text_table import layout
from nextrun.errors import NextrunError
from nextrun.sheets import FORMATS, Columns, format_of, table_bytes, table_text, write_bytes
from nextrun.spec import Spec
from nextrun.wording import counted

PAGE_ENDINGS = ("html", "htm")
_MARKS = {
    "report": b"""content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline';""",
    "hand-over document": b'content="nextrun handover"',
}


class Output:
    """What --format and --out ask for. Make it before the work, so that a bad --out costs nothing."""

    def __init__(self, campaign: Campaign, format: Format | None, out: Path | None) -> None:
        self._campaign, self._format, self._out = campaign, format, out
        if out is None:
            return
        check_sheet(campaign, out, (*FORMATS, "txt"))
        if format is not None and _ending(out) not in (format, "txt"):
            raise NextrunError(
                f"--format {format} does not agree with '{out}'. Leave --format out: "
                "the ending of the file's name decides."
            )

    def show(self, frame: pd.DataFrame, rounded: bool = False, as_sheet: bool = False) -> None:
        """`as_sheet` is for runs that may be edited in the file and recorded again."""
        spec = self._campaign.spec
        if self._out is None:
            print_table(frame, spec, self._format, rounded)
        elif _ending(self._out) == "txt":
            text = _text(frame, spec, self._format, None, rounded)
            _save(self._campaign, self._out, text.encode(), len(frame))
        else:
            save_sheet(self._campaign, self._campaign.as_sheet(frame) if as_sheet else frame, self._out)
        for note in frame.attrs.get("notes", ()):
            logging.getLogger("nextrun").warning("%s", note)  # said once, even if the library has logged it


def print_table(table: Columns, spec: Spec, format: Format | None, rounded: bool = False) -> None:
    text = _text(table, spec, format, _terminal_width(), rounded)
    if format in (Format.csv, Format.json):
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())  # programs read these: UTF-8, whatever the console is
    else:
        sys.stdout.write(text)
    sys.stdout.flush()


def print_facts(rows: list[tuple[str, str]]) -> None:
    """A paragraph of labels, each with a text that wraps beside it."""
    indent = max((len(label) + 2 for label, _ in rows if label), default=0)
    width = max(_terminal_width() or sys.maxsize, indent + 30)
    wrapper = textwrap.TextWrapper(width, "", " " * indent, break_long_words=False, break_on_hyphens=False)
    for label, text in rows:
        print(printable(wrapper.fill(label.ljust(indent) + text)))
    print(flush=True)


def announce_report(path: Path, kind: str = "report") -> None:
    say(f"Wrote the {kind} to {path}. Open it in a browser:", f"  {path.resolve().as_uri()}")


def _text(table: Columns, spec: Spec, format: Format | None, width: int | None, rounded: bool) -> str:
    if format in (Format.csv, Format.json):
        return table_text(table, format.value)
    has_rows = any(len(column) for _, column in table.items())
    return layout(table, spec, width, rounded) + "\n" if has_rows else ""


def _terminal_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def save_sheet(campaign: Campaign, frame: pd.DataFrame, path: Path) -> None:
    _save(campaign, path, table_bytes(frame, format_of(path)), len(frame))


def _save(campaign: Campaign, path: Path, data: bytes, rows: int) -> None:
    _check_nothing_is_lost(campaign, path)  # again: someone may have saved results into it during long work
    write_bytes(path, data)
    say(f"Wrote {counted(rows, 'row')} to {path}.")


def check_sheet(campaign: Campaign, path: Path, endings: tuple[str, ...] = FORMATS) -> None:
    check_file(campaign, path, endings)
    _check_nothing_is_lost(campaign, path)


def check_file(campaign: Campaign, path: Path, endings: tuple[str, ...]) -> None:
    for own in filter(None, [campaign.path, campaign.database, *campaign.spec.files]):
        with suppress(OSError):  # one of the two does not exist
            if path.samefile(own):
                raise NextrunError(f"'{path}' is one of the campaign's own files. Give --out another name.")
    check_writable(path, endings)


def check_writable(path: Path, endings: tuple[str, ...]) -> None:
    refusal = f"'{path}' cannot be written"
    if _ending(path) not in endings:
        raise NextrunError(f"{refusal}: its name must end in {' or '.join(f'.{each}' for each in endings)}.")
    try:
        if not path.parent.is_dir():
            raise NextrunError(f"{refusal}: there is no folder '{path.parent}'. Make it first.")
        probe = path.resolve()  # only making a file shows whether Windows takes its name
        if probe.exists():
            probe.open("r+b").close()  # Windows refuses this while Excel has the file open
            # Not tempfile, which on Windows tries names for hours in a folder that it may not write to.
            probe = probe.with_name(f".{secrets.token_hex(4)}.tmp")
        probe.open("xb").close()
        probe.unlink()
    except OSError as error:
        remedy = "Close it if it is open in another program, or choose another name."
        raise NextrunError(f"{refusal}: {error.strerror}. {remedy}") from None


def _check_nothing_is_lost(campaign: Campaign, path: Path) -> None:
    if not campaign.holds_unrecorded(path):
        return
    file = campaign.path
    typed = file.relative_to(Path.cwd()) if file and file.is_relative_to(Path.cwd()) else file
    raise NextrunError(
        f"'{path}' holds something that the campaign does not, so it was left as it is. That may be results, "
        "notes or changed settings that are not recorded yet, or other tabs, comments or formulas. "
        + next_step("Give --out another name, or record it first", "record", typed, path)
    )


def check_report(campaign: Campaign, path: Path, kind: str = "report") -> None:
    """A page may replace only an earlier one of its own kind."""
    check_file(campaign, path, PAGE_ENDINGS)
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if _MARKS[kind] not in file.read(2000):
                raise NextrunError(
                    f"'{path}' is not a {kind} of nextrun's, so it was left as it is. "
                    f"Choose another name for the {kind}."
                )


def _ending(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
