import numpy as np
import pytest

from benchmarks.random_rules import faults, random_campaign
from benchmarks.rules import CASES, checked_batch
from nextrun import Campaign, NextrunError
from nextrun.loader import load_spec
from nextrun.space.axes import Axes
from nextrun.space.repair import Repair

pytestmark = pytest.mark.filterwarnings("error")

PERCENT = {"range": [0, 100]}


class Bench:
    """Repairs points for a campaign, and has each result checked independently."""

    def __init__(self, document):
        self.document, self.spec = document, load_spec(document)
        self.axes, self.rng = Axes(self.spec.parameters), np.random.default_rng(0)
        self._repair = Repair(self.spec.rules, self.axes)

    @classmethod
    def of(cls, parameters, *rules):
        return cls({"parameters": parameters, "rules": rules, "outcomes": {"y": {"goal": "max"}}})

    def repair(self, points, low=None, high=None):
        low, high = (self.axes.low, self.axes.top) if low is None else (np.array(low), np.array(high))
        repaired = self._repair(self.axes.snap(np.array(points, dtype=float)), low, high, self.rng)
        for row in repaired[:12].tolist():
            pairs = zip(self.spec.parameters, row, strict=True)
            assert not faults(
                self.document, {p.name: p.values[int(v)] if p.categorical else v for p, v in pairs}
            )
        return repaired

    def uniform(self, count=300, **box):
        return self.repair(self.axes.from_unit(self.rng.random((count, len(self.axes.low)))), **box)


def many(count, parameter):
    return {f"x{i}": parameter for i in range(count)}


def joined(count, between):
    return between.join(f"x{i}" for i in range(count))


@pytest.mark.parametrize("seed", range(60))
def test_random_rules_are_met(seed):
    assert len(Bench(random_campaign(seed)[0]).uniform(40))


@pytest.mark.parametrize("seed", range(100, 112))
def test_no_suggestion_breaks_random_rules(seed):
    document, _ = random_campaign(seed)
    with Campaign(document, storage=":memory:") as campaign:
        sizes, broken = zip(*(checked_batch(campaign, document, n) for n in (5, 1)), strict=True)
    assert sizes[0] > 0
    assert broken == ([], [])


@pytest.mark.parametrize("name", CASES)
def test_tight_regions_give_full_batches(name):
    with Campaign(CASES[name], storage=":memory:") as campaign:
        for n in (8, 2):
            size, broken = checked_batch(campaign, CASES[name], n)
            assert (size, broken) == (n, [])


@pytest.mark.parametrize(
    ("parameters", "rules", "distinct"),
    [
        (
            many(5, {**PERCENT, "step": 0.5}),
            [joined(5, "+") + " == 100", "0.21*x0 + 0.35*x1 + 0.9*x4 == 30"],
            50,
        ),
        (many(3, {**PERCENT, "step": 1}), ["137*x0 + 251*x1 + 419*x2 == 10007"], 3),
        (many(3, {"range": [1, 60], "step": 1}), ["x0 * x1 * x2 == 360"], 40),
        (many(3, {"range": [0.1, 10]}), ["x0 * x1 / x2 == 7", "x0 + x1 + x2 == 10"], 70),
        (many(5, {"range": [0, 1]}), ["+".join(f"(x{i} - 0.3)^2" for i in range(5)) + " <= 0.0025"], 90),
        (many(4, {"range": [0.01, 100], "log": True}), [joined(4, "+") + " == 100"], 90),
        (many(7, {"range": [1, 8], "step": 1}), [joined(7, " < ")], 8),
        (many(6, {"values": [1, 2, 3, 4, 5, 6]}), [f"x{i} != x{j}" for i in range(6) for j in range(i)], 50),
        (
            many(20, PERCENT),
            [joined(20, "+") + " == 100", *(f"x{i} == 0 or x{i} >= 10" for i in range(20))],
            70,
        ),
        (many(12, PERCENT), ["+".join(f"(x{i} > 10)" for i in range(12)) + " <= 2"], 90),
        (many(10, {"range": [-1, 1]}), [f"nonzero({joined(10, ', ')}) == 3", joined(10, "+") + " == 0"], 80),
        (many(2, {"range": [0, 1]}), ["0.30001 < x0 < 0.30002", "3 * x1 == 1"], 1),
        (many(30, {"values": ["a", "b", "c"]}), [f"x{i} != x{i + 1}" for i in range(29)], 30),
    ],
    ids=range(13),
)
def test_regions_that_random_draws_would_miss(parameters, rules, distinct):
    assert len(np.unique(Bench.of(parameters, *rules).uniform(100), axis=0)) >= distinct


