"""A draft has the totals that the lab keeps, and none that a few rows keep by chance."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from nextrun.drafting import draft
from tests.drafting.test_agreement import asked, recorded
from tests.drafting.test_drafts import survey, upload

BLEND = """\
A (%),B (%),C (%),Temp,Yield (%)
70,20,10,22,12
60,32,8,60,22
25,45,30,22,15
50,35,15,80,52
80,13,7,22,7
15,33,52,60,41
"""


def document(text, **options):
    return tomllib.loads(draft(survey(upload(text), **options)).text)


@pytest.mark.parametrize(
    "header", ["pH,Water (mL),Temp", "pH,Equiv,Temp", "Base (equiv),Time (h),Acid (equiv)"]
)
def test_a_few_rows_of_unrelated_settings_have_no_total(header):
    assert "rules" not in document(f"{header},Yield\n5,4,20,10\n6,3,40,30\n7,2,20,50\n8,1,60,20\n")


def test_a_few_rows_of_round_settings_follow_from_no_formula():
    text = "pH,Base (equiv),Temp,Yield\n5,4,20,10\n6,3,40,30\n7,2,20,50\n8,1,60,20\n"
    assert list(document(text)["parameters"]) == ["pH", "Base", "Temp"]


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        ("a,b,T,Yield\n0.1,0.9,20,10\n0.4,0.6,40,30\n0.7,0.3,20,50\n0.8,0.2,60,20\n", "a + b == 1"),
        ("a (mL),b (mL),T,Yield\n1,4,20,10\n2,3,40,30\n3,2,20,50\n4,1,60,20\n", "a + b == 5"),
    ],
)
def test_four_rows_show_a_whole_or_the_total_of_a_unit(rows, rule):
    assert document(rows)["rules"] == [rule]


def test_many_rows_show_a_total_over_different_units():
    rng = np.random.default_rng(0)
    x, y = rng.integers(1, 30, (2, 12))
    frame = pd.DataFrame({"salt (g)": x, "oil (g)": y, "water (mL)": 75 - x - y, "Yield": rng.random(12)})
    assert document(frame.to_csv(index=False))["rules"] == ["salt + oil + water == 75"]


@pytest.mark.parametrize("unit", [" (%)", ""])
def test_a_word_in_another_column_hides_no_total(unit):
    text = BLEND.replace(",22,", ",rt,").replace(" (%)", unit)
    assert document(text)["rules"] == ["A + B + C == 100"]


@pytest.mark.parametrize("gap", ["", "-"])
def test_parts_that_were_left_out_count_towards_the_total_and_are_asked_about(gap):
    text = BLEND
    for old, new in {"70,20,10": "70,30,_", "60,32,8": "60,40,_", "25,45,30": "_,70,30"}.items():
        text = text.replace(old, new.replace("_", gap))
    text = text.replace("50,35,15", f"65,35,{gap}").replace("80,13,7", f"80,20,{gap}")
    made = draft(survey(upload(text))).text
    assert asked(upload(text)) == {"A": [gap], "C": [gap]}
    answered = tomllib.loads(made.replace("# cells.", "cells."))
    assert answered["rules"] == ["A + B + C == 100"]
    assert answered["parameters"]["C"]["range"] == [0, 52]
    assert answered["sheet"]["cells"] == {"A": {gap: 0}, "C": {gap: 0}}


@pytest.mark.parametrize(
    ("scale", "row", "rule"),
    [(1, "45,45,1", "100 ± 9"), (1, "4,45,10", "100 ± 41"), (2.5, "20,20,20", "250 ± 100")],
)
def test_one_mistyped_row_is_named_and_suggestions_keep_the_total(scale, row, rule):
    lines = [*BLEND.splitlines()[1:], f"{row},30,60", "30,30,40,40,31", "10,80,10,50,5"]
    frame = pd.DataFrame([line.split(",") for line in lines], columns=[*"ABC", "Temp", "Yield"]).astype(float)
    frame[[*"ABC"]] *= scale
    source = upload(frame.to_csv(index=False))
    assert f'"A + B + C == {rule}",  # the total of all but 1 of the rows' in draft(survey(source)).text
    assert recorded(source).suggest(1)[[*"ABC"]].sum(axis=1).item() == pytest.approx(100 * scale)
