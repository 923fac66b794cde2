"""Units as people spell them. Two spellings are compared; nothing is converted here."""

import re
from functools import lru_cache

from nextrun.sheets.words import plain

_SPELLINGS = {
    "°C": "degc celsius degreec degreesc oc c",
    "°F": "degf fahrenheit degreef degreesf",
    "K": "kelvin °k degk",
    "°": "deg degree degrees",
    "%": "percent pct",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "L": "liter litre liters litres",
    "g": "gram grams",
    "equiv": "eq equivs equivalent equivalents",
    "μm": "micron microns",
    "in": "inch inches",
    "bar": "bars",
    "ω": "ohm ohms",
    "€": "eur euro",
    "$": "usd",
    "£": "gbp",
    "-": "1 fraction none unitless dimensionless",
}
_USUAL = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}
_OTHERS = """kg mg μg ng t lb oz cwt ml μl nl dl cc gal m cm mm nm km dm å ft mol mmol μmol nmol kmol ms μs ns
pa kpa mpa gpa hpa mbar barg bara atm psi psig torr mtorr mmhg j kj mj cal kcal wh kwh mwh ev w kw mw v mv kv
a ma μa mah ah hz khz mhz rpm n kn mn cp cst ppm ppb wt vol at w/w v/v sccm slm da kda db au a.u. phr ¥"""
_KNOWN = frozenset(word.casefold() for word in (*_SPELLINGS, *_OTHERS.split()))
# Only among these does the letter case alone tell two units apart.
_CASED = {prefix + unit for prefix in ("", "n", "μ", "m") for unit in "mM"}
_CASED |= {prefix + unit for prefix in "mM" for unit in ("W", "Wh", "Pa", "J", "V", "N")}

_FACTOR = re.compile(r"(/?)[\s(]*(a\.u\.|°?[^\W\d_]+|[\d.]+|[^\w\s/·⋅*().])\.?(?:\^?(-?\d)(?!\d))?")
_BRACKETED = re.compile(r"(.*\S)\s*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]|\{([^{}]*)\})")
_TRAILING = re.compile(r"(.+?)(?: in | / |, )(.+)|(.+?)[ _/]*((?:mol|wt|vol)? ?%|°\w|(?<=[ _])(?:pct|degC))")


@lru_cache(maxsize=1024)
def _factors(unit: str) -> tuple[tuple[str, int], ...]:
    """mL/min and mL min⁻¹ are both ((min, -1), (mL, 1))."""
    text = plain(unit.replace("º", "°").replace("˚", "°")).replace(" per ", "/")
    text = re.sub(r"(?i)(°|\bdeg(?:rees?)?)[ ._]+(?=[cfk]\b)", r"\1", text)
    text = re.sub(r"\bmol ?/ ?[Ll]\b", "M", re.sub(r"\bmmol ?/ ?[Ll]\b", "mM", text))
    factors = []
    for slash, symbol, power in _FACTOR.findall(text):
        if f"μ{symbol[1:].casefold()}" in _KNOWN and symbol[0] in "uU":
            symbol = f"μ{symbol[1:]}"
        factors.append((_USUAL.get(symbol.casefold(), symbol), int(power or 1) * (-1 if slash else 1)))
    return tuple(sorted(factors, key=lambda factor: (factor[1], factor[0].casefold())))


def same_unit(a: str, b: str) -> bool:
    first, second = _factors(a), _factors(b)
    return len(first) == len(second) and all(
        p == q and (x == y if {x, y} <= _CASED else x.casefold() == y.casefold())
        for (x, p), (y, q) in zip(first, second, strict=True)
    )


def is_unit(text: str) -> bool:
    """Whether the text is a unit that labs commonly use, and not some other word."""
    factors = _factors(text)
    return bool(factors) and all(symbol.casefold() in _KNOWN for symbol, _ in factors)


def is_percentage(unit: str) -> bool:
    return ("%", 1) in _factors(unit)


@lru_cache(maxsize=4096)
def split_header(header: str) -> tuple[str, str | None]:
    """The name, and what follows it in brackets or as in 'time in min'. That may be no unit: (Mean)."""
    text = plain(header.replace("º", "°").replace("˚", "°"))
    if bracketed := _BRACKETED.fullmatch(text):
        name, *inside = bracketed.groups("")
        return name, "".join(inside).strip().removeprefix("in ") or None
    if trailing := _TRAILING.fullmatch(text):
        name, unit = (group for group in trailing.groups() if group)
        if is_unit(unit):
            return name, unit
    return text, None