def test_a_mixture_is_covered_from_its_centre_to_its_corners():
    points = Bench.of(many(3, PERCENT), "x0 + x1 + x2 == 100").uniform(1000)
    simplex = 100 * np.random.default_rng(0).dirichlet(np.ones(3), 200)
    assert np.linalg.norm(simplex[:, None] - points, axis=2).min(axis=1).max() < 8
    assert 0.5 < np.median(points.max(axis=1)) / np.median(simplex.max(axis=1)) < 1.1
    assert (points == 0).any(axis=0).all()


def test_an_inequality_leaves_points_inside_and_on_the_boundary():
    totals = Bench.of(many(6, PERCENT), joined(6, "+") + " <= 100").uniform().sum(axis=1)
    assert (totals < 90).mean() > 0.3
    assert (totals > 99.7).mean() > 0.05


def test_every_ingredient_and_amount_is_tried_under_a_count():
    points = Bench.of(many(20, PERCENT), f"nonzero({joined(20, ', ')}) <= 2").uniform(500)
    assert (points > 0).sum(axis=0).min() > 20
    np.testing.assert_allclose(np.percentile(points[points > 0], [25, 50, 75]), [25, 50, 75], atol=7)


def test_a_count_never_gives_zero_to_steps_that_pass_it_by():
    parameters = {"a": {"range": [-2, 13], "step": 5}, "b": {"values": [-1, 1]}, **many(3, PERCENT)}
    points = Bench.of(parameters, "nonzero(a, b, x0, x1, x2) <= 3").uniform()
    assert len(points) == 300
    assert points[:, :2].all()


def test_small_moves_stay_near_and_reach_a_vertex():
    bench = Bench.of(many(2, PERCENT), "x0 + 2 * x1 <= 100", "2 * x0 + x1 <= 110")
    points = bench.repair(np.tile([41.0, 31.0], (50, 1)))
    assert len(points) == 50
    assert np.abs(points - [40, 30]).max() < 5
    assert (points == [40, 30]).all(axis=1).any()


def test_points_that_hold_are_unchanged():
    points = [[10, 20], [0.1, 29.9]]
    assert Bench.of(many(2, PERCENT), "x0 + x1 == 30").repair([*points, [50, 50]])[:2].tolist() == points


def test_continuous_parts_come_out_round():
    rules = joined(5, "+") + " == 100", "0.2*x0 + 0.35*x1 + 0.5*x2 + 0.15*x3 + 0.9*x4 == 30"
    points = Bench.of(many(5, PERCENT), *rules).uniform(100)
    assert len(points) > 70
    assert (points == points.round(1)).all()


def test_pins_are_kept_exactly_and_the_rest_stay_in_the_box():
    points = Bench.of(many(3, PERCENT), "x0 + x1 + x2 == 100").uniform(
        low=[12.3456, 20, 0], high=[12.3456, 30, 100]
    )
    assert len(points) > 250
    assert (points[:, 0] == 12.3456).all()
    assert ((points[:, 1] >= 20) & (points[:, 1] <= 30)).all()
    assert (points == points.round(4)).all()


def test_a_pinned_category_leaves_the_other_side_of_an_or():
    bench = Bench.of({"s": {"values": ["a", "b"]}, "t": PERCENT}, "not (s == 'a' and t > 5)")
    points = bench.uniform(low=[0.0, 0], high=[0.0, 100])
    assert len(points) == 300
    assert not points[:, 0].any()


def test_rules_that_leave_nothing_are_named_and_others_are_not():
    rules = ["x0 + x1 >= 150", "x1 + x2 <= 180", "x3 > 1", "x0 <= 40"]
    campaign = Campaign(Bench.of(many(4, PERCENT), *rules).document, storage=":memory:")
    with pytest.raises(NextrunError, match="these rules together") as error:
        campaign.suggest()
    assert [rule in str(error.value) for rule in rules] == [True, False, False, True]


def test_a_fixed_value_is_blamed_with_the_rule():
    campaign = Campaign(Bench.of(many(2, PERCENT), "x0 + x1 >= 150").document, storage=":memory:")
    with pytest.raises(NextrunError, match="this rule with x0 = 20:\n    x0 \\+ x1 >= 150"):
        campaign.suggest(fixed={"x0": 20})
