import numpy as np
import pandas as pd
import pytest

from nextrun.errors import NextrunError
from nextrun.sheets import Upload, read_descriptors, read_settings
from nextrun.spec import Parameter

SOLVENT = Parameter(name="solvent", values=("MeOH", "THF", "NA"))
TIME = Parameter(name="time", range=(1, 9), unit="h")
HUMIDITY = Parameter(name="humidity", range=(1, 9), context=True)


def upload(text):
    return Upload("table.csv", text.encode())


def test_settings_are_read_like_results():
    text = "Plate 3\nwell;Time [h];Solvent\nA1;1,5;thf\nA2;20;NA\n"
    settings = read_settings(upload(text), [TIME, SOLVENT, HUMIDITY])
    assert {name: values.tolist() for name, values in settings.items()} == {
        "time": [1.5, 20],
        "solvent": ["THF", "NA"],
    }


def test_dashes_under_the_header_are_units_unless_they_are_levels():
    assert read_settings(upload("time,solvent\n-,-\n1,THF\n"), [TIME, SOLVENT])["time"].tolist() == [1]
    signs = [Parameter(name=name, values=("-", "+")) for name in "ab"]
    assert read_settings(upload("a,b\n-,-\n+,-\n"), signs)["a"].tolist() == ["-", "+"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,solvent\n1,THF\n,THF\n", "row 3, column A ('time'): there is no value"),
        ("time,solvent,well\n1,THF,a\n,THF,\n", "there is no value"),
        ("time,solvent\n1,DMF\n", "'DMF' is not a level"),
        ("time,well\n1,A1\n", "no column for 'solvent'"),
        ("time,solvent\n", "no rows"),
    ],
)
def test_incomplete_settings_are_refused(text, words):
    with pytest.raises(NextrunError) as caught:
        read_settings(upload(text), [TIME, SOLVENT])
    assert words in str(caught.value)


def test_a_raw_descriptor_table():
    numbers = np.random.default_rng(0).normal(size=(4, 2000))
    frame = pd.DataFrame(numbers).add_prefix("d")
    frame.insert(0, "file_name", ["na", "water", "THF", "MeOH"])
    frame = frame.assign(smiles=["C", "O", "CO", "CCO"], charge=0, gappy=[1, 2, None, 4])
    assert np.array_equal(read_descriptors(upload(frame.to_csv(index=False)), SOLVENT), numbers[[3, 2, 0]])


def test_descriptors_may_name_the_levels_in_the_index_or_a_later_column():
    frame = pd.DataFrame({"mass": [32, 72, 5]}, index=["MeOH", "THF", "NA"])
    for source in (frame, upload("mass;solvent\n32,0;MeOH\n72;THF\n5;NA\n")):
        assert read_descriptors(source, SOLVENT).tolist() == [[32], [72], [5]]


def test_row_numbers_are_no_descriptor():
    text = ",name,mass\n0,MeOH,32\n1,THF,72\n2,NA,5\n"
    assert read_descriptors(upload(text), SOLVENT).shape == (3, 1)


def test_descriptors_may_have_numbers_for_headers():
    assert read_descriptors(upload(",0,1\nMeOH,1,0\nTHF,0,0\nNA,1,1\n"), SOLVENT).shape == (3, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,mass\nMeOH,1\nTHF,2\n", "no row for 'NA'"),
        ("name,mass\nMeOH,1\nTHF,2\nNA,3\nthf,4\n", "rows 3, 5"),
        ("name,mass\nMeOH,1\nTHF,1\nNA,1\n", "No column"),
        ("name;mass\nMeOH;1,250\nTHF;2\nNA;3\n", "two ways"),
    ],
)
def test_unusable_descriptors_are_refused(text, words):
    with pytest.raises(NextrunError, match=words):
        read_descriptors(upload(text), SOLVENT)
