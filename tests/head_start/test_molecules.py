"""Levels from a file, and descriptors from SMILES."""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nextrun import Campaign, NextrunError

ALCOHOLS = ["C" * length + "O" for length in range(1, 13)]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)


@pytest.fixture
def rdkit(need):
    need(find_spec("rdkit"), "RDKit (the extra 'molecules')")


def campaign(text=None, **entry):
    if text is not None:
        Path("levels.csv").write_text(text, encoding="utf-8")
    parameters = {"ligand": {"values": "levels.csv"} | entry}
    return Campaign({"parameters": parameters, "outcomes": {"y": {"goal": "max"}}, "seed": 0}, ":memory:")


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("name,price\nXPhos,3\nSPhos,4\n", ("XPhos", "SPhos")),
        (",name\n0,XPhos\n1,SPhos\n", ("XPhos", "SPhos")),
        ("price,Ligand\n3,XPhos\n4,SPhos\n", ("XPhos", "SPhos")),
        ("No.,Phosphine\n1,XPhos\n2,SPhos\n", ("XPhos", "SPhos")),
        ("CAS,Price,Short name\n564483-18-7,3,XPhos\n657408-07-6,4,SPhos\n", ("XPhos", "SPhos")),
        ("class,Phosphine\nbiaryl,XPhos\nbiaryl,SPhos\n", ("XPhos", "SPhos")),
        ("ID,ligand_name\nL1,XPhos\nL2,SPhos\n", ("XPhos", "SPhos")),
        ("code,price\nL1,3\nL2,4\n", ("L1", "L2")),
        ("size,comment\n1,small\n2,large\n", (1, 2)),
        ("ligand\n1a\n2a\n", ("1a", "2a")),
        ("ligand;price\n10;1\n2,5;1\n", (2.5, 10)),
        ('name,price\n"1,4-dioxane",3\nTHF,4\n', ("1,4-dioxane", "THF")),
    ],
)
def test_levels_come_from_the_column_that_names_them(text, levels):
    assert campaign(text).spec.parameters[0].values == levels


def test_a_column_of_levels_that_is_in_doubt_is_asked_about():
    with pytest.raises(NextrunError, match="under 'mass' or 'phosphine'"):
        campaign("mass,phosphine\n476.7,XPhos\n410.5,SPhos\n")
    assert campaign(columns=["mass"]).spec.parameters[0].values == (410.5, 476.7)


def test_a_dataframe_gives_levels_and_not_its_headers():
    assert campaign(values=pd.DataFrame({"name": ["a", "b"]})).spec.parameters[0].values == ("a", "b")


def test_a_bare_list_says_that_its_first_row_was_taken_for_a_header(caplog):
    campaign("XPhos\nSPhos\nPPh3\n")
    assert "Read 'XPhos' in levels.csv as a header" in caplog.text


def test_a_level_that_is_added_to_the_file_is_taken_in():
    Path("levels.csv").write_text("ligand\na\nb\n")
    Path("c.toml").write_text('parameters.ligand.values = "levels.csv"\noutcomes.y.goal = "max"')
    screen = Campaign("c.toml")
    screen.suggest(2)
    Path("levels.csv").write_text("ligand\na\nb\nc\n")
    assert screen.suggest(1)["ligand"].tolist() == ["c"]


@pytest.mark.parametrize(
    ("text", "smiles", "message"),
    [
        ("name,SMILES\na,CCO\nb,C1CC\n", "SMILES", r"levels\.csv, row 3 \(b\): 'C1CC' is not a valid SMILES"),
        ("name,SMILES\na,CCO\nb,CC O\n", "SMILES", "row 3 .*'CC O' is not a valid"),
        ("name,SMILES\na,\nb,CC\n", "SMILES", r"row 2 \(a\): there is no SMILES"),
        ("name,SMILES\na,C\na,CC\n", "SMILES", "row 3.*'a' is also in row 2"),
        ("name,SMILES\n,C\nb,CC\n", "SMILES", "row 2.*there is no name"),
        ("name,SMILE\na,C\nb,CC\n", "SMILES", "no column 'SMILES'.*Did you mean 'SMILE'"),
        ("SMILES\nCCO\nc1cccc1\n", True, "row 3: 'c1cccc1' is not a valid"),
        ("CO\nCCO\nCCCO\n", True, "starts with a molecule"),
    ],
)
def test_a_bad_row_is_named(rdkit, text, smiles, message):
    with pytest.raises(NextrunError, match=message):
        campaign(text, smiles=smiles)


