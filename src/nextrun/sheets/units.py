"""Units as people spell them. No value is converted here."""

import math
import re
from functools import cache, lru_cache
from typing import Any

from nextrun.sheets.words import plain

_SPELLINGS = """°C degc celsius degreec degreesc oc c; °F degf fahrenheit degreef degreesf; K kelvin °k degk;
° deg degree degrees; % percent pct; s sec secs second seconds; min min mins minute minutes; d day days;
h hr hrs hour hours; L l liter litre liters litres; g gram grams; mol mol; μm micron microns; in inch inches;
equiv eq equivs equivalent equivalents; bar bars; € eur euro; $ usd; £ gbp;
- 1 fraction none unitless dimensionless"""
_USUAL = {other: usual for usual, *others in map(str.split, _SPELLINGS.split(";")) for other in others}
_OTHERS = """kg mg μg ng t lb oz cwt mL μL nL dL cc gal m cm mm nm km dm Å ft mmol μmol nmol kmol ms μs ns M
mM μM nM Pa mPa kPa MPa GPa hPa mbar barg bara atm psi psig Torr mTorr mmHg J mJ kJ MJ cal kcal Wh kWh mWh
MWh eV W kW mW MW V mV kV A mA μA pA mAh Ah Hz kHz MHz rpm N kN mN Nm cP cSt Ω mΩ kΩ MΩ mS μS nS mH ppm
ppb wt vol at sccm slm Da kDa dB au a.u. phr ¥"""
_SYMBOLS = frozenset((*_USUAL.values(), *_OTHERS.split()))
_FOLDED = frozenset(symbol.casefold() for symbol in _SYMBOLS)

_FACTOR = re.compile(r"(/)|(a\.u\.|°?[^\W\d_]+|\d[\d.]*|[^\w\s/·⋅*().])\.?(?:\^?(-?\d)(?!\d))?")
_NESTED = re.compile(r"\([^)]*/|\)\^?-?\d")
_BRACKETED = re.compile(r"(.*[^\s_])[\s_]*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]|\{([^{}]*)\})")
_TRAILING = re.compile(r"(.+?)(?: in | / |, )(.+)|(.+?)[ _/]*((?:mol|wt|vol)? ?%|°\w|(?<=[ _])(?:pct|degC))")

Factors = tuple[tuple[str, int], ...]


@lru_cache(maxsize=1024)
def _factors(unit: str) -> Factors:
    """mL/min and mL min⁻¹ are both ((min, -1), (mL, 1)). All that follows a slash divides, as in W/m K."""
    text = plain(unit.replace("º", "°").replace("˚", "°")).replace(" per ", "/")
    text = re.sub(r"(?i)(°|\bdeg(?:rees?)?)[ ._]+(?=[cfk]\b)", r"\1", re.sub("(?i)ohms?", "Ω", text))
    if _NESTED.search(text):
        return ((text.replace(" ", ""), 1),)
    factors, sign = [], 1
    for slash, symbol, power in _FACTOR.findall(text):
        if slash:
            sign = -1
            continue
        symbol = re.sub(r"^([mnμ])l$", r"\1L", re.sub(r"^[uU](?=(?i:[glmsa]|mol)$)", "μ", symbol))
        factors.append((_USUAL.get(symbol.casefold(), symbol), sign * int(power or 1)))
    return tuple(sorted(factors, key=lambda factor: (factor[1], factor[0].casefold())))


def _same_symbol(a: str, b: str) -> bool:
    """Letter case is forgiven in a misspelling such as MPA, but never where it may make milli of mega."""
    prefixes = {a[0], b[0]} == {"m", "M"} and a[1:] == b[1:]
    return a == b or (a.casefold() == b.casefold() and not prefixes and not {a, b} <= _SYMBOLS)


@lru_cache(maxsize=1024)
def same_unit(a: str, b: str) -> bool:
    """Whether a number means the same in both, as it does in g/L and mg/mL."""
    first, second = _factors(a), _factors(b)
    pairs = zip(first, second, strict=False)
    if len(first) == len(second) and all(p == q and _same_symbol(x, y) for (x, p), (y, q) in pairs):
        return True
    if not first or not second:
        return False
    from pint import PintError

    try:
        ours, theirs = _quantity(first), _quantity(second)
        # Pint has g/g equal to mol/mol, and 1 °C in K is 274.15.
        return not ours.dimensionless and math.isclose(ours.m_as(theirs.units), theirs.magnitude)
    except (PintError, ArithmeticError, ValueError):
        return False


def conversion(old: str, new: str) -> tuple[float, float] | None:
    """The factor and offset from one common unit to another, to offer to the user."""
    from pint import PintError

    if not (is_unit(old) and is_unit(new)):
        return None
    try:
        ours, theirs = _quantity(_factors(old)), _quantity(_factors(new))
        zero, one = (_registry().Quantity(x, ours.units).m_as(theirs.units) for x in (0, ours.magnitude))
    except (PintError, ArithmeticError, ValueError):
        return None
    factor, offset = (float(f"{x / theirs.magnitude:.12g}") for x in (one - zero, zero))
    return None if ours.dimensionless else (factor, offset)


def _quantity(factors: Factors) -> Any:
    registry = _registry()
    units = [registry.Unit(registry.get_name(s)) ** power for s, power in factors if not s[0].isdigit()]
    size = math.prod(float(s) ** power for s, power in factors if s[0].isdigit())
    return registry.Quantity(size, math.prod(units, start=registry.dimensionless))


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()


def is_unit(text: str) -> bool:
    """Whether the text is a unit that labs commonly use, and not some other word."""
    factors = _factors(text)
    known = [symbol.casefold() in _FOLDED for symbol, _ in factors]
    return bool(factors) and (all(known) or (known[-1] and factors[0][1] < 0 < factors[-1][1]))  # μg/well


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
