"""A campaign file drafted from a sheet of earlier runs, with every guess said in a comment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from nextrun.drafting.gathering import Gathered, column_named, gather, pattern_of
from nextrun.drafting.lines import comment, entry, mixture_rules, outcome_line, parameter_line, toml
from nextrun.drafting.roles import MEASUREMENT, left_out, likely_goal, rows_with_results
from nextrun.drafting.survey import Observed
from nextrun.errors import NextrunError
from nextrun.loader import parse_spec
from nextrun.sheets import Source, quoted, read_results, read_tables
from nextrun.sheets.headers import header_key
from nextrun.sheets.numbers import meaning_of
from nextrun.spec import reserved_names

_MOST_SHOWN = 30  # levels or cells in a line that is only a comment


@dataclass(frozen=True)
class Draft:
    text: str
    notes: list[str]  # what was guessed, and what stands in the way of recording the sheet


def template() -> str:
    return files(__package__).joinpath("template.toml").read_text(encoding="utf-8")


def survey_columns(source: Source, *, sheet: str | None = None) -> list[str]:
    """The headers that `draft` takes as goals and parameters."""
    return [column.header for column in gather(read_tables(source, sheet=sheet), ()).columns]


def draft(
    source: Source,
    *,
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    parameters: Sequence[str] = (),
    sheet: str | None = None,
) -> Draft:
    """`parameters` names the columns that were set, in place of a guess."""
    tables = read_tables(source, sheet=sheet)
    data = gather(tables, [*maximize, *minimize])
    columns = [column for column in data.columns if not data.status or column.header != data.status.header]
    chosen = [column_named(name, columns) for name in parameters]
    goals = {column_named(name, columns): "max" for name in maximize}
    goals |= {column_named(name, columns): "min" for name in minimize}
    if len({*goals, *chosen}) < len(maximize) + len(minimize) + len(parameters):
        raise NextrunError("A column is named twice. Each is either maximized, minimized or a parameter.")
    guessed = not goals
    goals = goals or dict([likely_goal([column for column in columns if column not in chosen])])
    reasons = left_out(columns, list(goals))
    if chosen:
        reasons = {c: "was not named as a parameter" for c in columns if c not in goals and c not in chosen}
    pattern = pattern_of(data.tables, tables, sheet)
    sketch = _Sketch(
        data, goals, [c for c in columns if c not in goals and c not in reasons], reasons, pattern
    )
    sketch.check()
    text = "\n".join(sketch.lines(guessed)) + "\n"
    return Draft(text, [*sketch.notes(guessed), *_obstacles(source, text)])


def _obstacles(source: Source, text: str) -> list[str]:
    spec = parse_spec(text, Path())
    try:
        return read_results(source, spec).notes
    except NextrunError as error:
        return ["Before the sheet can be recorded: " + str(error).removeprefix("Nothing was recorded. ")]


@dataclass
class _Sketch:
    data: Gathered
    goals: dict[Observed, str]
    parameters: list[Observed]
    reasons: dict[Observed, str]  # for leaving each other column out
    pattern: str | None

    def __post_init__(self) -> None:
        self.measured = rows_with_results(list(self.goals))
        stems = Counter(header_key(column.stem) for column in (*self.goals, *self.parameters))
        reserved = reserved_names([column.stem for column in self.goals])
        self.names = {
            c: c.stem if stems[header_key(c.stem)] < 2 and c.stem.lower() not in reserved else c.header
            for c in self.data.columns
        }

    def check(self) -> None:
        for column in (*self.goals, *self.parameters):
            if not (len(column.distinct) if column in self.goals else column.sample):
                lack = "holds no numbers" if column.sample else "is empty"
                raise NextrunError(f"The column '{column.header}' {lack}. Name another.")
        if twice := [
            h for h, n in Counter(c.header for c in (*self.goals, *self.parameters)).items() if n > 1
        ]:
            raise NextrunError(f"More than one column is headed {quoted(twice)}. Rename all but one.")
        if not self.parameters:
            why = "".join(f" '{column.header}' {reason}." for column, reason in self.reasons.items())
            raise NextrunError(f"No column looks like a setting.{why} Name the settings with --parameter.")

    def notes(self, guessed: bool) -> Iterator[str]:
        if self.pattern:
            yield f"Read from {quoted(table.sheet for table in self.data.tables)}."
        if guessed:
            ((goal, direction),) = self.goals.items()
            yield f"Guessed the goal: {direction}imize '{goal.header}'. Choose with --maximize or --minimize."
        yield f"Parameters: {quoted(self.names[column] for column in self.parameters)}."
        for reason in dict.fromkeys(self.reasons.values()):
            headers = [column.header for column in self.reasons if self.reasons[column] == reason]
            yield f"Left out {quoted(headers)}: {'each' if len(headers) > 1 else 'it'} {reason}."
        for column in (*self.parameters, *self.goals):
            if column.other_headers:
                yield f"Took {quoted(column.other_headers)} for '{column.header}', by its place and unit."
        if gappy := [column.header for column in self.parameters if (column.absent & self.measured).any()]:
            yield f"Some rows have results but nothing under {quoted(gappy)}. Fill those in before recording."
        if (status := self.data.status) and status.failed:
            yield f"Took {quoted(status.failed)} under '{status.header}' to mean that the run failed."

    def lines(self, guessed: bool) -> Iterator[str]:
        rows = sum(len(table.rows) for table in self.data.tables)
        yield comment(f"Drafted from the {rows:,} rows of {self.data.tables[0].file or 'a table'}.")
        yield "# These are guesses: check each line. You may edit this file at any time."
        if rules := list(mixture_rules({self.names[column]: column for column in self.parameters})):
            yield from ("", "# These add up so in every row.", entry("rules", rules))
        yield from ("", "# What you set. Ranges are those tried so far: widen them to search further.")
        yield "[parameters]"
        yield from (parameter_line(self.names[column], column) for column in self.parameters)
        yield from self._left_out()
        yield from ("", "# What you measure. Add a limit with min or max.", "[outcomes]")
        for column, goal in self.goals.items():
            yield outcome_line(self.names[column], column, goal) + ("  # a guess" if guessed else "")
        if measurements := [
            column for column, why in self.reasons.items() if why == MEASUREMENT and column.numeric
        ]:
            yield from (
                "",
                "# These look like measurements. To use one, remove its # and give it a goal or a limit.",
            )
            yield from (comment(outcome_line(self.names[column], column, None)) for column in measurements)
        if layout := list(self._layout()):
            yield from ("", "# How the sheet is read.", "[sheet]", *layout)

    def _left_out(self) -> Iterator[str]:
        reasons = {c: why for c, why in self.reasons.items() if why != MEASUREMENT or not c.numeric}
        if reasons:
            yield from ("", "# Left out, but kept with each run. Remove the # before any that you do set.")
        for column, reason in reasons.items():
            yield comment(f"'{column.header}' {reason}.")
            possible = column.variety > 1 and (column.numeric or column.variety <= _MOST_SHOWN)
            if possible and not reason.startswith(("holds", "looks like a label")):
                yield comment(parameter_line(self.names[column], column))

    def _layout(self) -> Iterator[str]:
        if self.pattern:
            yield entry("pattern", self.pattern)
        status = self.data.status
        if status and header_key(status.header) != "status":
            yield entry("status", status.header)
        if status and status.failed:
            yield from (entry("done", status.done), entry("failed", status.failed))
        if own := [c.header for c in self.reasons if header_key(c.header) in ("run", "status")]:
            yield entry("extras", own) + "  # the lab's own, not nextrun's"
        used = [
            column for column in (*self.parameters, *self.goals) if column.numeric or column in self.goals
        ]
        if unread := [text for column in used for text in column.unread][:_MOST_SHOWN]:
            yield '# These are not numbers. Say what each stands for ("" is not measured), and remove the #.'
            yield comment(f"cells = {toml({text: meaning_of(text) for text in unread})}")
