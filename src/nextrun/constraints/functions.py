"""The functions of rules and formulas, each in floats, with its slopes, and in decimal."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import partial, reduce

import numpy as np

from nextrun.arrays import Floats

# With no traps, an undefined result is NaN or infinite instead of an exception.
PRECISE = Context(prec=60, traps=[])


@dataclass(frozen=True)
class Function:
    """`rough` and `slopes` take a row for each argument; `slopes` takes the result too."""

    rough: Callable[[Sequence[Floats] | Floats], Floats]
    slopes: Callable[[Floats, Floats], Floats]
    precise: Callable[..., Decimal]
    singular: bool = False  # undefined at zero, or on one side of it
    selects: bool = False  # gives back one of its arguments

    def exact(self, *arguments: Decimal) -> Decimal:
        if all(argument.is_finite() for argument in arguments):
            result = self.precise(*arguments)
            if result.is_finite():
                return result
        return Decimal("NaN")


def _product_of_the_others(factors: Floats, _: Floats) -> Floats:
    others = np.ones_like(factors)
    others[1:] *= np.cumprod(factors[:-1], axis=0)
    others[:-1] *= np.cumprod(factors[:0:-1], axis=0)[::-1]
    return others


def _power_slopes(arguments: Floats, result: Floats) -> Floats:
    base, exponent = arguments
    return np.array([exponent * base ** (exponent - 1), result * np.log(np.where(base > 0, base, 1))])


def _selected(arguments: Floats, result: Floats) -> Floats:
    return np.where(arguments == result, 1.0, 0.0)


FUNCTIONS = {
    "*": Function(
        partial(reduce, np.multiply), _product_of_the_others, lambda *x: math.prod(x, start=Decimal(1))
    ),
    "/": Function(lambda x: 1 / x[0], lambda x, _: -1 / x**2, lambda x: 1 / x, singular=True),
    "^": Function(
        lambda x: np.power(x[0], x[1]), _power_slopes, lambda x, y: x**y if y else Decimal(1), singular=True
    ),
    "exp": Function(lambda x: np.exp(x[0]), lambda _, y: y[None], Decimal.exp),
    "log": Function(lambda x: np.log(x[0]), lambda x, _: 1 / x, Decimal.ln, singular=True),
    "log10": Function(
        lambda x: np.log10(x[0]), lambda x, _: math.log10(math.e) / x, Decimal.log10, singular=True
    ),
    "sqrt": Function(lambda x: np.sqrt(x[0]), lambda _, y: 0.5 / y[None], Decimal.sqrt, singular=True),
    "abs": Function(lambda x: np.abs(x[0]), lambda x, _: np.copysign(1.0, x), abs),
    "min": Function(partial(reduce, np.minimum), _selected, lambda *x: min(x), selects=True),
    "max": Function(partial(reduce, np.maximum), _selected, lambda *x: max(x), selects=True),
}
