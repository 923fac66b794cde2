"""Units as people spell them. No value is converted here."""

import re
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from nextrun.sheets.cells import plain
from nextrun.spec.scales import UNCHANGED, Scale

_SPELLINGS = """°C degc celsius degreec degreesc oc c; °F degf fahrenheit degreef degreesf; K kelvin °k degk;
° deg degree degrees; % percent pct; s sec secs second seconds; min min mins minute minutes; d day days;
h hr hrs hour hours; L l liter litre liters litres; g gram grams; mol mol; μm micron microns; in inch inches;
week weeks wk wks; month months; year years yr yrs;
equiv eq equivs equivalent equivalents; bar bars; € eur euro; $ usd; £ gbp;
rev revs revolution revolutions; rad radian radians; - 1 fraction none unitless dimensionless"""
_USUAL = {other: usual for usual, *others in map(str.split, _SPELLINGS.split(";")) for other in others}
_OTHERS = """kg mg μg ng t lb oz cwt mL μL nL dL cc gal m cm mm nm km dm Å ft mmol μmol nmol kmol ms μs ns M
mM μM nM Pa mPa kPa MPa GPa hPa mbar barg bara atm psi psig Torr mTorr mmHg J mJ kJ MJ cal kcal Wh kWh mWh
MWh eV W kW mW MW V mV kV A mA μA pA mAh Ah Hz kHz MHz rpm N kN mN Nm cP cSt Ω mΩ kΩ MΩ mS μS nS mH ppm
ppb wt vol at sccm slm Da kDa dB au a.u. phr ¥ NL NmL S rps"""
_SYMBOLS = frozenset((*_USUAL.values(), *_OTHERS.split()))
_FOLDED = frozenset(symbol.casefold() for symbol in _SYMBOLS)

# Pint lacks these spellings, or takes them for something else.
_IN_PINT = {"-": "dimensionless", "°": "degree", "Torr": "torr", "Nm": "N * m"}
# These count whole turns. Pint has a turn as 2π, and a hertz as one radian a second.
_TURNING = {"rev": "dimensionless", "rpm": "1 / min", "rps": "1 / s", "Hz": "Hz", "kHz": "kHz", "MHz": "MHz"}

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
        symbol = re.sub(r"^([mnμN]|Nm)l$", r"\1L", re.sub(r"^[uU](?=(?i:[glmsa]|mol)$)", "μ", symbol))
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
    return bool(first and second) and _scale(first, second) == UNCHANGED


def conversion(old: str, new: str) -> Scale | None:
    """The factor and offset from one common unit to another, to offer to the user."""
    return _scale(_factors(old), _factors(new)) if is_unit(old) and is_unit(new) else None


def _scale(old: Factors, new: Factors) -> Scale | None:
    from pint import PintError

    try:
        if all(len(unit) == 1 and unit[0][1] == 1 and unit[0][0] in ("°C", "°F", "K") for unit in (old, new)):
            zero, one = (_registry().Quantity(Fraction(x), old[0][0]).m_as(new[0][0]) for x in (0, 1))
            return float(one - zero), float(zero)
        shared = Counter(old) & Counter(new)  # so Pint need not know the NL of NL/min and NL/h
        old, new = (tuple((Counter(unit) - shared).elements()) for unit in (old, new))
        for turn in (1, _registry().turn):  # the second is for rpm beside rad/s
            if (ratio := _ratio(old, new, turn)) is not None:
                return ratio, 0.0
    except (PintError, ArithmeticError, TypeError, ValueError):
        pass
    return None


def _ratio(old: Factors, new: Factors, turn: Any) -> float | None:
    ours, theirs = _quantity(old, turn), _quantity(new, turn)
    if ours.units != theirs.units:
        return None
    if ours.unitless:  # g/g is not mol/mol
        tops = [_quantity(tuple(factor for factor in unit if factor[1] > 0), turn) for unit in (old, new)]
        if tops[0].units != tops[1].units:
            return None
    return float(ours.magnitude / theirs.magnitude)


def _quantity(factors: Factors, turn: Any) -> Any:
    """In base units, among which Pint keeps the radian. A degree Celsius is a difference, as in °C/min."""
    registry = _registry()
    quantity = registry.Quantity(Fraction(1))
    for symbol, power in factors:
        if symbol[0].isdigit():
            one = Fraction(symbol)
        elif symbol in _TURNING:
            one = registry.Quantity(Fraction(1), _TURNING[symbol]) * turn
        else:
            name = f"delta_deg{symbol[1]}" if symbol in ("°C", "°F") else _IN_PINT.get(symbol)
            one = registry.Quantity(Fraction(1), name or registry.get_name(symbol))
        quantity = quantity * one**power
    return quantity.to_root_units()


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Fraction)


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
