"""Equalities with a tolerance, which drafts write for totals that were rounded or weighed."""

import pytest

from nextrun import Campaign, NextrunError


def blend(rule, **keys):
    parameters = {name: {"range": [0, 10], **keys} for name in "ab"}
    document = {"rules": [rule], "parameters": parameters, "outcomes": {"y": {"goal": "max"}}, "seed": 0}
    return Campaign(document, ":memory:")


@pytest.mark.parametrize(("sign", "keys"), [("±", {}), ("+/-", {"step": 0.5})])
def test_runs_count_within_the_tolerance_and_suggestions_are_exact(sign, keys):
    campaign = blend(f"a + b == 10 {sign} 0.7", **keys)
    campaign.record({"a": [1, 2.1, 3], "b": [8.3, 8.6, 7.8], "y": [1, 2, 3]})
    assert campaign.best()["y"].tolist() == [2]
    assert campaign.suggest(8).eval("a + b").round(9).tolist() == [10] * 8


@pytest.mark.parametrize("rule", ["a + b <= 10 ± 1", "a == 1 or b == 2 ± 1", "a == 10 ± b", "a == 5 ± 1%"])
def test_a_tolerance_elsewhere_is_refused(rule):
    with pytest.raises(NextrunError, match=r"as in a \+ b"):
        blend(rule)