@pytest.mark.parametrize("text", ["water", "0.5", "reactor.toml"])
def test_only_a_sheet_s_name_is_taken_for_a_file_of_levels(text):
    Path("reactor.toml").write_text('seed = 1\nstorage = "postgresql://lab:hunter2@db/runs"')
    with pytest.raises(NextrunError, match="It must be a list"):
        campaign(values=text)


def test_a_header_needs_a_file():
    with pytest.raises(NextrunError, match="write smiles = true"):
        campaign(values=ALCOHOLS, smiles="SMILES")


def test_without_rdkit_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(NextrunError, match=r'pip install "\.\[molecules\]"'):
        campaign(values=ALCOHOLS, smiles=True)


def test_signs_that_csv_files_also_use_stay_in_a_smiles(rdkit):
    molecules = ("C/C=C\\C", "N#CC", "[Na+].[OH-]", "C[C@H](N)O", "C/C=C/C")
    assert campaign("\n".join(["SMILES", *molecules]), smiles=True).spec.parameters[0].values == molecules


@pytest.mark.parametrize("values", [["CCO"], ["CCO", "OCC"], ["C[C@H](N)O", "C[C@@H](N)O"]])
def test_molecules_that_no_descriptor_tells_apart_are_plain_levels(rdkit, values):
    assert sorted(campaign(values=values, smiles=True).suggest(len(values))["ligand"]) == sorted(values)


def test_molecules_that_were_never_run_are_predicted_from_their_like(rdkit):
    text = "id,SMILES\n" + "".join(f"{i},{smiles}\n" for i, smiles in enumerate(ALCOHOLS))
    screen = campaign(text, smiles="SMILES")
    screen.record([{"ligand": str(i), "y": i} for i in (0, 2, 3, 5, 6, 8, 9, 11)])
    predicted = screen.predict(pd.DataFrame({"ligand": ["1", "4", "7", "10"]}))["y_predicted"]
    assert predicted.is_monotonic_increasing and predicted.iloc[-1] - predicted.iloc[0] > 4


ADDITIVES = {"none": "", "pyridine": "c1ccncc1", "aniline": "Nc1ccccc1", "urea": "NC(N)=O"}


@pytest.mark.parametrize(
    ("smiles", "control"), [("SMILES", "none"), ("SMILES", "ligand-free"), (True, "None"), ({}, "none")]
)
def test_a_control_is_a_level_among_molecules(rdkit, smiles, control):
    levels = [control, *list(ADDITIVES.values() if smiles is True else ADDITIVES)[1:]]
    table = pd.DataFrame({"SMILES": ADDITIVES.values(), "name": levels})
    screen = campaign(values=table if smiles == "SMILES" else levels, smiles=smiles or ADDITIVES)
    screen.record({"ligand": levels * 2, "y": [2, 1.2, 0.8, 1, 2.05, 1.25, 0.75, 1.05]})
    assert screen.spec.descriptors["ligand"][:, -1].tolist() == [1, 0, 0, 0]
    assert screen.predict({"ligand": [control]})["y_predicted"].iloc[0] == pytest.approx(2, abs=0.2)


def test_a_level_that_a_table_of_smiles_lacks_is_named(rdkit, caplog):
    campaign(values=["urea", "aniline", "DMAP"], smiles=ADDITIVES)
    assert "no SMILES for 'DMAP'" in caplog.text


def test_a_large_library_is_described_once_and_a_damaged_cache_does_no_harm(rdkit):
    library = [f"{'C' * a}N{'C' * b}O" for a in range(1, 16) for b in range(1, 16)]
    first = campaign(values=library, smiles=True).spec.descriptors["ligand"]
    (kept,) = Path("cache").rglob("*.npy")
    np.save(kept, 2 * first)
    np.testing.assert_array_equal(campaign(values=library, smiles=True).spec.descriptors["ligand"], 2 * first)
    kept.write_bytes(b"spoilt")
    np.testing.assert_array_equal(campaign(values=library, smiles=True).spec.descriptors["ligand"], first)
