"""A campaign's rules, conditions and formulas, each built after those that it names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

import numpy as np

from nextrun.arrays import Floats
from nextrun.capacity import MAX_RULES, check_capacity
from nextrun.constraints import Formula, Rule, Variable
from nextrun.constraints.variables import Properties
from nextrun.errors import NextrunError, Wording
from nextrun.loader.curves import formula_of
from nextrun.loader.faults import Faults
from nextrun.runs import Runs
from nextrun.spec import CurveScore, Spec

if TYPE_CHECKING:
    from nextrun.space.region import Region

_CONSTANT = "does not depend on any parameter. Correct it, or remove it."


def with_expressions(spec: Spec, texts: tuple[str, ...], faults: Faults) -> Spec:
    check_capacity(
        len(texts), MAX_RULES, "rules", "Join some with 'and', or list the settings as candidates."
    )
    rules = []
    for number, text in enumerate(texts, start=1):
        if not faults.in_doubt(text):
            with faults.at(f"rules.{number}"):
                rules.append(_rule(text, spec))
    formulas, derived = _formulas(spec, faults)
    conditions = _conditions(spec, faults)
    spec = replace(spec, rules=tuple(rules), formulas=formulas, derived=derived, conditions=conditions)
    _check_replicate_sds(spec, faults)
    return spec


def _rule(text: str, spec: Spec) -> Rule:
    rule = Rule(text, spec.parameters)
    if not rule.condition.columns:
        raise NextrunError(f"'{text}' {_CONSTANT}")
    return rule


def check_reachable(spec: Spec, faults: Faults) -> None:
    """A search and no proof, but one that gives a thin branch such as x == 5 its share."""
    if not spec.conditions:
        return
    region, points = _searched(replace(spec, rules=()))
    for parameter, applies in zip(spec.parameters, region.space.conditions.applies(points).T, strict=True):
        if not applies.any():
            cause = f"No setting could be found in which {parameter.only_if}."
            faults.add(f"parameters.{parameter.name}.only_if", f"{cause} Correct it, or widen what it names.")


def check_rules(spec: Spec, texts: Sequence[str], faults: Faults) -> None:
    """Blames the rules that no setting was found to meet."""
    if not spec.rules:
        return
    region, points = _searched(spec)
    if len(points) or region.repair is None:
        return
    blamed = region.repair.impossible(region.low, region.high).faults
    places = {f"rules.{n}": rule.text.strip() for n, rule in enumerate(spec.rules, 1)}
    for fault in blamed:
        number = [text.strip() for text in texts].index(places[fault.field or ""]) + 1
        faults.add(f"rules.{number}", fault.message)


def _searched(spec: Spec) -> tuple["Region", Floats]:
    from nextrun.space.region import Region  # slow to import
    from nextrun.space.space import Space

    none = np.empty(0, dtype=int)
    settings = {parameter.name: none for parameter in spec.parameters}
    space = Space(replace(spec, candidates=None), Runs(none, none, none, settings, {}, none > 0))
    count = 2000 + 10 * max(len(parameter.values or ()) for parameter in spec.parameters)
    region = Region.whole(space, space.fixed_features(None))
    return region, region.sample(count, np.random.default_rng(0))


def _conditions(spec: Spec, faults: Faults) -> dict[str, Rule]:
    found = {}
    for parameter in spec.parameters:
        if parameter.only_if is not None and not faults.in_doubt(parameter.only_if):
            with faults.at(f"parameters.{parameter.name}.only_if"):
                found[parameter.name] = _rule(parameter.only_if, spec)
    return {name: found[name] for name in _in_order(found, "parameters.{}.only_if", faults)}


@dataclass(frozen=True)
class _OutcomeVariable:
    name: str
    categorical: bool
    values: Sequence[object] | None
    bounds: tuple[float, float] = (-np.inf, np.inf)  # a reading may lie beyond what is possible
    properties: Properties = field(default_factory=dict)


class _Composed(Formula):
    """A formula of the settings that names other such formulas."""

    def __init__(self, text: str, variables: Sequence[Variable], known: Mapping[str, Formula]) -> None:
        super().__init__(text, variables)
        self._inner = {
            j: known[v.name] for j, v in enumerate(variables) if v.name in known and v.name in self.names
        }
        self._width = len(variables)
        named = {*self.names, *(name for inner in self._inner.values() for name in inner.names)}
        self.names = tuple(v.name for v in variables if v.name in named and v.name not in known)

    def evaluate(self, points: Floats) -> Floats:
        table = np.pad(points, ((0, 0), (0, self._width - points.shape[1])))
        for j, inner in self._inner.items():
            table[:, j] = inner.evaluate(points)
        values, defined = np.full(len(table), np.nan), np.isfinite(table).all(axis=1)
        values[defined] = super().evaluate(table[defined])
        return values

    def interval(self, low: Floats, high: Floats) -> Floats:
        tables = np.pad([low, high], ((0, 0), (0, 0), (0, self._width - low.shape[1])))
        for j, inner in self._inner.items():
            tables[:, :, j] = inner.interval(low, high).T
        return super().interval(*tables)


def _formulas(spec: Spec, faults: Faults) -> tuple[dict[str, Formula], dict[str, Formula]]:
    """Those of the settings alone, and those that take in a measured outcome."""
    variables: list[Variable] = [*spec.parameters]
    variables += [_OutcomeVariable(o.name, o.worded, o.values) for o in spec.operands]
    outcomes, found = {outcome.name: outcome for outcome in spec.operands}, dict[str, Formula]()
    for name, outcome in outcomes.items():
        if isinstance(outcome, CurveScore):
            found[name] = formula_of(outcome, spec)
        elif outcome.formula is not None and not faults.in_doubt(outcome.formula):
            with faults.at(f"outcomes.{name}.formula"):
                found[name] = _formula(outcome.formula, variables, spec)
                if not found[name].names:
                    raise NextrunError(f"'{outcome.formula}' {_CONSTANT}")
    known: dict[str, Formula] = {}
    for name in _in_order(found, "outcomes.{}.formula", faults):
        text, named = found[name].text, outcomes.keys() & found[name].names
        if named <= known.keys():
            known[name] = _Composed(text, variables, known) if named else Formula(text, spec.parameters)
            if outcomes[name].safety:
                reason = "A formula of the settings is known before the run."
                remedy = Wording("Remove safety, and write the limit under rules.", "Make the limit a rule.")
                faults.add(f"outcomes.{name}.safety", f"{reason} " + remedy)
    return known, {name: formula for name, formula in found.items() if name not in known}


def _formula(text: str, variables: Sequence[Variable], spec: Spec) -> Formula:
    try:
        return Formula(text, variables)
    except NextrunError as error:
        said, _, place = str(error).partition("\n")
        for curve in spec.curves.values():
            if said.startswith(f"'{curve.name}' is not a parameter"):
                raise NextrunError(
                    f"'{curve.name}' is a curve. Name its points, such as {curve.points[-1]}.\n{place}"
                ) from None
        for scatter in spec.replicate_sds:
            for header in spec.outcome(scatter.of).replicates:
                if said.startswith(f"'{header}' is not a parameter"):
                    raise NextrunError(
                        f"'{header}' is one of several replicates. Write {scatter.of} for their mean, or "
                        f"{scatter.name} for their standard deviation.\n{place}"
                    ) from None
        raise


def _check_replicate_sds(spec: Spec, faults: Faults) -> None:
    for outcome in spec.safety_limits:
        if named := [each for each in spec.replicate_sds if each.name in spec.names_behind(outcome.name)]:
            faults.add(
                f"outcomes.{outcome.name}.safety",
                f"A few replicates show {named[0].name} too roughly to keep runs safe by it. Make this a "
                f"plain limit, or give {named[0].of} the safety limit, which each replicate must then meet.",
            )


def _in_order(expressions: Mapping[str, Rule | Formula], key: str, faults: Faults) -> Iterable[str]:
    graph = {
        name: [other for other in each.names if other in expressions] for name, each in expressions.items()
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        faults.add(
            key.format(circle[0]), f"It goes in a circle: {' needs '.join(circle)}. Take one name out."
        )
        return ()
