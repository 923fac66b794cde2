import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.random_rules import exactly
from nextrun import NextrunError
from nextrun.capacity import MAX_RULE_CHARACTERS, MAX_RULE_DEPTH
from nextrun.constraints import Formula, Rule
from nextrun.spec import Parameter

NUMBERS = ["a", "b", "c", "yield", "lambda", "feed rate (mL/min)", "µ", "In", "min"]
PARAMETERS = [
    *(Parameter(name=name, range=(-100, 100)) for name in NUMBERS),
    Parameter(name="solvent", values=("MeOH", "THF", "19", "1,4-dioxane")),
    Parameter(name="wash", values=("water", "THF", "MeOH")),
]


def point(**setting):
    row = [setting.get(p.name, 0) for p in PARAMETERS]
    pairs = zip(PARAMETERS, row, strict=True)
    return np.array([[p.values.index(v) if isinstance(v, str) else v for p, v in pairs]], dtype=float)


@pytest.mark.parametrize(
    ("text", "setting", "holds"),
    [
        ("a + b <= 0.3", {"a": 0.1, "b": 0.2}, True),
        ("a + b > 0.3", {"a": 0.1, "b": 0.2}, False),
        ("a + b < 0.8", {"a": 0.1, "b": 0.7}, False),
        ("a + b <= 0.3", {"a": 0.1, "b": 0.20000000000000004}, False),
        ("a * b <= 0.02", {"a": 0.1, "b": 0.2}, True),
        ("a / b * b >= a", {"a": 1, "b": 49}, True),
        ("a / 3 + b / 3 >= 1", {"a": 1, "b": 2}, True),
        ("3 * a <= 1", {"a": 0.33333333333333337}, False),
        ("sqrt(0.3 - a - b) <= 0", {"a": 0.1, "b": 0.2}, True),
        ("a^2 <= 0.01 and 2**b == 8", {"a": -0.1, "b": 3}, True),
        ("-a^2 < 0 and 2^3^2 == 512 + 0 * a", {"a": 1}, True),
        ("a + b == 1", {"a": 0.5, "b": 0.500000001}, True),
        ("a + b == 1", {"a": 0.5, "b": 0.500000002}, False),
        ("a == 2e-12", {"a": 1e-12}, False),
        ("a == 0", {"a": 1e-12}, False),
        ("1 < a <= 2 < b", {"a": 2, "b": 3}, True),
        ("1 < a <= 2 < b", {"a": 2, "b": 2}, False),
        ("a > 0 or b > 0 and c > 0", {"a": 1}, True),
        ("not a > 0 and b > 0", {"a": 1}, False),
        ("a in [1, 2.5,] and b not in (1, 2)", {"a": 2.5}, True),
        ("nonzero(a, b, c, a - b) == 2", {"a": 1, "b": 1}, True),
        ("(a > 1) + (b > 1) + (solvent == 'THF') <= 1", {"a": 2, "solvent": "THF"}, False),
        ("min(a, b, 5) + max(a, abs(c)) == 8", {"a": 1, "b": 2, "c": -7}, True),
        ("ln(exp(a)) == 2 and log10(b) == 2", {"a": 2, "b": 100}, True),
        ("yield + lambda + `feed rate (mL/min)` + μ + In + min == 1", {"µ": 1}, True),
        ("a × 2 − 1 ≥ 3 AND b = 0 AND c ≠ 1", {"a": 2}, True),
        ("solvent == ‘THF’", {"solvent": "THF"}, True),
        ("solvent in ['1,4-dioxane', 19]", {"solvent": "19"}, True),
        ("'THF' != solvent", {"solvent": "THF"}, False),
        ("solvent != wash", {"solvent": "MeOH", "wash": "MeOH"}, False),
        ("solvent != wash", {"solvent": "MeOH", "wash": "water"}, True),
        ("solvent != 'THF'", {"solvent": 7}, True),
        ("log(a) < 1", {"a": -1}, False),
        ("not log(a) < 1", {"a": 0}, False),
        ("1 / (a + b - 0.3) > 0", {"a": 0.1, "b": 0.2}, False),
        ("log(a + b - 0.3) < 0", {"a": 0.1, "b": 0.2}, False),
        ("a == 0 or b / a < 2", {"b": 1}, True),
        ("exp(a * 100) > exp(b * 100)", {"a": 9, "b": 8}, True),
        ("a * (1 < 2) == 3", {"a": 3}, True),
        ("a in (2) and 007 == b", {"a": 2, "b": 7}, True),
        ("a + b != 1", {"a": np.nan}, False),
    ],
)
@pytest.mark.filterwarnings("error")
def test_rules_hold_for_the_values_as_printed(text, setting, holds):
    assert Rule(text, PARAMETERS).holds(point(**setting)).tolist() == [holds]


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ("a + yeild <= 3", "Did you mean 'yield'?", "yeild"),
        ("feed rate (mL/min) < 3", "", "feed"),
        ("solvent == THF", "A level goes in quotes", "THF"),
        ("solvent == 'thf'", "Did you mean 'THF'?", "'thf'"),
        ("solvent < 'THF'", "no order", "<"),
        ("solvent + 1 < 3", "is a category", "solvent"),
        ("'a' < 3", "backticks", "'a'"),
        ("0,5 * a < 3", "decimals with a point", ","),
        ("a in [0,5, 1,5]", "reads two ways", ","),
        ("max(a, 0,5) < 3", "reads two ways", ",5"),
        ("2a < 3", "operator", "a"),
        ("a < 66 °C", "without their units", "°"),
        ("a < 1 && b < 1", "Write 'and'", "&"),
        ("a + b", "not true or false", "a"),
        ("(a < 3", "')'", ""),
        ("sin(a) < 1", "not a function", "sin"),
        ("a < 1 / 0", "undefined", "0"),
        ("a < 9^9^9^9", "too large", "9^9^9"),
        ("solvent == 'THF", "never closed", "'"),
        ("a.real < 1", "'a' has no levels", "a.real"),
        ("((a > 1) + b > 1) + c < 1", "cannot hold another", "(a > 1) + b"),
        ("a <", "It ends", ""),
        ("a =< 3", "Write <=", "<"),
        ("a < 1, b < 1", "its own quotes", ","),
        ("2(a + b) < 3", "operator", "("),
        ("a[1] < 3", "only for a list", "["),
        ("a in []", "A list such as", "["),
        ("max(*a) < 3", "Found '*'", "*"),
        ("a | b < 3", "Write 'or'", "|"),
        ("a if b else c", "operator", "if"),
    ],
)
def test_a_mistake_is_named_and_pointed_at(text, message, place):
    with pytest.raises(NextrunError) as error:
        Rule(text, PARAMETERS)
    first, line, mark = str(error.value).split("\n")
    assert message in first
    assert line[mark.index("^") :].startswith(place)


