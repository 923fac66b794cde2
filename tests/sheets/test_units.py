"""Conversions between units, against their definitions."""

import math
import random
from fractions import Fraction

import pytest

from nextrun.sheets import conversion, same_unit
from nextrun.spec.scales import chained, factor_text, inverse, scaled


@pytest.mark.parametrize(
    ("old", "new", "scale"),
    [
        ("min", "h", (1 / 60, 0)),
        ("°F", "°C", (5 / 9, -160 / 9)),
        ("°C", "K", (1, 273.15)),
        ("rpm", "Hz", (1 / 60, 0)),
        ("rev/s", "rpm", (60, 0)),
        ("rad/s", "Hz", (1 / math.tau, 0)),
        ("rpm", "rad/s", (math.tau / 60, 0)),
        ("°/s", "rpm", (1 / 6, 0)),
        ("°", "rad", (math.pi / 180, 0)),
        ("K/min", "°C/h", (60, 0)),
        ("°F/min", "°C/min", (5 / 9, 0)),
        ("NL/min", "NL/h", (60, 0)),
        ("Torr", "Pa", (101325 / 760, 0)),
        ("mg/g", "g/g", (0.001, 0)),
        ("fraction", "%", (100, 0)),
    ],
)
def test_an_offer_is_the_definition(old, new, scale):
    assert conversion(old, new) == pytest.approx(scale, rel=3e-16, abs=0)


@pytest.mark.parametrize(
    "pair",
    ["NL/min nL/min", "Nl/h nl/h", "NL/min L/min", "rad/s 1/s", "barg bar", "g/g mol/mol", "wt% %", "° %"],
)
def test_nothing_is_offered_between_different_things(pair):
    assert conversion(*pair.split()) is None and not same_unit(*pair.split())


@pytest.mark.parametrize("pair", ["K/min °C/min", "J/g/K J/g/°C", "rpm 1/min", "Hz s-1", "Nl/min NL/min"])
def test_one_unit_under_two_names(pair):
    assert same_unit(*pair.split())


@pytest.mark.parametrize("pair", ["rad/s Hz", "S s", "°F/min K/min", "dB %"])
def test_two_units(pair):
    assert not same_unit(*pair.split())


@pytest.mark.parametrize("factor", [1 / 60, 0.0166666666667])
def test_a_long_rounding_of_a_fraction_is_that_fraction(factor):
    assert scaled(30, (factor, 0)) == 0.5 and factor_text(factor) == "1/60"
    assert scaled(30, (0.0167, 0)) == 0.501 and factor_text(0.45359237) == "0.45359237"


def test_a_value_is_the_same_by_every_route_and_comes_back_as_it_was():
    rng, to_hours = random.Random(0), (1 / 60, 0)
    for _ in range(2000):
        minutes = Fraction(rng.randrange(1, 10**6), 100)
        hours = scaled(float(minutes), to_hours)
        assert hours == float(minutes / 60) == scaled(float(minutes * 60), chained(to_hours, to_hours))
        assert scaled(hours, inverse(to_hours)) == float(minutes)
