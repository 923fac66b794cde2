"""Exact arithmetic with the factor and the offset that lead from one unit to another."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from nextrun.spec.stored_reading import as_reading

Scale = tuple[float, float]  # a factor, then an offset

UNCHANGED: Scale = (1.0, 0.0)

_LONG = 12  # digits. A number that has so many was worked out, and not measured or defined.
_RATIO = re.compile(r"\s*(-?\d{1,30}(?:\.\d{1,30})?)\s*/\s*(\d{1,30}(?:\.\d{1,30})?)\s*")


def ratio_in(text: str) -> float | None:
    """The number that a text such as 1/60 or 1/25.4 stands for."""
    found = _RATIO.fullmatch(text.replace("\u2212", "-"))
    return float(Fraction(found[1]) / Fraction(found[2])) if found and float(found[2]) else None


@lru_cache(maxsize=1024)
def exact(number: float) -> Fraction:
    """The decimal as written or, if it is a long rounding of a simple fraction such as 1/60, that."""
    written = Decimal(repr(number)).normalize()
    value = Fraction(written)
    if len(written.as_tuple().digits) < _LONG:
        return value
    simple = value.limit_denominator(1000) if abs(value) > 1 else 1 / (1 / value).limit_denominator(1000)
    return simple if math.isclose(simple, value, rel_tol=5 * 10.0**-_LONG) else value


def factor_text(number: float) -> str:
    """As 60 or 1/60."""
    is_decimal = exact(number) == Fraction(repr(number))
    return repr(number).removesuffix(".0") if is_decimal else str(exact(number))


def as_written(scale: Scale) -> float | str | list[float | str]:
    """As a value of `convert`: 60, "1/60" or [1.8, 32]."""
    factor, offset = (
        text if "/" in (text := factor_text(x)) else int(x) if text.lstrip("-").isdigit() else x
        for x in scale
    )
    return [factor, offset] if offset else factor


def scaled(number: float, scale: Scale) -> float:
    """Rounded only once, so that 0.7 min is 42 s, and 10 min and 600 s are the same number of hours."""
    (a, b), (c, d), (e, f) = Decimal(repr(number)).as_integer_ratio(), *_ratios(scale)
    try:
        result = (a * c * f + e * b * d) / (b * d * f)
    except OverflowError:
        return math.copysign(math.inf, number * scale[0])
    # The number may itself have been rounded, as 7 min is when it is kept in hours.
    short = float(f"{result:.{_LONG}g}")
    return short if abs(short - result) <= 2 * math.ulp(result) else result


@lru_cache(maxsize=1024)
def _ratios(scale: Scale) -> tuple[tuple[int, int], tuple[int, int]]:
    return exact(scale[0]).as_integer_ratio(), exact(scale[1]).as_integer_ratio()


def converted(side: int, number: float, scale: Scale) -> float | str:
    """A reading, which may be a bound, in the other unit."""
    return as_reading(-side if scale[0] < 0 else side, scaled(number, scale))


def inverse(scale: Scale) -> Scale:
    factor, offset = map(exact, scale)
    return float(1 / factor), float(-offset / factor)


def chained(first: Scale, second: Scale) -> Scale:
    factor, offset = map(exact, second)
    return float(exact(first[0]) * factor), float(exact(first[1]) * factor + offset)
