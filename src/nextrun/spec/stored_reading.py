"""What one stored reading means. It is a number, a bound such as "<0.05", or a word."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

SIGNS = {-1: "<", 0: "", 1: ">"}  # by side: where the true value lies from the number
SCATTER = 0.1  # of the width of what is possible: an assay may give 103%, but not 850%

_SIGN = re.compile(r"\s*(?:(=?[<＜≤≦⩽])|=?[>＞≥≧⩾])=?\s*")
_NOT_DETECTED = re.compile(r"n/?d|(not|non|un)detect(ed)?|(<|below)(lod|m?dl|detectionlimit)|bdl|blod")
_SAME_GRADE = ("pass passed true", "fail failed false", "yes y true", "no n false")


def split_sign(text: str) -> tuple[int, str]:
    """The side that a text starts with, as ≥90% does, and the rest."""
    sign = _SIGN.match(text)
    return (0, text) if sign is None else (-1 if sign[1] else 1, text[sign.end() :])


def as_reading(side: int, number: float) -> float | str:
    return SIGNS[side] + repr(float(number)).removesuffix(".0") if side else number


def side_and_number(reading: Any) -> tuple[int, float]:
    """The number is NaN for a word, or for no reading."""
    side, rest = split_sign(reading) if isinstance(reading, str) else (0, reading)
    try:
        number = float(rest)
    except (TypeError, ValueError):
        number = math.nan
    return (side, number) if math.isfinite(number) else (0, math.nan)


def lies_outside(reading: Any, low: float | None, high: float | None) -> bool:
    side, number = side_and_number(reading)
    below = low is not None and (number < low or (side < 0 and number == low))
    return below or (high is not None and (number > high or (side > 0 and number == high)))


def impossible(reading: Any, possible: tuple[float, float]) -> bool:
    """Whether it lies further beyond what is possible than a measurement scatters."""
    low, high = possible
    return lies_outside(reading, low - SCATTER * (high - low), high + SCATTER * (high - low))


def not_detected(text: str) -> bool:
    return _NOT_DETECTED.fullmatch(re.sub(r"[\s.-]", "", text.casefold())) is not None


def grade_meant(text: str, grades: Sequence[str]) -> str | None:
    """The grade that is spelt so or, failing that, the only one that means the same."""
    word = normalize("NFKC", text).strip().casefold()
    alike = {other for words in map(str.split, _SAME_GRADE) if word in words for other in words}
    for spellings in ({word}, {word.rstrip(".!")}, alike):
        if len(found := [grade for grade in grades if normalize("NFKC", grade).casefold() in spellings]) == 1:
            return found[0]
    return text if text in grades else None


def mean_of(readings: Iterable[Any]) -> tuple[float | str | None, int]:
    """Of replicates, with their count. A bound makes it a bound; bounds on both sides leave it unknown."""
    known = [pair for pair in map(side_and_number, readings) if not math.isnan(pair[1])]
    sides = {side for side, _ in known} - {0}
    if not known or len(sides) > 1:
        return None, len(known)
    mean = math.fsum(number for _, number in known) / len(known)
    return as_reading(sum(sides), float(f"{mean:.14g}")), len(known)


def mean_disagrees(stated: Any, readings: Iterable[Any]) -> bool:
    """By more than rounding to two digits explains."""
    given, mean = side_and_number(stated)[1], side_and_number(mean_of(readings)[0])[1]
    return abs(given - mean) > 0.01 * abs(mean) and given != float(f"{mean:.2g}")


def with_signs(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row of a table of runs, with each sign under NAME_bound put back before its number."""
    joined = dict(row)
    for name, value in row.items():
        if (sign := row.get(f"{name}_bound")) in ("<", ">") and isinstance(value, int | float):
            joined[name] = as_reading(split_sign(sign)[0], value)
    return joined
