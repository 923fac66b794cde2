from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextrun.space.axes import Axes
from nextrun.spec import Parameter


def snapped(numbers, **keys):
    return Axes([Parameter(name="a", **keys)]).snap(np.array(numbers, dtype=float)[:, None])[:, 0].tolist()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(-5000, 5000), st.integers(1, 700), st.integers(1, 900), st.integers(-3, 6))
def test_steps_are_exact_in_decimal(start, stride, count, places):
    low, step = Decimal(start).scaleb(-places), Decimal(stride).scaleb(-places)
    high = low + step * count + step / 2
    values = snapped(np.linspace(float(low - step), float(high + step), 37), range=(low, high), step=step)
    assert all((Decimal(repr(value)) - low) % step == 0 for value in values)
    assert (values[0], values[-1]) == (float(low), float(low + step * count))


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        ({"range": (50, 150)}, 87.6543, 87.7),
        ({"range": (0, 1e-6)}, 1.23456e-7, 1.23e-7),
        ({"range": (1000, 1000.01)}, 1000.0012345, 1000.00123),
        ({"range": (1e5, 9e6)}, 1234567, 1235000),
        ({"range": (0.01, 10), "log": True}, 0.0123456, 0.0123),
        ({"range": (0.01, 10), "log": True}, 8.7654, 8.77),
        ({"range": (0.12345, 1)}, 0.0, 0.12345),
        ({"values": (1, 10, 100), "log": True}, 40, 100),
        ({"values": (1, 10, 100)}, 40, 10),
    ],
)
def test_values_are_ones_that_a_person_would_dial(keys, value, expected):
    assert snapped([value], **keys) == [expected]


def test_a_box_shrinks_to_values_on_the_grid():
    axes = Axes([Parameter(name="a", range=(0, 10), step=0.5), Parameter(name="b", values=(1, 2, 8, 30))])
    low, high = axes.inward(np.array([1.1, 1.2]), np.array([4.4, 29.0]))
    assert (low.tolist(), high.tolist()) == ([1.5, 2], [4, 8])
