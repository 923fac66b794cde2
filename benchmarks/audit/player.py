"""Plays a case through every verb, by the public interface alone, and keeps the answers."""

import re
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.audit.curves import as_told
from benchmarks.audit.exports import exported
from benchmarks.audit.readings import latest
from benchmarks.audit.truth import Case, Run, Setting
from benchmarks.audit.twins import TWINS
from nextrun import Campaign, NextrunError

EFFECTS_EVERY = 15  # of the campaigns with another aim
PROBES = 6
SECOND_BATCH_EVERY, FIGURES_EVERY, DOCUMENT_EVERY = 5, 20, 3  # campaigns


class Table(list[dict[str, Any]]):
    """The rows of a DataFrame, with None in its gaps, and its notes."""

    def __init__(self, frame: pd.DataFrame | None = None) -> None:
        rows = [] if frame is None else frame.to_dict("records")
        super().__init__(
            {key: None if pd.isna(cell) is True else cell for key, cell in r.items()} for r in rows
        )
        self.notes: list[str] = [] if frame is None else list(frame.attrs.get("notes", ()))


class Finding(NamedTuple):
    outcome: str
    runs: frozenset[int]
    kind: str
    state: str


@dataclass
class Answers:
    """What nextrun said at one moment."""

    made: dict[int, Run]  # by the run's number
    runs: Table
    best: Table
    status: Any
    probes: Table  # predictions at settings drawn at random
    model_best: Table = field(default_factory=Table)
    window: Table = field(default_factory=Table)
    effects: Table = field(default_factory=Table)
    again: dict[str, Table] = field(default_factory=dict)  # `predict` at the settings that others gave
    confirming: list[Run] = field(default_factory=list)
    confirmations: Table = field(default_factory=Table)

    @property
    def says_stop(self) -> bool:
        return self.status.gain.stop or any("You can stop" in line for line in self.status.advice)

    @property
    def confirmed(self) -> bool:
        return any(row["verdict"] == "confirmed" for row in self.confirmations)

    @property
    def today(self) -> int:
        return max(run.day for run in self.made.values() if run.status != "pending")

    @property
    def findings(self) -> list[Finding]:
        rows = Table(getattr(self.status, "findings", None))
        return [Finding(row["outcome"], run_numbers(row["runs"]), row["kind"], row["state"]) for row in rows]

    @property
    def sentences(self) -> list[str]:
        facts = [value for _, value in self.status.rows()]
        notes = [*self.best.notes, *self.model_best.notes, *self.window.notes, *self.probes.notes]
        return [self.status.headline, *facts, *self.status.advice, *notes]


@dataclass
class Batch:
    verb: str  # "suggest" or "confirm"
    earlier: dict[int, Run]
    advice: list[str]  # of `status` just before, if it was asked
    fixed: Setting
    rows: Table
    predicted: Table
    model_best: Table  # just before a confirmation
    made: list[Run] = field(default_factory=list)


class Error(NamedTuple):
    verb: str
    is_refusal: bool  # a NextrunError
    text: str


@dataclass
class Play:
    case: Case
    answers: list[Answers] = field(default_factory=list)  # after the history, and at the end
    batches: list[Batch] = field(default_factory=list)
    twin: Answers | None = None  # after the history, in the case's own names and units
    chances: dict[str, list[float]] = field(default_factory=dict)  # at the probes, with one limit alone
    confirmed_later: list[Table] = field(default_factory=list)  # `confirmations`, before and after more runs
    errors: list[Error] = field(default_factory=list)


def run_numbers(cell: Any) -> frozenset[int]:
    """From a list of numbers, or from text such as "3, 5 to 8"."""
    if pd.api.types.is_list_like(cell):
        return frozenset(map(int, cell))
    spans = re.findall(r"(\d+)(?:(?: to |-|–)(\d+))?", str(cell))
    return frozenset(n for first, last in spans for n in range(int(first), int(last or first) + 1))


def play(case: Case) -> Play:
    player = _Player(case)
    player.attempt("play", player.play)
    return player.record


