"""The fields of the form that sets up a campaign and changes it, each as it was typed."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

NEW, WAS = "new", "was "  # the answers in `identity`
NOT_MEASURED = "not measured"
PASS_OR_FAIL = {"values": ["fail", "pass"], "min": "pass"}


class Typed(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class Conversion(Typed):
    old: str = ""
    factor: str = ""
    offset: str = ""


class Renaming(Typed):
    old: str = ""
    new: str = ""  # empty for a level that is only dropped


class Cost(Typed):
    level: str = ""
    cost: str = ""


class ConstantRow(Typed):
    symbol: str = ""
    lowest: str = ""
    highest: str = ""


class ColumnRow(Typed):
    key: str = ""  # its name in the text that is being changed; anything else in a new row
    name: str
    unit: str = ""
    levels: str = ""  # one on each line, as in every field that lists
    as_typed: str = ""  # `levels`, once the user has confirmed those that look mistyped
    columns: str = ""
    identity: str = ""  # what it is to the stored runs: NEW, or WAS and its earlier name
    was: str = ""  # its earlier names, so that a page can follow a rename in another tab
    numbers_in: str = ""  # `unit`, once the user has confirmed numbers that its change left alone
    convert: list[Conversion] = []
    renamed: list[Renaming] = []


class ParameterRow(ColumnRow):
    kind: Literal["range", "numbers", "categories", "file"] = "range"
    low: str = ""
    high: str = ""
    step: str = ""
    log: bool = False
    file: str = ""
    role: Literal["free", "per_batch", "context"] = "free"
    only_if: str = ""
    tolerance: str = ""
    max_change: str = ""
    guess: str = ""
    final: str = ""
    run_cost: list[Cost] = []
    molecules: bool = False
    smiles: str = ""
    descriptors: str = ""
    other_levels: str = ""
    earlier: str = ""


class OutcomeRow(ColumnRow):
    kind: Literal["number", "pass", "grade", "formula", "curve"] = "number"
    goal: Literal["", "max", "min", "target", "none"] = "max"  # a page starts at "", and so has to ask
    target: str = ""
    min: str = ""
    max: str = ""
    safety: bool = False
    weight: str = ""
    formula: str = ""
    lowest: str = ""
    highest: str = ""
    noise: str = ""
    replicates: str = ""
    detection_limit: str = ""
    log: bool = False
    at: str = ""
    at_unit: str = ""
    wanted: str = ""  # of a curve, as its band is: a number for each place, one for all, or a sheet's name
    band_low: str = ""
    band_high: str = ""
    expect: str = ""
    constants: list[ConstantRow] = []


class Mixture(Typed):
    parts: str = ""  # the `key` of each
    total: str = ""
    within: str = ""  # by how much a recorded run may miss the total


class RelatedRow(Typed):
    name: str = ""
    file: str = ""


class Meaning(Typed):
    column: str = ""  # empty for every column
    cell: str = ""
    meaning: str = ""


class OddRow(Typed):
    label: str = ""
    kind: Literal["run", "skip"] = "run"


class SetupForm(Typed):
    parameters: list[ParameterRow]
    outcomes: list[OutcomeRow]
    rules: str = ""
    mixtures: list[Mixture] = []
    candidates: str = ""
    aim: Literal["best", "window", "learn"] = "best"
    repeats: bool = False
    related: list[RelatedRow] = []
    blocks: str = ""
    date: str = ""
    day_first: Literal["", "day", "month"] = ""
    decimal: Literal["", ".", ","] = ""
    extras: str = ""
    status: str = ""
    done: str = ""
    failed: str = ""
    pattern: str = ""
    id: str = ""
    long_name: str = ""
    long_value: str = ""
    long_unit: str = ""
    long_at: str = ""
    cells: list[Meaning] = []
    rows: list[OddRow] = []


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
