"""Turns an outcome with `at` into its points, and the numbers that judge the whole curve."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.capacity import MAX_CURVE_POINTS, check_capacity
from nextrun.errors import NextrunError, Wording
from nextrun.loader.contradictions import Findings, check_outcome
from nextrun.loader.faults import Faults
from nextrun.loader.keys import validate
from nextrun.loader.libraries import TABLE_SUFFIXES
from nextrun.loader.paths import table_source
from nextrun.sheets import header_key
from nextrun.sheets.curves import read_curve
from nextrun.sheets.headers import places_in
from nextrun.sheets.units import same_unit
from nextrun.spec import CurveScore, Outcome, Point, Spec
from nextrun.spec.curves import SHORT_CURVE, Curve, CurveFormula, Distance, Excess, point_name, rounded_place

_BY_PLACE = ("goal", "min", "max")
_REFUSED = {
    "formula": "A curve is measured. Put the formula in an outcome of its own, and name points in it.",
    "values": "A curve's points are amounts, and not grades.",
    "expect": "It gives one number, and a curve has many.",
    "constants": "They belong to expect, which gives one number, and a curve has many.",
}
_PLACES = "two or more rising numbers, such as " + Wording(
    "[1, 2, 4, 8], or { from = 400, to = 700, step = 2 }, or a sheet's name in quotes.", "1, 2, 4, 8."
)


@dataclass
class Curves:
    folder: Path
    decimal: str | None
    faults: Faults
    found: dict[str, Curve] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def outcomes(self, name: str, entry: dict[str, Any], alone: bool) -> list[Outcome]:
        """Empty if it has a mistake. Headers that are only a place mean a curve that is `alone`."""
        key, before = f"outcomes.{name}", len(self.faults)
        plain = {part: value for part, value in entry.items() if part not in ("at", "at_unit", *_BY_PLACE)}
        whole = validate(Outcome, plain | {"name": name}, f"{key}.", self.faults)
        if not isinstance(entry.get("at_unit", ""), str):
            self.faults.add(f"{key}.at_unit", "It must be text in quotes.")
        if whole is None or len(self.faults) > before or (curve := self._curve(whole, entry)) is None:
            return []
        points = _points(whole, curve, alone)
        for part, message in _check(whole, curve, points):
            self.faults.add(f"{key}.{part}", message)
        if len(self.faults) > before:
            return []
        self.found[name] = curve
        return [*_scores(whole, curve), *points]

    def _curve(self, whole: Outcome, entry: dict[str, Any]) -> Curve | None:
        def sheet(path: str) -> Floats:
            source = table_source(path, self.folder)
            self.files += [source] if isinstance(source, Path) else []
            return read_curve(source, whole, entry.get("at_unit"), self.decimal)

        found: dict[str, Floats] = {}
        with self.faults.at(f"outcomes.{whole.name}.at"):
            found["at"] = _places(entry["at"], sheet)
        for part in _BY_PLACE if found else ():
            with self.faults.at(f"outcomes.{whole.name}.{part}"):
                found[part] = _by_place(entry.get(part), found["at"], whole.name, sheet)
        if len(found) <= len(_BY_PLACE):
            return None
        at, wanted, low, high = found.values()
        return Curve(whole.name, at, wanted, low, high, whole.unit, entry.get("at_unit"), whole.replicates)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def names_sheet(value: object) -> bool:
    return isinstance(value, str) and value.lower().endswith(TABLE_SUFFIXES)


def _places(given: Any, sheet: Callable[[str], Floats]) -> Floats:
    remedy = "Keep fewer of them."
    if isinstance(given, dict) and given.keys() == {"from", "to", "step"}:
        if not all(_is_number(x) and np.isfinite(x) for x in given.values()) or given["step"] <= 0:
            raise NextrunError("from, to and step must be numbers, and step above 0.")
        first, last, step = (Decimal(repr(given[part])) for part in ("from", "to", "step"))
        check_capacity(int((last - first) / step) + 1, MAX_CURVE_POINTS, "places", remedy)
        if last > first and (last - first) % step:
            raise NextrunError(f"Steps of {step} from {first} do not end at {last}. Correct one of them.")
        given = tuple(float(first + i * step) for i in range(max(int((last - first) / step) + 1, 0)))
    elif names_sheet(given):
        given = tuple(sheet(given)[0].tolist())
    listed = isinstance(given, tuple) and len(given) > 1 and all(map(_is_number, given))
    given = tuple(map(rounded_place, given)) if listed else given
    if not (listed and np.isfinite(given).all() and (np.diff(given) > 0).all()):
        raise NextrunError("It must be " + _PLACES)
    check_capacity(len(given), MAX_CURVE_POINTS, "places", remedy)
    return np.array(given, dtype=float)


def _by_place(given: Any, at: Floats, name: str, sheet: Callable[[str], Floats]) -> Floats:
    if given is None or _is_number(given):
        given = (given,) * len(at)
    elif names_sheet(given):
        places, values = sheet(given)
        places = np.array([rounded_place(place) for place in places])
        if at[0] < places[0] or at[-1] > places[-1]:
            raise NextrunError(
                f"{given} goes from {places[0]:g} to {places[-1]:g}, and the places from {at[0]:g} to "
                f"{at[-1]:g}. Add rows, with an empty value where nothing is asked."
            )
        given = tuple(np.interp(at, places, values).tolist())
    elif given in ("min", "max"):
        raise NextrunError(
            "A curve's goal is the curve to match. To make one point high or low, add an outcome with the "
            f"formula {point_name(name, at[-1])}, and give that the goal."
        )
    if not (isinstance(given, tuple) and all(value is None or _is_number(value) for value in given)):
        raise NextrunError("It must be a number for each place, one number for all, or a sheet's name.")
    if len(given) != len(at):
        raise NextrunError(
            f"It has {len(given):,} numbers, and there are {len(at):,} places. Give one for each, with nan "
            "where nothing is asked."
        )
    values = np.array(given, dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def _points(whole: Outcome, curve: Curve, alone: bool) -> list[Point]:
    one_each = len(whole.columns) == len(curve) and not any("{}" in header for header in whole.columns)
    names = (whole.name, *whole.was, *(() if one_each else whole.columns), *([""] if alone else []))
    words = (text for name in names for text in (name.replace("{}", " "), f"{name} at"))
    shared = {key: getattr(whole, key) for key in whole.model_fields_set - {"weight", "safety"}}
    shared |= {"curve": curve.name, "at_unit": curve.at_unit, "headings": frozenset(map(header_key, words))}
    points = []
    for j, (name, place) in enumerate(zip(curve.points, curve.at.tolist(), strict=True)):
        limits = {} if curve.long else {"min": float(curve.low[j]), "max": float(curve.high[j])}
        own: dict[str, Any] = {key: limit for key, limit in limits.items() if not np.isnan(limit)}
        own |= {"safety": whole.safety and bool(own), "name": name, "place": place}
        own["columns"] = whole.columns[j : j + 1] if one_each else ()
        for key in {"was", "replicates"} & shared.keys():
            own[key] = tuple(point_name(other, place) for other in shared[key])
        points.append(Point(**shared | own))
    return points


def _scores(whole: Outcome, curve: Curve) -> list[CurveScore]:
    scores, shared = [], dict[str, Any](curve=curve.name, unit=curve.unit)
    if not np.isnan(curve.wanted).all():
        formula = "the root mean square distance from the wanted curve"
        scores.append(CurveScore(name=curve.name, goal="min", weight=whole.weight, formula=formula, **shared))
    if curve.long and not np.isnan([curve.low, curve.high]).all():
        formula = "how far the worst point is outside the band"
        scores.append(CurveScore(name=f"{curve.name}_outside", max=0.0, formula=formula, **shared))
    return scores


def formula_of(score: CurveScore, spec: Spec) -> CurveFormula:
    curve, columns = spec.curves[score.curve], [c.name for c in (*spec.parameters, *spec.outcomes)]
    if score.goal is not None:
        return Distance(score.formula or "", curve, curve.wanted, columns)
    return Excess(score.formula or "", curve, np.fmin(curve.low, curve.high), columns)


def _check(whole: Outcome, curve: Curve, points: list[Point]) -> Findings:
    if refused := [(key, f"{why} Remove it.") for key, why in _REFUSED.items() if getattr(whole, key)]:
        yield from refused
        return
    yield from _misplaced_headers(points)
    if isinstance(whole.noise, str):
        yield "noise", "A curve takes one standard deviation for all its points. Give a number, or remove it."
    if whole.safety and curve.long:
        yield "safety", "Among so many points, give it to the ones that matter, each named in a formula."
    aims = np.column_stack([curve.wanted, curve.low, curve.high])
    for j in np.unique(np.nan_to_num(aims, nan=np.inf), axis=0, return_index=True)[1].tolist():
        asked = {key: None if np.isnan(x) else x for key, x in zip(_BY_PLACE, aims[j].tolist(), strict=True)}
        alone = Outcome(**{key: getattr(whole, key) for key in whole.model_fields_set - {"weight", "safety"}})
        for key, message in check_outcome(alone.model_copy(update=asked)):
            yield key, f"At {curve.at[j]:g}: " + message if key in _BY_PLACE else message
    if whole.weight is not None and (whole.weight <= 0 or np.isnan(curve.wanted).all()):
        yield "weight", "A weight says how much a goal counts. It must be above 0, and needs a wanted curve."
    if whole.safety and not any(point.limited for point in points):
        yield "safety", "It needs a band to keep to."


def _misplaced_headers(points: list[Point]) -> Findings:
    """A list of headers is matched to `at` in order, so none may name a place other than its own."""
    places, listed = {point.place for point in points}, [point for point in points if point.columns]
    numbers = [list(places_in(point.columns[0])) for point in listed]
    only_places = {found[-1][1] for found in numbers if found} == places
    for point, found in zip(listed, numbers, strict=True):
        named = {
            place
            for _, place, after in found
            if only_places or (point.at_unit and same_unit(after.strip(" _)]").split(" ")[0], point.at_unit))
        }
        if named & places and point.place not in named:
            cause = f"'{point.columns[0]}' stands where the header for {point.place:g} belongs."
            yield "columns", f"{cause} List the headers in the order of `at`."
            return


def check_long_curves(spec: Spec) -> Findings:
    """Safety and head starts need a model for each point, and a formula needs samples of each."""
    started = spec.sources or spec.fidelity or any(p.guess is not None for p in spec.parameters)
    for curve in (curve for curve in spec.curves.values() if len(curve) > SHORT_CURVE):
        reason = f"{curve.name} has more than {SHORT_CURVE} points."
        if started:
            remedy = "Keep fewer points, or do without related runs, cheap runs and guesses."
            yield f"outcomes.{curve.name}.at", f"{reason} So long a curve takes no head start. {remedy}"
        scores = {o.name for o in spec.outcomes if isinstance(o, CurveScore) and o.curve == curve.name}
        for name, formula in spec.derived.items():
            if scores.intersection(formula.names):
                yield (
                    f"outcomes.{name}.formula",
                    f"{reason} A formula can name points of it, but not all of it.",
                )
