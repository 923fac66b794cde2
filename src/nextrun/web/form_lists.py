"""Lines of a list that look mistyped. Each may be meant, so the user is asked."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise

from nextrun.sheets import fold, quoted
from nextrun.sheets.numerals import parse_numeral

# The comma of 2,6-lutidine or N,N-dimethyl has a digit or a single letter on each side.
_SEPARATOR = re.compile(r"[;\t|]|^,|,(?:\s|$|[^\W\d]{2})|[^\W\d]{2},")
_ABBREVIATION = re.compile(r"[A-Z].*[A-Z]")
_GAP = re.compile(r"\d\s+\d")


def doubtful_levels(levels: list[str], known: Collection[str]) -> Iterator[str]:
    new = [level for level in levels if level not in known]
    if joined := [level for level in new if _may_be_several(level, levels)]:
        yield f"{quoted(joined)} would be one level as written. Put each on a line of its own, with no comma."
    spellings = Counter(map(fold, set(levels)))
    twins = {fold(level) for level in new if spellings[fold(level)] > 1}
    if twins:
        alike = [level for level in dict.fromkeys(levels) if fold(level) in twins]
        yield f"{quoted(alike)} would be different levels. If they are the same, keep one."


def _may_be_several(level: str, levels: list[str]) -> bool:
    """A list of one is seldom meant. Among others, MeOH THF is in doubt, and ethyl acetate is not."""
    if len(levels) == 1:
        return bool(re.search(r"[\s,;/|]", level))
    words = level.split()
    return bool(_SEPARATOR.search(level)) or (len(words) > 1 and all(map(_ABBREVIATION.search, words)))


def doubtful_numbers(lines: list[str], known: Collection[str]) -> Iterator[str]:
    """A space or a comma within a line may be part of one number, or may part several."""
    numerals = {line: numeral for line in lines if (numeral := parse_numeral(line)) and not numeral.unit}
    whole = [float(numeral.smallest) for numeral in numerals.values()]
    parts = [parse_numeral(part) for line in numerals for part in line.split(",")]
    apart = [float(part.smallest) for part in parts if part]
    are_decimals = len(whole) > 1 and _rises(whole) and not _rises(apart)  # as in 0,5 above 1,5
    for line, numeral in numerals.items():
        if line not in known and (_GAP.search(line) or ("," in line and not are_decimals)):
            yield f"'{line}' would be one number, {numeral.smallest}. Put each on a line of its own."


def _rises(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers))
