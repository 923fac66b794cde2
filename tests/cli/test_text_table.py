"""Tables as the terminal shows them."""

import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from nextrun import Campaign
from nextrun.wording import estimate_text


@pytest.fixture
def table(cli, monkeypatch):
    """Records rows, and gives what `runs` prints on a terminal of that width, or into a pipe."""
    Path("c.toml").write_text(
        '[parameters]\nx = { range = [0, 1], unit = "bar" }\n[outcomes]\ny = { goal = "max" }'
    )

    def printed(rows, width=None):
        with Campaign("c.toml") as campaign:
            campaign.record([{"x": 0.5, "y": 1, **row} for row in rows])
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: width is not None)
        return cli("runs", "c.toml").out

    return printed


@pytest.mark.parametrize("width", [10, 40, 80, None])
def test_no_number_is_cut_at_any_width(table, width):
    rows = [{f"c{i}": size * (i + 1) for i in range(30)} for size in (1234567.000001, 1e-9 / 3)]
    text = table(rows, width)
    for run, row in enumerate(rows, 1):
        words = [
            word for line in text.splitlines() if line.split()[:1] == [str(run)] for word in line.split()
        ]
        assert {repr(value) for value in row.values()} <= set(words)
    if width is None:
        assert len(text.splitlines()) == 5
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
    assert estimate_text(mean, spread) == text


def test_decimal_points_line_up_and_units_stand_under_the_names(table):
    names, units, _, *lines = table([{"y": y} for y in (-120.5, 7.0, 0.125)]).splitlines()
    start = lines[0].index("-120.5")
    assert [line[start:] for line in lines] == ["-120.5", "   7", "   0.125"]
    assert units.index(")") == names.index("x")


def test_text_stays_text_and_lines_up(table):
    notes = ["[red]x[/] :smile:", "温度", "two\nlines\x07end"]
    lines = table([{"note": note, "last": 1} for note in notes]).splitlines()[3:]
    assert all(map(str.__contains__, lines, ["[red]x[/] :smile:", "温度", "two lines end"]))
    assert len({cell_len(line) for line in lines}) == 1


def test_a_chance_is_never_shown_as_certain(cli, reactor):
    assert "100%" not in cli("predict", reactor, "earlier.csv").out
    Path(reactor).write_text(Path(reactor).read_text("utf-8").replace("max = 0.5", "max = 1e6"), "utf-8")
    assert "over 99%" in cli("predict", reactor, "earlier.csv").out
