"""Blocks, dates and the order of results."""

import numpy as np
import pytest

from nextrun import NextrunError

Y = 'y = { goal = "max" }\n[sheet]\n'


@pytest.mark.parametrize(
    "dates",
    [
        ("01/02/2024", "13/02/2024"),
        ("2/1/24", "2/13/24"),
        ("1.2.2024", "13.2.2024"),
        ("1 Feb 2024", "February 13th 2024"),
        ("2024/2/1", "20240213"),
        ("45323", "45335"),
    ],
)
def test_a_column_settles_its_dates(lab, sheet, dates):
    campaign = lab(Y + 'date = "Date"')
    campaign.record(sheet("x,y,Date\n1,1,{}\n2,2,{}\n3,3,\n".format(*dates)))
    assert campaign.runs()["date (sheet)"].tolist()[:2] == ["2024-02-01", "2024-02-13"]
    np.testing.assert_array_equal(campaign.surrogates().runs.dates, [19754, 19766, np.nan])
    assert campaign.record(campaign.runs()).unchanged == 3


def test_a_date_in_doubt_is_refused_until_the_file_says(lab, sheet):
    campaign, doubtful = lab(Y + 'date = "made"'), sheet("x,y,Made\n1,1,01/02/2024 2:30 PM\n")
    with pytest.raises(NextrunError, match="day_first"):
        campaign.record(doubtful)
    with pytest.raises(NextrunError, match="not a date"):
        campaign.record([{"x": 1, "y": 1, "made": "Monday"}])
    lab(Y + 'date = "made"\nday_first = false').record(doubtful)
    assert campaign.runs().made[0] == "2024-01-02T14:30:00"
    assert campaign.record([{"run": 1, "made": "2024-02-01 14:30"}], correct=True).updated == (1,)


def test_earlier_extras_count_and_a_blank_sheet_asks_for_them(lab, sheet):
    old = sheet("x,y,Lot,Batch,Date\n1,1,a,7,01/02/2024\n2,2,A,7,13/02/2024\n3,3,a,,14/02/2024\n")
    lab(Y).record(old)
    campaign = lab(Y + 'blocks = ["lot", "batch"]\ndate = "date"')
    campaign.record([{"x": 4, "y": 4, "LOT": "new", "batch": 8}])
    runs = campaign.surrogates().runs
    assert runs.blocks["lot"].tolist() == ["a", "a", "a", "new"]
    assert runs.blocks["batch"].tolist() == ["7", "7", "", "8"]
    assert runs.dates[:3].tolist() == [19754, 19766, 19767]
    assert campaign.record(old).unchanged == 3
    blank = campaign.as_sheet(campaign.suggest(1), blank=True)
    campaign.record(blank.assign(**{"y": 1, "lot": "b", "batch (sheet)": 9, "date (sheet)": "2024-02-15"}))
    runs = campaign.surrogates().runs
    assert (runs.blocks["lot"][4], runs.blocks["batch"][4], runs.dates[4]) == ("b", "9", 19768)


def test_runs_are_in_the_order_of_their_first_results(lab):
    campaign = lab(Y)
    campaign.suggest(3)
    for run in (3, 1, 2):
        campaign.record([{"run": run, "y": run}])
    campaign.record([{"run": 3, "y": 9}], correct=True)
    assert campaign.surrogates().runs.recorded.argsort().tolist() == [2, 0, 1]
