"""Replicates, grades, and outcomes that are worked out from others."""

import pytest

from nextrun import NextrunError

HARD = 'y = { goal = "max", replicates = ["H1", "H2", "H3"] }'
STABLE = 'y = { goal = "max" }\nstable = { values = ["fail", "pass"], min = "pass" }'


def test_replicates_give_their_mean_and_each_can_be_corrected(lab, sheet):
    campaign = lab(HARD)
    campaign.record(sheet("x,H1,H2,H3\n1,60,62,67\n2,50,,52\n3,<10,20,\n"))
    assert campaign.runs().y.tolist() == [63, 51, 15]
    runs = campaign.surrogates().runs
    assert (runs.readings["y"].count.tolist(), runs.readings["y"].side.tolist()) == ([3, 2, 2], [0, 0, -1])
    table = campaign.runs()
    assert campaign.record(table).unchanged == 3
    table.loc[0, "H3"] = 64
    assert "y in row 1 is not the mean" in str(campaign.record(table, correct=True))
    campaign.erase(2, "H1")
    assert campaign.runs().y.tolist() == [62, 52, 15]
    with pytest.raises(NextrunError, match="mean of H1, H2 and H3"):
        campaign.record([{"run": 1, "y": 70}], correct=True)
    campaign.erase(1, "y")
    assert campaign.pending().run.tolist() == [1]
    assert campaign.as_sheet(campaign.pending(), blank=True).columns[2:5].tolist() == ["H1", "H2", "H3"]


def test_replicates_can_be_added_later_and_columns_points_to_them(lab, sheet):
    campaign = lab('y = { goal = "max", columns = ["H1", "H2"] }')
    campaign.record([{"x": 1, "y": 5}])
    with pytest.raises(NextrunError, match="replicates"):
        campaign.record(both := sheet("x,H1,H2\n2,1,2\n"))
    lab(HARD).record(both)
    assert campaign.runs().y.tolist() == [5, 1.5]


def test_a_grade_is_stored_and_shown_as_its_word(lab, cli):
    campaign = lab(STABLE)
    verdicts = ["pass", "PASS.", "Passed", True, "fail", "failed", False, "Fail"]
    campaign.record([{"x": x, "y": x, "stable": verdict} for x, verdict in enumerate(verdicts)])
    assert campaign.runs().stable.tolist() == ["pass"] * 4 + ["fail"] * 4
    assert set(campaign.runs().status) == {"done"}
    assert campaign.best()[["run", "stable"]].to_numpy().tolist() == [[4, "pass"]]
    predicted = campaign.predict([{"x": 0.5}, {"x": 7}])
    assert predicted.stable_predicted.tolist() == ["pass", "fail"]
    assert predicted.p_feasible[0] > 0.5 > predicted.p_feasible[1]
    assert campaign.record(campaign.runs()).unchanged == 8
    assert "stable_predicted" in cli("suggest", "lab.toml").out
    lab(STABLE.replace('"fail", ', '"fail", "so-so", '))
    assert campaign.surrogates().runs.readings["stable"].value[[0, 4]].tolist() == [2, 0]
    lab(STABLE.replace('"fail"', '"split"'))
    with pytest.raises(NextrunError, match="renamed"):
        campaign.runs()
    lab(STABLE.replace('"fail"', '"split"').replace("min =", 'renamed = { fail = "split" }, min ='))
    assert campaign.runs().stable[4] == "split"


def test_ones_and_zeros_become_grades_and_other_values_are_refused(lab):
    lab('y = { goal = "max" }\nstable = { min = 0.5 }').record([{"x": 1, "y": 1, "stable": 1}])
    campaign = lab(
        STABLE.replace("min =", 'renamed = { 1 = "pass" }, min =') + "\nfeel = { values = [1, 2, 3] }"
    )
    assert campaign.runs().stable.tolist() == ["pass"]
    for wrong in ({"stable": "maybe"}, {"feel": 2.5}, {"feel": "<2"}):
        with pytest.raises(NextrunError, match="not a grade"):
            campaign.record([{"x": 1, "y": 1, **wrong}])


def test_a_formula_of_outcomes_can_be_a_limit(lab):
    campaign = lab(
        'y = { goal = "max" }\ntotal = { formula = "a + b", max = 1 }\na = {}\nb = {}\n'
        'twice = { formula = "2 * cost" }\ncost = { formula = "x + 1" }\neach = { formula = "twice / y" }'
    )
    campaign.record([{"x": x, "y": x, "a": a, "b": 0.5} for x, a in [(1, "<0.1"), (2, 0.4), (4, 0.6)]])
    runs = campaign.runs()
    assert (runs.total.tolist(), runs.total_bound.tolist()) == ([0.6, 0.9, 1.1], ["<", "", ""])
    assert runs.each.tolist() == [4, 3, 2.5]
    assert campaign.best().run.tolist() == [2]
    assert campaign.predict([{"x": 9}])[["twice_predicted", "twice_sd"]].to_numpy().tolist() == [[20, 0]]
    assert campaign.record(runs).unchanged == 3
    assert campaign.runs().columns.equals(runs.columns)


def test_the_closed_loop_returns_each_kind(lab):
    campaign = lab(HARD + '\nstable = { values = ["fail", "pass"] }\nz = { max = 1, detection_limit = 0.1 }')
    campaign.run(lambda settings: {"y": [1, 2], "stable": False, "z": "n.d."}, runs=2)
    columns = ["status", "y", "H2", "stable", "z", "z_bound"]
    assert campaign.runs()[columns].to_numpy().tolist() == [["done", 1.5, 2, "fail", 0.1, "<"]] * 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("possible = [100, 0]", "lowest value comes first"),
        ("possible = [0, nan]", "lowest value comes first"),
        ("possible = [0, 100], min = 101", "beyond what z can be"),
        ('values = ["a", "b"], min = "c"', "not one of the values"),
        ('values = ["a", "b"], min = 1', "not one of the values"),
        ('values = ["a", "A"]', "different grades"),
        ("values = []", "different grades"),
        ('values = [1, 2], replicates = ["a", "b"]', "does not go with values"),
        ("values = [1, 2], noise = 0", "does not go with values"),
        ('replicates = ["a", "x"]', "already used by 'x'"),
        ('replicates = ["a", "a"]', "already used"),
        ('replicates = "a"', "two or more"),
        ('noise = "0.5"', "without quotes"),
        ('formula = "w" }\nw = { formula = "z + y"', "circle"),
        ('formula = "x", max = 1, safety = true', "under rules"),
    ],
)
def test_a_contradiction_is_refused(lab, keys, words):
    with pytest.raises(NextrunError, match=words):
        lab(f'y = {{ goal = "max" }}\nz = {{ {keys} }}')
