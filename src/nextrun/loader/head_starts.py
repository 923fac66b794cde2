"""The keys that give a campaign a head start: their checks, and what they add to a Spec."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from os.path import normpath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextrun.errors import NextrunError, Wording, did_you_mean
from nextrun.loader.expectations import expectation_of
from nextrun.loader.faults import Faults
from nextrun.loader.paths import table_source
from nextrun.sheets import TableSource, read_settings
from nextrun.spec import Outcome, Parameter, Spec, Value
from nextrun.spec.head_starts import Fidelity

Findings = Iterator[tuple[str, str]]

MAX_RELATED = 50
MAX_CONSTANTS = 20


def costs_by_level(entry: dict[str, Any]) -> dict[str, Any]:
    """Ties each cost to its level as written, before a list of numbers is put in order."""
    values, costs = entry.get("values"), entry.get("run_cost")
    if isinstance(values, tuple) and isinstance(costs, tuple) and len(values) == len(costs):
        return entry | {"run_cost": {str(v).strip(): cost for v, cost in zip(values, costs, strict=True)}}
    return entry


def with_head_starts(spec: Spec, related: object, folder: Path, faults: Faults) -> Spec:
    """`related` is the section as it was given. Its tables are only named here, and read by the campaign."""
    for key, message in _check(spec):
        faults.add(key, message)
        faults.unsound |= {o.name for o in spec.outcomes if key.startswith(f"outcomes.{o.name}.")}
    expectations = {}
    for outcome in spec.outcomes:
        if outcome.expect is not None and not (
            outcome.name in faults.unsound or faults.in_doubt(outcome.expect)
        ):
            with faults.at(f"outcomes.{outcome.name}.expect"):
                expectations[outcome.name] = expectation_of(outcome, spec.parameters)
    sources = _sources(related, folder, faults)
    faults.raise_any()
    fidelity = next((_fidelity(p, j) for j, p in enumerate(spec.parameters) if p.final is not None), None)
    if isinstance(related, Mapping) and sources:
        paths = {str(name): fspath(x) for name, x in related.items() if isinstance(x, str | PathLike)}
        spec.document["related"] = paths
    return replace(spec, fidelity=fidelity, expectations=expectations, sources=sources)


def read_candidate_settings(
    source: TableSource, parameters: Sequence[Parameter], spec: Spec, notes: list[str]
) -> dict[str, NDArray[Any]]:
    """Each candidate can be run at any level of cost, so the table needs no column for that."""
    varied = [parameter for parameter in parameters if parameter.final is None]
    settings = read_settings(source, varied, layout=spec.sheet, notes=notes)
    for scale in (parameter for parameter in parameters if parameter.final is not None):
        levels = np.array(scale.values, dtype=object if scale.categorical else float)
        count = len(settings[varied[0].name])
        settings = {name: np.tile(column, len(levels)) for name, column in settings.items()}
        settings[scale.name] = levels.repeat(count)
    return settings


def _sources(related: object, folder: Path, faults: Faults) -> dict[str, Any]:
    if related is None:
        return {}
    if not isinstance(related, Mapping):
        faults.add("related", 'It must be a section [related], with lines such as earlier = "earlier.csv".')
        return {}
    if len(related) > MAX_RELATED:
        faults.add("related", f"{len(related)} is more than the limit of {MAX_RELATED}. Keep the most alike.")
    sources: dict[str, Any] = {}
    for name, given in related.items():
        with faults.at(f"related.{name}"):
            if isinstance(given, str) and "://" in given:  # not echoed: it may hold a password
                raise NextrunError(
                    "It must be a file, not a URL. Name the campaign file that has this storage."
                )
            if name in ("rules", "candidates", "storage", "seed", "repeats", "aim"):
                raise NextrunError(f"Move '{name}' to the top of the file, above the first [section].")
            if given is not None:
                source = table_source(given, folder)
                for other, taken in sources.items():
                    if (
                        isinstance(source, Path)
                        and isinstance(taken, Path)
                        and normpath(source) == normpath(taken)
                    ):
                        raise NextrunError(
                            f"It is the same file as '{other}', and would count twice. Remove one."
                        )
                sources[str(name)] = source
    return {name: s.copy() if isinstance(s, pd.DataFrame) else s for name, s in sources.items()}


def _fidelity(parameter: Parameter, column: int) -> Fidelity:
    assert parameter.values and parameter.run_cost and parameter.final is not None
    values = parameter.values
    levels = np.arange(len(values), dtype=float) if parameter.categorical else np.array(values, dtype=float)
    costs = {_place(parameter, level): cost for level, cost in parameter.run_cost.items()}
    in_order = np.array([costs[i] for i in range(len(values))])
    return Fidelity(
        parameter.name, column, levels, in_order, float(levels[_place(parameter, parameter.final)])
    )


def _place(parameter: Parameter, level: Value) -> int | None:
    """Among its values. The keys of a table are text, also where the levels are numbers."""
    try:
        return (parameter.values or ()).index(str(level).strip() if parameter.categorical else float(level))
    except ValueError:
        return None


def _check(spec: Spec) -> Findings:
    for parameter in spec.parameters:
        for key, message in (*_check_guess(parameter), *_check_levels(parameter)):
            yield f"parameters.{parameter.name}.{key}", message
    for outcome in spec.outcomes:
        for key, message in _check_expectation(outcome, spec):
            yield f"outcomes.{outcome.name}.{key}", message
    scales = [parameter.name for parameter in spec.parameters if parameter.final is not None]
    for name in scales[1:]:
        remedy = "Join the two into one parameter, with a level for each combination."
        yield f"parameters.{name}.final", f"'{scales[0]}' already tells cheap runs from final ones. {remedy}"
    if scales and spec.safety_limits:
        reason = "A cheap run cannot show that a final one is safe."
        remedy = "Give the cheap runs a campaign of their own, and " + Wording(
            "name it under [related].", "learn from it as a head start."
        )
        yield f"parameters.{scales[0]}.final", f"{reason} " + remedy
    if scales and all(p.context or p.name in scales for p in spec.parameters):
        yield "parameters", f"'{scales[0]}' only says where a run is made. Add a parameter to vary."


def _check_guess(parameter: Parameter) -> Findings:
    if (guess := parameter.guess) is None:
        return
    low, high = parameter.bounds
    if parameter.context:
        yield "guess", "A context parameter is observed, so it has no best value. Remove one of the two."
    elif parameter.final is not None:
        yield "guess", "The answer is always for the final level, so there is nothing to guess. Remove it."
    elif parameter.categorical:
        if guess not in (parameter.values or ()):
            yield "guess", _not_listed(parameter, guess)
    elif isinstance(guess, str):
        yield "guess", "The parameter is a number, so this must be one too, without quotes or unit."
    elif not low <= guess <= high:
        yield "guess", f"{guess:g} is outside {low:g} to {high:g}. Correct it, or widen the range."


def _check_levels(parameter: Parameter) -> Findings:
    """Of cheap and costly runs."""
    final, costs, values = parameter.final, parameter.run_cost, parameter.values or ()
    if final is None:
        if costs is not None:
            yield "run_cost", "Say which level the answer is for" + Wording(": add final = ….", ".")
        return
    if len(values) < 2:
        yield (
            "final",
            (
                "It needs a list of two or more levels, such as "
                + Wording('values = ["bench", "pilot"].', "bench and pilot.")
            ),
        )
        return
    for key, reason in _AGAINST_FINAL.items():
        if getattr(parameter, key):
            yield (
                key,
                f"{reason} " + Wording(f"Remove {key}, or final and run_cost.", "Remove one of the two."),
            )
    if final not in values:
        yield "final", _not_listed(parameter, final)
    elif costs is None:
        yield (
            "final",
            "Say what a run costs at each level, in any unit" + Wording(", such as run_cost = [1, 10].", "."),
        )
    elif len(costs) != len(values) or {_place(parameter, level) for level in costs} != set(
        range(len(values))
    ):
        yield "run_cost", f"It needs one cost for each level: {', '.join(map(str, values))}."
    elif min(costs.values()) <= 0:
        yield "run_cost", "Each cost must be above 0. For a run that is nearly free, give a small one."
    elif any(
        c < max(costs.values())
        for level, c in costs.items()
        if _place(parameter, level) == values.index(final)
    ):
        yield (
            "run_cost",
            f"No level may cost more than the final one, {final}."
            + Wording(" Give costs in the order of values."),
        )


_AGAINST_FINAL = {
    "context": "The planner chooses between cheap and final runs, and a context is not chosen.",
    "max_change": "The planner must be free to go from cheap runs to final ones.",
    "only_if": "Every run is either cheap or final.",
}


def _not_listed(parameter: Parameter, level: Value) -> str:
    levels = [str(value) for value in parameter.values or ()]
    quotes = " Put it in quotes." if str(level) in levels else ""
    hint = quotes or did_you_mean(str(level), levels[:1000]) or " Correct it, or add it to them."
    return f"{level!r} is not among the values of {parameter.name}.{hint}"


def _check_expectation(outcome: Outcome, spec: Spec) -> Findings:
    if outcome.expect is None:
        if outcome.constants:
            yield (
                "constants",
                "Constants belong to a formula. "
                + Wording('Add expect = "…"', "Give one")
                + ", or remove them.",
            )
        return
    if outcome.formula is not None:
        yield "expect", "A formula is exact, and expect is for an outcome that is measured. Remove one."
    if spec.bears_on_safety(outcome.name):
        yield (
            "expect",
            "Only readings can show what is safe, and a safety limit rests on this outcome. Remove it.",
        )
    if outcome.worded:
        yield "expect", "It gives numbers, and this outcome's values are words. Remove it."
    if len(outcome.constants) > MAX_CONSTANTS:
        yield "constants", f"There may be up to {MAX_CONSTANTS}. Write the best known ones as numbers."
    taken = {column.name for column in (*spec.parameters, *spec.outcomes)}
    for name, (low, high) in outcome.constants.items():
        if name in taken:
            yield "constants", f"'{name}' is a parameter or an outcome. Give the constant another name."
        elif low > high:
            yield (
                "constants",
                f"The lowest value of {name} comes first: "
                + Wording(f"[{high:g}, {low:g}].", f"{high:g} to {low:g}."),
            )
        elif low == high:
            yield (
                "constants",
                f"The range of {name} has no width. If it is known, write {low:g} in the formula.",
            )