class _Player:
    def __init__(self, case: Case) -> None:
        self.case, self.record = case, Play(case)
        self.made = dict(enumerate(case.history, start=1))
        self.probes = [case.draw() for _ in range(PROBES)]

    def attempt(self, verb: str, call: Callable[..., Any], *arguments: Any) -> Any:
        """The result, or None after an error, which is kept."""
        try:
            return call(*arguments)
        except NextrunError as error:
            self.record.errors.append(Error(verb, True, str(error)))
        except Exception:
            self.record.errors.append(Error(verb, False, traceback.format_exc(limit=-3)))
        return None

    def play(self) -> None:
        case, record = self.case, self.record
        if not (campaign := self.attempt("open", Campaign, as_told(case.spec), ":memory:")):
            return
        with campaign:
            is_long = "long" in case.spec["sheet"]
            campaign.record(exported(case) if is_long else [run.row() for run in case.history])
            first = self.ask(campaign)
            self.ask_the_model(campaign, first)
            record.answers.append(first)
            record.twin = self.attempt("twin", self.ask_the_twin)
            self.attempt("limits alone", self.ask_each_limit)
            self.run_batch(campaign, "suggest", first.status.advice, done=not case.leaves_pending)
            if case.leaves_pending or case.seed % SECOND_BATCH_EVERY == 0:
                self.run_batch(campaign, "suggest", [])
            self.run_batch(campaign, "confirm", [])
            record.answers.append(self.ask(campaign))
            if case.seed % FIGURES_EVERY == 1:
                self.attempt("figures", _draw, campaign)
            if record.answers[-1].confirmations:
                self.attempt("confirmations", self.go_on_after_confirming, campaign)

    def go_on_after_confirming(self, campaign: Campaign) -> None:
        if self.case.seed % DOCUMENT_EVERY == 0:
            campaign.handover_html()
        self.record.confirmed_later.append(Table(campaign.confirmations()))
        campaign.record([self.case.make(setting, len(self.made)).row() for setting in self.probes], new=True)
        campaign.cancel(1)
        self.record.confirmed_later.append(Table(campaign.confirmations()))

    def ask(self, campaign: Campaign) -> Answers:
        runs, best, status = Table(campaign.runs()), Table(campaign.best()), campaign.status()
        answers = Answers(dict(self.made), runs, best, status, self.predict(campaign, self.probes))
        answers.confirming = [run for b in self.record.batches if b.verb == "confirm" for run in b.made]
        answers.confirmations = Table(campaign.confirmations())
        answers.again["best"] = self.predict(campaign, best)
        return answers

    def ask_the_model(self, campaign: Campaign, answers: Answers) -> None:
        answers.model_best = Table(self.attempt("best(model=True)", campaign.best, None, True))
        answers.again["model_best"] = self.predict(campaign, answers.model_best)
        if self.case.spec.get("aim") == "learn" or self.case.seed % EFFECTS_EVERY == 0:
            answers.effects = Table(self.attempt("effects", campaign.effects))
        answers.window = Table(self.attempt("window", campaign.window))
        set_point = {row["parameter"]: row["set_point"] for row in answers.window}
        answers.again["window"] = self.predict(campaign, [set_point] if set_point else [])

    def predict(self, campaign: Campaign, rows: list[dict[str, Any]]) -> Table:
        settings = [{name: row[name] for name in self.case.parameters} for row in rows]
        return Table(self.attempt("predict", campaign.predict, settings) if settings else None)

    def ask_the_twin(self) -> Answers:
        twin = TWINS[self.case.twin](self.case)
        with Campaign(as_told(twin.spec(self.case.spec)), ":memory:") as campaign:
            campaign.record(twin.rows([run.row() for run in twin.history]))
            tables = [Table(), Table(campaign.best()), Table(campaign.predict(twin.rows(self.probes)))]
            status = campaign.status()
        for table in tables:
            table[:] = map(twin.restored, table)
        return Answers(dict(enumerate(twin.history, start=1)), tables[0], tables[1], status, tables[2])

    def ask_each_limit(self) -> None:
        limited = self.case.having("min", "max")
        for kept in limited if len(limited) > 1 else ():
            outcomes = {
                name: {k: v for k, v in keys.items() if name == kept or k not in ("min", "max", "safety")}
                for name, keys in self.case.outcomes.items()
            }
            aim = "learn" if self.case.spec.get("aim") == "learn" else "best"
            with Campaign(
                as_told(self.case.spec | {"outcomes": outcomes, "aim": aim}), ":memory:"
            ) as campaign:
                campaign.record([run.row() for run in self.case.history])
                self.record.chances[kept] = campaign.predict(self.probes)["p_feasible"].tolist()

    def run_batch(self, campaign: Campaign, verb: str, advice: list[str], done: bool = True) -> None:
        case = self.case
        fixed = {name: latest(self.made.values()).setting[name] for name in case.having("context")}
        size = case.rng.randint(1, 3)
        best = self.attempt("best(model=True)", campaign.best, fixed, True) if verb == "confirm" else None
        if not (rows := Table(self.attempt(verb, lambda: getattr(campaign, verb)(size, fixed=fixed)))):
            return
        batch = Batch(verb, dict(self.made), advice, fixed, rows, self.predict(campaign, rows), Table(best))
        self.record.batches.append(batch)
        for row in rows:
            setting, day = {name: row[name] for name in case.parameters}, len(self.made)
            run = case.make(setting, day) if done else Run(setting, day, "pending")
            self.made[row["run"]] = run
            batch.made.append(run)
        if done:
            campaign.record([{"run": row["run"], **self.made[row["run"]].row()} for row in rows])


def _draw(campaign: Campaign) -> None:
    figures = campaign.figures()
    for name in re.findall(r"^\.(\w+)\(", str(figures), re.MULTILINE)[::4]:  # the report draws them all
        getattr(figures, name)()
    with tempfile.TemporaryDirectory() as folder:
        campaign.report(Path(folder) / "report.html")
