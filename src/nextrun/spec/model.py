"""What a campaign file says, once it has been read and checked.

Settings travel as *points*: a float array with a row for each setting and a column for each
parameter, in the file's order. A number is in the user's units; a category is the index of its
level. An index past the last level stands for a level that the file no longer lists.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AllowInfNan, BaseModel, ConfigDict, PrivateAttr

from nextrun.arrays import Floats
from nextrun.constraints import Formula, Rule
from nextrun.constraints.variables import Properties, sd_name
from nextrun.runs import Runs
from nextrun.spec.curves import Curve
from nextrun.spec.head_starts import Expectation, Fidelity
from nextrun.spec.layout import SheetLayout

Value = int | float | str
_End = Annotated[float, AllowInfNan(True)]


def reserved_names(outcomes: Iterable[str]) -> set[str]:
    """The columns that nextrun's own tables have, in lower case."""
    estimates = (f"{name.lower()}_{kind}" for name in outcomes for kind in ("predicted", "sd", "margin"))
    return {"run", "status", "batch", "date", "note", "p_feasible", *estimates}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Column(Section):
    """A parameter or an outcome: one column of a sheet."""

    name: str
    unit: str | None = None
    columns: tuple[str, ...] = ()  # other headers that mean it
    was: tuple[str, ...] = ()  # its earlier names
    convert: dict[str, tuple[float, float]] = {}  # by earlier unit: the factor and offset into today's
    renamed: dict[str, Value] = {}  # today's name for each earlier level or grade

    @property
    def entry(self) -> str:
        """The name of its line in the campaign file."""
        return str(getattr(self, "curve", self.name))

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


class Parameter(Column):
    range: tuple[float, float] | None = None
    step: float | None = None
    log: bool = False
    values: tuple[Value, ...] | None = None  # all numbers, in rising order, or all text
    smiles: bool | str = False  # whether the levels are SMILES, or the header of those in their file
    guess: Value | None = None  # of the best setting
    final: Value | None = None  # the level that the answer is for; runs at the others are cheaper
    run_cost: dict[str, float] | None = None  # by level, as written; see `Spec.fidelity`
    per_batch: bool = False
    context: bool = False
    max_change: float | None = None
    earlier: Value | None = None  # what runs from before it was added had
    only_if: str | None = None  # the condition under which it applies; elsewhere it has no value
    tolerance: float | None = None  # its scatter in production, as a standard deviation
    _properties: Properties = PrivateAttr({})

    @property
    def properties(self) -> Properties:
        """Those of its levels that rules and formulas name."""
        return self._properties

    def with_properties(self, properties: Properties) -> Self:
        described = self.model_copy()
        described._properties = properties
        return described

    @cached_property
    def categorical(self) -> bool:
        return self.values is not None and isinstance(self.values[0], str)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest entries that its column of points may hold."""
        if self.values is None:
            assert self.range is not None
            return self.range
        if self.categorical:
            return 0.0, len(self.values) - 1.0
        return float(self.values[0]), float(self.values[-1])

    @cached_property
    def integer(self) -> bool:
        """Whether every value that can be suggested is a whole number."""
        if self.values is not None:
            return all(isinstance(value, int) for value in self.values)
        return self.step is not None and self.step.is_integer() and self.bounds[0].is_integer()


class Outcome(Column):
    goal: Literal["min", "max"] | float | None = None  # a number is a target
    min: float | None = None
    max: float | None = None
    noise: float | str | None = None  # a standard deviation, or the header of each run's own
    expect: str | Callable[..., Any] | None = None  # the user's own model; see `Spec.expectations`
    constants: dict[str, tuple[float, float]] = {}  # its unknowns, with their ranges
    safety: bool = False
    weight: float | None = None  # how much it counts among several goals; 1 where only others have one
    formula: str | None = None
    possible: tuple[_End, _End] | None = None  # no true value lies beyond
    log: bool = False  # whether it is modelled by its logarithm, whatever the readings look like
    values: tuple[Value, ...] | None = None  # grades from low to high; limits and targets hold their `grades`
    replicates: tuple[str, ...] = ()  # the headers of several readings of one run
    detection_limit: float | None = None  # what n.d. is below

    @property
    def noise_sd(self) -> float | None:
        """Where it is the same for every reading."""
        return None if isinstance(self.noise, str) else self.noise

    @property
    def grades(self) -> Floats | None:
        """The number that stands for each of `values`: itself, or a word's place among them."""
        if self.values is None:
            return None
        return np.arange(len(self.values), dtype=float) if self.worded else np.array(self.values, dtype=float)

    @property
    def worded(self) -> bool:
        return self.values is not None and isinstance(self.values[0], str)

    def word(self, number: float) -> str:
        """The nearest of `values`, where they are words."""
        assert self.values is not None
        return str(self.values[min(max(round(number), 0), len(self.values) - 1)])

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and highest value that there can be."""
        if (grades := self.grades) is not None:
            return float(grades[0]), float(grades[-1])
        lowest, highest = self.possible or (-math.inf, math.inf)
        is_amount = self.log or (self.possible is None and (self.detection_limit or 0) > 0)
        return max(lowest, 0.0) if is_amount else lowest, highest

    @cached_property
    def noise_column(self) -> "OutcomeColumn | None":
        if not isinstance(self.noise, str):
            return None
        convert = {unit: (abs(factor), 0.0) for unit, (factor, _) in self.convert.items()}
        return OutcomeColumn(name=self.noise, was=(), unit=self.unit, convert=convert, is_noise=True)

    @cached_property
    def parts(self) -> tuple["OutcomeColumn", ...]:
        shared = {key: getattr(self, key) for key in ("unit", "convert", "possible", "detection_limit")}
        singles = tuple(
            OutcomeColumn(name=header, was=(), safety=self.safety, **shared) for header in self.replicates
        )
        return (*singles, self.noise_column) if self.noise_column else singles

    @property
    def reading_names(self) -> tuple[str, ...]:
        """The columns that may hold a reading of it."""
        return (self.name, *self.replicates)

    @property
    def limited(self) -> bool:
        return self.min is not None or self.max is not None


class OutcomeColumn(Outcome):
    """A column that goes into an outcome: one of its replicates, or each run's own standard deviation."""

    is_noise: bool = False


