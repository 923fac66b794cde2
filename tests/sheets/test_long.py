import pytest

from nextrun.sheets import Upload, long_layout, read_tables, widen


def table(*lines):
    return read_tables(Upload("export.csv", "\n".join(lines).encode()))[0]


def test_a_long_table_is_recognized_and_widened_with_no_campaign():
    long = table(
        "Sample ID,T,Test,Time (h),Result,Units",
        *(f"A,50,Released,{time},{10 * time},%" for time in (1, 2)),
        *(f"A,50,Hardness,,{reading},N" for reading in (5, 6)),
        "B,60,Hardness,,7,N",
    )
    layout = long_layout(long)
    assert layout.id == "Sample ID"
    assert layout.long.model_dump() == {"name": "Test", "value": "Result", "unit": "Units", "at": "Time (h)"}
    wide = widen(long, layout)
    assert dict(zip(wide.headers, wide.columns, strict=True)) == {
        "Sample ID": ["A", "B"],
        "T": ["50", "60"],
        "Released_1 (%)": ["10", ""],
        "Released_2 (%)": ["20", ""],
        "Hardness 1 (N)": ["5", "7"],
        "Hardness 2 (N)": ["6", ""],
    }


@pytest.mark.parametrize(
    "lines",
    [
        ["Sample,Test,T,Result", "1,a,50,3", "2,b,60,4"],
        ["Batch,Compound,Concentration,Yield", "1,a,5,30", "1,b,6,40", "2,a,7,50", "2,b,8,60"],
    ],
)
def test_a_wide_table_is_not_taken_for_a_long_one(lines):
    assert long_layout(table(*lines)) is None
