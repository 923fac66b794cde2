import numpy as np
import pytest

from nextrun.analysis import Ranking
from nextrun.analysis.mixture_directions import mixture_parts, with_totals
from tests.analysis.campaigns import MAX, PARTS, surrogates_of

WHOLE = "a + b + c + d == 100"


@pytest.mark.parametrize(
    ("rules", "fixed", "point", "expected"),
    [
        ([WHOLE], {}, [40, 10, 20, 10], [40, 15, 30, 15]),
        ([WHOLE], {}, [70, 0, 0, 0], [70, 10, 10, 10]),
        ([WHOLE], {"d": 10}, [30, 10, 20, 10], [30, 20, 40, 10]),
        (["2 * a + b == 100"], {}, [30, 10, 20, 10], [30, 40, 20, 10]),
        ([WHOLE, "a + b == 60"], {}, [50, 30, 10, 30], [50, 10, 10, 30]),
        (["a == b"], {}, [50, 30, 10, 30], [50, 30, 10, 30]),
    ],
)
def test_the_other_parts_make_up_the_total_in_proportion(rules, fixed, point, expected):
    ranking = Ranking(surrogates_of(PARTS, {"y": MAX}, rules=rules), fixed)
    assert with_totals(ranking, np.array([point], dtype=float), [0])[0] == pytest.approx(expected, abs=1e-5)


def test_snapped_parts_lie_on_their_steps_and_keep_the_total():
    surrogates = surrogates_of(PARTS, {"y": MAX}, rules=[WHOLE])
    points = np.array([[a, 11, 17, 23] for a in np.arange(0, 100.5, 0.5)])
    balanced = with_totals(Ranking(surrogates), points, [0], snapped=True)
    assert (balanced.sum(axis=1) == 100).all() and not (balanced % 0.5).any() and (balanced >= 0).all()
    assert mixture_parts(surrogates.spec) == ["a", "b", "c", "d"]