class Point(Outcome):
    """A curve at one place."""

    curve: str
    place: float
    at_unit: str | None = None
    headings: frozenset[str] = frozenset()  # the `header_key`s of what a header may say beside the place


class CurveScore(Outcome):
    """A curve's distance from the wanted one, or from its band. Its formula is a `CurveFormula`."""

    curve: str


class ReplicateSd(Outcome):
    """The standard deviation of an outcome's replicates. It has a model, and only formulas show it."""

    of: str


class Method(Section):
    acquisition: Literal["auto", "ei", "ehvi", "parego", "weighted_sum", "ucb", "ieci"] = "auto"
    search: Literal["auto", "full", "trust_region", "pca", "random_embedding"] = "auto"
    failures: Literal["auto", "gp", "forest"] = "auto"
    explore: float = 2.0
    safety_sigmas: float = 3.0


@dataclass(frozen=True, eq=False)
class Spec:
    parameters: tuple[Parameter, ...]
    outcomes: tuple[Outcome, ...]
    rules: tuple[Rule, ...] = ()
    formulas: dict[str, Formula] = field(default_factory=dict)  # by outcome: those of settings alone
    # Those that take in measured outcomes. Their variables are the parameters and then `operands`.
    derived: dict[str, Formula] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)  # their points are among the outcomes
    candidates: Floats | None = None  # distinct points; NaN in the columns of context parameters
    descriptors: dict[str, Floats] = field(default_factory=dict)  # by parameter: levels × finite columns
    fidelity: Fidelity | None = None
    expectations: dict[str, Expectation] = field(default_factory=dict)  # by outcome
    sources: dict[str, Any] = field(default_factory=dict)  # [related], as paths and tables
    # Their finished runs, once a campaign has read them. A setting may be missing, as NaN or None.
    related: dict[str, Runs] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # the other sources, each with the reason
    method: Method = field(default_factory=Method)
    aim: Literal["best", "window", "learn"] = "best"
    seed: int | None = None
    repeats: bool = False
    storage: str | None = field(default=None, repr=False)  # may hold a password
    document: dict[str, Any] = field(default_factory=dict)  # as JSON, without storage and inline tables
    files: tuple[Path, ...] = ()  # the candidates and descriptors that were read with it
    sheet: SheetLayout = field(default_factory=SheetLayout)
    conditions: dict[str, Rule] = field(default_factory=dict)  # each `only_if`, after those that it names
    notes: tuple[str, ...] = ()  # how its files were read, where the user should know

    @cached_property
    def objectives(self) -> tuple[Outcome, ...]:
        return tuple(outcome for outcome in self.outcomes if outcome.goal is not None)

    @cached_property
    def limits(self) -> tuple[Outcome, ...]:
        return tuple(outcome for outcome in self.outcomes if outcome.limited)

    @cached_property
    def safety_limits(self) -> tuple[Outcome, ...]:
        return tuple(outcome for outcome in self.outcomes if outcome.safety)

    @cached_property
    def steering(self) -> tuple[Outcome, ...]:
        """Those with a goal or a limit, or all if the aim is to learn; but none that the settings give."""
        aimed = (o for o in self.outcomes if o.goal is not None or o.limited or self.aim == "learn")
        return tuple(outcome for outcome in aimed if outcome.name not in self.formulas)

    @cached_property
    def modelled(self) -> tuple[Outcome, ...]:
        """The measured outcomes that have a goal or a limit, or go into a formula that has."""
        return self.measured_parts(*(outcome.name for outcome in self.steering))

    @cached_property
    def measured(self) -> tuple[Outcome, ...]:
        """The outcomes that are recorded."""
        return tuple(outcome for outcome in self.outcomes if outcome.formula is None)

    @cached_property
    def entered(self) -> tuple[Outcome, ...]:
        """Every column of results that is stored: each measured outcome, and then its parts."""
        return tuple(column for outcome in self.measured for column in (outcome, *outcome.parts))

    @cached_property
    def readings(self) -> frozenset[str]:
        """The names of those in which a value finishes a run."""
        return frozenset(name for outcome in self.measured for name in outcome.reading_names)

    @cached_property
    def asked(self) -> tuple[Outcome, ...]:
        """Those that a form or a blank sheet has room for. A mean of replicates is worked out."""
        return tuple(column for column in self.entered if not column.replicates)

    @cached_property
    def replicate_sds(self) -> tuple[ReplicateSd, ...]:
        """One for each outcome that has replicates, whether or not a formula names it."""
        replicated = (outcome for outcome in self.measured if len(outcome.replicates) > 1)
        return tuple(ReplicateSd(name=sd_name(o.name), of=o.name, unit=o.unit, log=True) for o in replicated)

    @cached_property
    def named_sds(self) -> tuple[ReplicateSd, ...]:
        return tuple(
            each for each in self.replicate_sds if any(each.name in f.names for f in self.derived.values())
        )

    @cached_property
    def operands(self) -> tuple[Outcome, ...]:
        """All that a formula may name besides the parameters."""
        return (*self.outcomes, *self.replicate_sds)

    def outcome(self, name: str) -> Outcome:
        return self.operands[self._positions[name]]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {outcome.name: i for i, outcome in enumerate(self.operands)}

    def _among_outcomes(self, names: Iterable[str]) -> list[Outcome]:
        """In the file's order. A curve may have thousands, so none is looked at but these."""
        return [self.operands[i] for i in sorted(self._positions[n] for n in names if n in self._positions)]

    def with_points(self, names: Iterable[str]) -> list[str]:
        """With each curve's points in place of its name."""
        return [p for name in names for p in (self.curves[name].points if name in self.curves else [name])]

    @cached_property
    def long_curve_columns(self) -> dict[str, tuple[str, ...]]:
        """The columns that are entered together: by the name of each long curve, or of its replicates."""
        return {
            name: own for curve in self.curves.values() if curve.long for name, own in curve.entered.items()
        }

    @cached_property
    def hidden(self) -> frozenset[str]:
        """The columns that tables for a reader leave out: those of a long curve, but for its two ends."""
        return frozenset(name for curve in self.curves.values() for name in curve.hidden)

    @cached_property
    def shown(self) -> tuple[Outcome, ...]:
        """The outcomes to list for a reader."""
        return tuple(outcome for outcome in self.outcomes if outcome.name not in self.hidden)

    @cached_property
    def typed(self) -> tuple[Outcome, ...]:
        """The outcomes that have a field of their own on a page: all but the points of long curves."""
        return tuple(o for o in self.shown if not (isinstance(o, Point) and self.curves[o.curve].long))

    def outcomes_in(self, name: str) -> list[str]:
        """The outcomes that a formula of outcomes names."""
        return [outcome.name for outcome in self._among_outcomes(self.derived[name].names)]

    def names_behind(self, *names: str) -> set[str]:
        """These names, and every outcome and parameter that they are worked out from."""
        found, formulas = set(names), self.formulas | self.derived
        while new := {part for name in found & formulas.keys() for part in formulas[name].names} - found:
            found |= new
        return found

    def measured_parts(self, *names: str) -> tuple[Outcome, ...]:
        """The measured outcomes that are among these, or that they are worked out from."""
        return tuple(o for o in self._among_outcomes(self.names_behind(*names)) if o.formula is None)

    def bears_on_safety(self, name: str) -> bool:
        """Whether a measured outcome has a safety limit, or goes into one that has."""
        return any(part.name == name for part in self.measured_parts(*(o.name for o in self.safety_limits)))

    def takes_words(self, outcome: Outcome) -> bool:
        """An outcome that is only kept and has no unit, such as a colour, need not be a number."""
        if isinstance(outcome, Point):
            return False
        if self.aim == "learn" and not any(o.unit or o.goal is not None or o.limited for o in self.outcomes):
            return False  # or nothing would be sure to be a number
        used = outcome.replicates or any(outcome.name in formula.names for formula in self.derived.values())
        return not (
            outcome.goal is not None
            or outcome.limited
            or outcome.unit
            or used
            or type(outcome) is OutcomeColumn
        )
