import pandas as pd
import pytest
from rich.cells import cell_len

from nextrun.cli.text_table import layout
from nextrun.loader import load_spec

SPEC = load_spec({"parameters": {"x": {"range": [0, 1], "unit": "bar"}}, "outcomes": {"y": {"goal": "max"}}})


@pytest.mark.parametrize("width", [10, 40, 80, None])
def test_no_number_is_cut_at_any_width(width):
    columns = {f"column_{i}": [1234567.000001 * (i + 1), 1e-9 / (i + 1)] for i in range(30)}
    text = layout(pd.DataFrame({"run": [11, 12], **columns}), SPEC, width)
    found = {}
    for block in text.split("\n\n"):
        names, _rule, *cells = map(str.split, block.splitlines())
        assert [names[0], cells[0][0], cells[1][0]] == ["run", "11", "12"]
        found |= {name: [float(a), float(b)] for name, a, b in list(zip(names, *cells, strict=True))[1:]}
    assert found == columns
    if width is None:
        assert len(text.splitlines()) == 4
    elif width >= 40:
        assert max(map(len, text.splitlines())) <= width


@pytest.mark.parametrize(
    ("mean", "spread", "text"),
    [
        (81.53721, 1.234, "81.5 ± 1.2"),
        (0.0123456, 0.000456, "0.01235 ± 0.00046"),
        (-0.0001, 2.0, "0.0 ± 2.0"),
        (3.5e-12, 1.23e-13, "3.5e-12 ± 1.2e-13"),
        (7.25, 0.0, "7.25"),
    ],
)
def test_an_estimate_has_the_digits_that_its_spread_supports(mean, spread, text):
    table = layout(pd.DataFrame({"y_predicted": [mean], "y_sd": [spread]}), SPEC, None)
    assert table.splitlines()[-1].strip() == text


def test_decimal_points_line_up():
    lines = layout(pd.DataFrame({"y": [-120.5, 7.0, 0.125]}), SPEC, None).splitlines()
    assert lines[2:] == ["-120.5", "   7", "   0.125"]


def test_units_stand_under_the_names():
    assert layout(pd.DataFrame({"x": [0.5], "y": [2.0]}), SPEC, None).split() == [
        *("x", "y", "(bar)", "-----", "-", "0.5", "2")
    ]


def test_text_stays_text_and_lines_up():
    notes = ["[red]x[/] :smile:", "温度", "two\nlines\x1b[2J"]
    lines = layout(pd.DataFrame({"note": notes, "y": [1.0, 2.0, 3.0]}), SPEC, None).splitlines()
    assert [line[:-1].strip() for line in lines[2:]] == ["[red]x[/] :smile:", "温度", "two lines [2J"]
    assert len({cell_len(line) for line in lines}) == 1


def test_a_chance_is_never_shown_as_certain():
    lines = layout(pd.DataFrame({"p_feasible": [1.0, 0.5, 0.0]}), SPEC, None).splitlines()
    assert [line.strip() for line in lines[2:]] == ["over 99%", "50%", "under 1%"]
