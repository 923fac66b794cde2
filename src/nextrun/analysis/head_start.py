"""What each head start is doing for the campaign, and what its runs have cost, in words."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nextrun.analysis.transfer_diagnostics import Diagnostic, FittedConstant, constants_of, diagnostics
from nextrun.models.transfer.tuning import STARTING_RUNS
from nextrun.records.replicate_sd import sd_readings
from nextrun.runs import Runs
from nextrun.space.space import Fixed
from nextrun.spec import Spec
from nextrun.surrogates import Surrogates
from nextrun.wording import counted, listed, number, setting_text

Fact = tuple[str, str]

CONSTANT_DIGITS = 3
_VERDICTS = {
    "untested": "taken on trust for {}, until more runs test it",
    "followed": "followed for {}",
    "reversed": "followed in reverse for {}",
    "ignored": "ignored for {}",
}


def with_final(spec: Spec, fixed: Fixed) -> dict[str, Any]:
    """An answer is for the final level, unless another is fixed."""
    return {p.name: p.final for p in spec.parameters if p.final is not None} | dict(fixed or {})


def answering(whole: Surrogates, fixed: Mapping[str, Any]) -> Surrogates:
    """The models of the fixed levels. A context with few results of its own goes by those of all."""
    focused, scale = whole.focused(fixed), whole.spec.fidelity
    if focused.runs.done.sum() >= STARTING_RUNS:
        return focused
    return whole.focused({scale.name: fixed[scale.name]} if scale else None)


class HeadStartSummary:
    """`whole` has every run, and `focused` those of the level that the answer is for."""

    def __init__(self, whole: Surrogates, focused: Surrogates) -> None:
        self._whole, self._focused, self._spec = whole, focused, whole.spec

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        return diagnostics(self._focused)

    @cached_property
    def constants(self) -> dict[str, list[FittedConstant]]:
        """By outcome."""
        return {name: constants_of(self._focused, name) for name in self._spec.expectations}

    @property
    def spent(self) -> float | None:
        """On the finished runs, where runs have a cost."""
        if (scale := self._spec.fidelity) is None:
            return None
        return float(scale.cost(self._whole.points[self._whole.runs.finished, scale.column]).sum())

    def diagnostic_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.diagnostics, columns=list(Diagnostic._fields))

    def constant_table(self) -> pd.DataFrame:
        rows = [(outcome, *constant) for outcome, some in self.constants.items() for constant in some]
        return pd.DataFrame(rows, columns=["outcome", *FittedConstant._fields])

    def facts(self) -> list[Fact]:
        return [*self._spending(), *self._standings(), *self._constants()]

    def _spending(self) -> Iterator[Fact]:
        if (scale := self._spec.fidelity) is None:
            return
        runs, entries = self._whole.runs, self._whole.points[:, scale.column]
        levels = zip(self._spec.parameters[scale.column].values or (), scale.levels, scale.costs, strict=True)
        parts = [
            f"{counted(int((runs.finished & (entries == entry)).sum()), 'run')} at {setting_text(level)} "
            f"({cost:,.10g} each)"
            for level, entry, cost in levels
        ]
        pending = scale.cost(entries[runs.pending]).sum()
        ahead = f"; the pending runs will add {pending:,.10g}" if pending else ""
        yield "Spent", f"{self.spent:,.10g}, on {listed(parts)}{ahead}"

    def _standings(self) -> Iterator[Fact]:
        by_label: dict[str, list[Diagnostic]] = defaultdict(list)
        for each in self.diagnostics:
            by_label[label_of(each)].append(each)
        for name in self._spec.sources:
            label, runs = f"Related: {name}", self._spec.related.get(name)
            some = by_label.pop(label, [])
            if runs is None:
                yield label, f"left out. {self._spec.unreadable.get(name, '')}"
            else:
                yield label, "; ".join([_size(runs), *_verdicts(some), *_gaps(self._spec, runs, some)])
        for label, some in by_label.items():
            yield label, "; ".join(_verdicts(some))

    def _constants(self) -> Iterator[Fact]:
        for outcome, constants in self.constants.items():
            owner = f" of {outcome}" if len(self.constants) > 1 else ""
            stated = self._spec.expectations[outcome]
            for (name, *estimate), ends in zip(
                constants, zip(stated.low, stated.high, strict=True), strict=True
            ):
                value, low, high = (number(each, CONSTANT_DIGITS) for each in estimate)
                text = f"{value} (90% interval {low} to {high})"
                if np.allclose(estimate[1:], ends, rtol=1e-6, atol=0):
                    text = f"not known yet: {low} to {high}"
                yield f"Constant {name}{owner}", text


def label_of(diagnostic: Diagnostic) -> str:
    labels = {
        "related": f"Related: {diagnostic.name}",
        "level": f"Runs at {diagnostic.name}",
        "guess": "Your guess",
    }
    return labels.get(diagnostic.kind, "Your formula")


def _verdicts(some: Sequence[Diagnostic]) -> list[str]:
    outcomes: dict[str, list[str]] = defaultdict(list)
    for each in some:
        tested = each.verdict != "untested" and not math.isnan(each.agreement)
        outcomes[each.verdict].append(
            each.outcome + (f" (agreement {each.agreement:z.2f})" if tested else "")
        )
    return [
        text.format(listed(outcomes[verdict])) for verdict, text in _VERDICTS.items() if outcomes[verdict]
    ]


def _size(runs: Runs) -> str:
    failed = f", {runs.failed.sum():,} of them failed" if runs.failed.any() else ""
    return counted(len(runs), "run") + failed


def _gaps(spec: Spec, runs: Runs, some: Sequence[Diagnostic]) -> Iterator[str]:
    """What may be a slip in a name or a unit."""
    if not len(runs):
        return
    readings = runs.readings | {each.name: sd_readings(runs.readings[each.of]) for each in spec.replicate_sds}
    columns = {**runs.settings, **{o.name: readings[o.name].value for o in spec.modelled}}
    if lacking := [name for name, column in columns.items() if pd.isna(column).all()]:
        yield f"it lacks {listed(lacking)}"
    if guarded := [o.name for o in spec.modelled if o.name not in lacking and spec.bears_on_safety(o.name)]:
        yield f"not used for {listed(guarded)}, since only your own runs can show what is safe"
    passed = {*lacking, *guarded, *(each.outcome for each in some)}
    if unused := [o.name for o in spec.modelled if o.name not in passed]:
        yield f"too few different readings of {listed(unused)} to learn from"
    for parameter in (parameter for parameter in spec.parameters if parameter.name not in lacking):
        column, (low, high) = pd.Series(runs.settings[parameter.name]).dropna(), parameter.bounds
        if parameter.categorical:
            if len(others := column[~column.isin(parameter.values or ())].unique()):
                yield f"it has other levels of {parameter.name}: {listed(others, 4)}"
        elif not column.between(low, high).any():
            yield f"its {parameter.name}, {column.min():g} to {column.max():g}, is never within the range"