def test_a_name_with_spaces_is_shown_in_backticks():
    with pytest.raises(NextrunError, match=r"`feed rate \(mL/min\)`"):
        Rule("feed rate (mL/min) < 3", PARAMETERS)


@pytest.mark.parametrize("text", ["a + b + c == 100", "a + b + c = 100", "not a + b + c != 100"])
def test_a_mixture_ties_its_parts_however_it_is_spelt(text):
    assert Rule(f"{text} and yield == 3 and a <= In", PARAMETERS).ties == ({"a", "b", "c"},)


def test_size_and_depth_are_limited():
    nested = "abs(" * MAX_RULE_DEPTH + "a" + ")" * MAX_RULE_DEPTH
    assert Rule(f"{nested} <= 1", PARAMETERS).holds(point(a=-1))
    assert Rule(" + ".join(["a"] * 4000) + " == 400", PARAMETERS).holds(point(a=0.1))
    assert Rule("400" + " - a" * 4000 + " == 0", PARAMETERS).holds(point(a=0.1))
    assert Rule("(0 < " * 45 + "1" + " < 2)" * 45 + " == a", PARAMETERS).holds(point(a=1))
    for text in (
        f"({nested}) < 1",
        "-" * 5000 + "a < 1",
        "not " * 4000 + "a < 1",
        "a" * (MAX_RULE_CHARACTERS + 1),
    ):
        with pytest.raises(NextrunError, match="limit of"):
            Rule(text, PARAMETERS)


@pytest.mark.filterwarnings("error")
def test_formulas_give_round_values_and_nan_where_undefined():
    points = np.concatenate([point(a=0.1, b=0.2), point(a=-1, b=1, solvent="THF"), point(a=1e-30)])
    assert Formula("a + b + 5 * (solvent == 'THF')", PARAMETERS).evaluate(points).tolist() == [0.3, 5, 1e-30]
    formula = Formula("log(a) / b", PARAMETERS)
    np.testing.assert_allclose(formula.evaluate(points), [np.log(0.1) / 0.2, np.nan, np.nan])
    assert formula.names == ("a", "b")
    assert formula.evaluate(points[:0]).shape == (0,)


ARITHMETIC = st.recursive(
    st.sampled_from(["a", "b", "c", "0.1", "0.3", "3"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("({} / (abs({}) + 0.7))".format, inner, inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(ARITHMETIC, st.sampled_from(["<", "<=", ">", ">="]), ARITHMETIC)
def test_comparisons_agree_with_exact_fractions(left, relation, right):
    values = np.random.default_rng(0).choice([0, 0.1, 0.2, 0.3, 0.6, -0.1, 0.30000000000000004], (30, 3))
    text = f"{left} {relation} {right}"
    expected = [exactly(text, dict(zip("abc", row, strict=True))) for row in values.tolist()]
    assert Rule(text, PARAMETERS).holds(values).tolist() == expected


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [*"ab0()[],+-*/^<'`", "==", "1.5", "in", "not", "or", "log", "min", "solvent", "'THF'"]
        )
    )
)
def test_any_text_is_a_rule_or_a_clear_error(words):
    try:
        rule = Rule(" ".join(words), PARAMETERS)
    except NextrunError as error:
        assert str(error).endswith("^")
    else:
        assert rule.holds(point()).dtype == bool


def test_slopes_agree_with_finite_differences():
    text = "a * b * c / (1 + a^2) + b^c - exp(a) + log(b) * log10(c) + sqrt(c)"
    text += " + abs(a - b) + max(a, min(b, c)) <= 0"
    difference = Rule(text, PARAMETERS).condition.difference
    points, slopes = np.random.default_rng(0).uniform(0.5, 2, (20, 3)), np.zeros((20, 3))
    difference.add_slopes(points, np.ones(20), slopes)
    steps = [(difference.value(points + h) - difference.value(points - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(slopes, np.transpose(steps), atol=1e-6)
