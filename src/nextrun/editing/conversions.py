"""The conversions between the units that a column has had."""

import math
from collections.abc import Iterable, Sequence

from nextrun.errors import NextrunError, Wording
from nextrun.sheets import same_unit
from nextrun.spec import Column
from nextrun.spec.scales import UNCHANGED, Scale, chained, inverse

Conversion = tuple[str, str, Scale]  # from a unit, to a unit


def same(a: str | None, b: str | None) -> bool:
    return a == b or bool(a and b and same_unit(a, b))


def scales_into(unit: str, conversions: Sequence[Conversion]) -> dict[str, Scale]:
    """The factor and offset from each unit into this one, by the fewest conversions in either direction."""
    steps = [*conversions, *((b, a, inverse(scale)) for a, b, scale in conversions)]
    scales = {unit: UNCHANGED}
    reached = [unit]
    for known in reached:
        for source, target, scale in steps:
            if target == known and source not in scales:
                scales[source] = chained(scale, scales[known])
                reached.append(source)
    return scales


def with_stated(
    stored: Sequence[Conversion], column: Column, unit: str, used: Iterable[str]
) -> list[Conversion]:
    """The file's conversions into `unit`, in the spellings in use, then the stored ones that stand."""
    others = sorted({*used, *(old for old, _, _ in stored)} - {unit})
    respelt = [(old, unit, UNCHANGED) for old in others if same(old, unit)]
    stated = [
        (old, unit, scale)
        for typed, scale in column.convert.items()
        for old in [old for old in others if same(old, typed)] or [typed]
        if not same(old, unit)
    ]
    pairs = [{a, b} for a, b, _ in (*respelt, *stated)]
    standing = [step for step in stored if set(step[:2]) not in pairs]
    conversions = [*respelt, *stated, *standing]
    for step in stated:
        _check(step, [other for other in conversions if other != step], standing, column.name)
    return conversions


def _check(step: Conversion, others: Sequence[Conversion], stored: Sequence[Conversion], name: str) -> None:
    old, unit, scale = step
    implied = scales_into(unit, others).get(old)
    for source, target, before in stored:
        # With nothing else to go by, a key left in would make the last unit equal to today's.
        left_in = implied is None and (source, before) == (old, scale)
        if left_in or (implied and old in (source, target) and not _agree(implied, scale)):
            between = target if source == old else source
            typed = (
                f"convert makes 1 {old} {_text(scale)} {unit}, but the campaign has stored that 1 {source} "
                f'is {_text(before)} {target}. Factors lead to today\'s unit: take "{old}" out of convert '
                f'or correct it, and give "{between}" = FACTOR, where 1 {between} is FACTOR {unit}. To mend '
                f"the stored factor, first put {name} back in {between}."
            )
            on_page = (
                f"This makes 1 {old} {_text(scale)} {unit}, but the campaign has stored that 1 {source} is "
                f"{_text(before)} {target}. Correct it or, to mend the stored factor, first put {name} back "
                f"in {between}."
            )
            raise NextrunError(Wording(typed, on_page))


def _agree(a: Scale, b: Scale) -> bool:
    """Whether two conversions are equal but for rounding, as of 1/60 to 0.0167."""
    return all(math.isclose(x, y, rel_tol=0.01, abs_tol=1e-9 * abs(a[0])) for x, y in zip(a, b, strict=True))


def _text(scale: Scale) -> str:
    return f"{scale[0]:g}" + (f" (plus {scale[1]:g})" if scale[1] else "")
