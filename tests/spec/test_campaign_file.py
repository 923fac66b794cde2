"""The campaign file as people save and type it."""

import re

import pytest

from nextrun import NextrunError
from nextrun.loader import load_spec, parse_spec

FILE = """\
seed = 7  # the lab’s “lucky” number
rules = ["temperature + 0.5 * pressure <= 170", "not (solvent == 'THF' and temperature > 66)"]

[parameters]
temperature = { range = [-20, 150], step = 0.5, unit = "°C", per_batch = true }
pressure = { range = [20,80], unit = "bar", max_change = 5 }
minutes = { values = [30, 5, 10] }
solvent = { values = ["MeOH", "THF", "1,4-dioxane"], descriptors = "tables/new.csv" }

[outcomes]
yield = { goal = "max", unit = "%", noise = 1.0 }
cost = { goal = "min", formula = "3 * pressure + 0.1 * minutes", columns = ["Kosten (€)"] }
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/new.csv").write_text('name,polarity\nTHF,4\nMeOH,5.1\n"1,4-dioxane",4.8\n')
    return tmp_path / "reactor.toml"


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode(),
        FILE.encode("utf-8-sig"),
        FILE.replace("\n", "\r\n").encode("utf-16"),
        FILE.replace("\n", "\r\n").encode("cp1252"),
        FILE.replace("\n", "\r").encode(),
        FILE.replace("'THF'", "‘THF’").encode(),
        FILE.replace("tables/new", "tables\\\\new").encode(),
        FILE.replace('"tables/new.csv"', "'tables\\new.csv'").encode(),
    ],
    ids=range(8),
)
def test_every_way_of_saving_gives_the_same_campaign(path, saved):
    path.write_bytes(saved)
    spec, clean = load_spec(path), parse_spec(FILE, path.parent)
    assert (spec.parameters, spec.outcomes, spec.seed) == (clean.parameters, clean.outcomes, 7)
    temperature, _, minutes, _ = spec.parameters
    assert (temperature.range, temperature.unit, temperature.per_batch) == ((-20, 150), "°C", True)
    assert minutes.values == (5, 10, 30)
    assert spec.descriptors["solvent"].tolist() == [[5.1], [4], [4.8]]
    assert spec.files == (path.parent / "tables/new.csv",)
    assert spec.rules[1].names == ("temperature", "solvent")


@pytest.mark.parametrize(
    ("right", "wrong", "line", "advice"),
    [
        ("step = 0.5", "step = 0,5", 5, "decimal point"),
        ("step = 0.5", "step = .5", 5, "digit on each side"),
        ("[30, 5, 10]", "[0,5, 1,25]", 7, "reads two ways"),
        ("[30, 5, 10]", "[1,000]", 7, "between thousands"),
        ('"max"', "“max”", 11, "straight quotes"),
        ('"bar"', '"bar”', 6, "straight quotes"),
        ('"bar"', '"bar', 6, "never closed"),
        ("-20", "−20", 5, "hyphen"),
        ("seed = 7", "seed\u00a0= 7", 1, "invisible"),
        ("true", "True", 5, "lower case"),
        ("tables/new", "tables\\old", 8, "single quotes"),
        pytest.param("150", "9" * 5000, 5, "too large", id="digits"),
        ('"max"', "max", 11, "goes in quotes"),
        ("minutes = {", "hold time = {", 7, "name with spaces"),
        ("minutes = {", "durée = {", 7, "accents"),
        ("minutes = {", "minutes: {", 7, "colon"),
        ("minutes = {", "pressure = {", 7, "twice"),
        ("[30, 5, 10] }", "[30, 5, 10],\n}", 7, "same line"),
        ("[30, 5, 10] }", "[30, 5, 10], }", 7, "Remove the comma"),
        ("[30, 5, 10]", "[30 min, 5]", 7, "unit"),
        ("seed = 7", "seed = 7 repeats = true", 1, "one key on each line"),
    ],
)
def test_bad_toml_gets_its_line_and_a_remedy(path, right, wrong, line, advice):
    path.write_text(FILE.replace(right, wrong), encoding="utf-8")
    with pytest.raises(NextrunError, match=f"reactor.toml, line {line}: .*{advice}") as error:
        load_spec(path)
    assert error.value.faults[0].row == line


@pytest.mark.parametrize(
    "line",
    [
        "storage = postgresql://ann:hunter2@db/lab",
        'storage = ["postgresql://ann:hunter2@db/lab"]',
        'storag = "postgresql://ann:hunter2@db/lab"',
    ],
)
def test_no_error_shows_a_password(path, line):
    with pytest.raises(NextrunError) as error:
        parse_spec(f"{line}\n{FILE}", path.parent)
    assert "hunter2" not in f"{error.value} {error.value.faults}"


def test_storage_comes_from_the_environment_first_and_is_not_kept(path, monkeypatch):
    text = f'storage = "postgresql://ann:hunter2@db/lab"\n{FILE}'
    spec = parse_spec(text, path.parent)
    assert spec.storage == "postgresql://ann:hunter2@db/lab"
    assert "hunter2" not in repr(spec)
    monkeypatch.setenv("NEXTRUN_STORAGE", "elsewhere.db")
    assert parse_spec(text, path.parent).storage == "elsewhere.db"


@pytest.mark.parametrize("section", ["outcomes", "method"])
def test_a_key_below_a_section_is_sent_to_the_top(path, section):
    text = FILE + ("[method]\n" if section == "method" else "") + "repeats = true\n"
    with pytest.raises(NextrunError, match=f"{section}.repeats: Move 'repeats' to the top"):
        parse_spec(text, path.parent)


@pytest.mark.parametrize("key", ["storage", "candidates"])
def test_a_backslash_that_toml_takes_for_an_escape_is_refused(path, key):
    with pytest.raises(NextrunError, match=f"{key}: .*single quotes"):
        parse_spec(f'{key} = "data\\new"\n{FILE}', path.parent)


@pytest.mark.parametrize("before", ["seed = ", "[-20, ", "step = ", "values = [", "noise = "])
@pytest.mark.parametrize("huge", ["9" * 400, "0x" + "f" * 5000], ids=["decimal", "hexadecimal"])
def test_a_huge_integer_is_named(path, before, huge):
    text = re.sub(re.escape(before) + r"[\d.]+", before + huge, FILE)
    with pytest.raises(NextrunError, match=r"(seed|range|step|values|noise): The number is too large"):
        parse_spec(text, path.parent)


def test_a_huge_integer_in_a_dict_is_named(make_spec):
    with pytest.raises(NextrunError, match=r"outcomes\.y\.max: The number is too large"):
        make_spec(outcomes={"y": {"max": -(10**5000)}})


def test_each_file_in_a_code_page_is_named(path):
    words = "žluťoučký čisticí prostředek"
    text = FILE.replace("1,4-dioxane", words)
    tables = {
        "tables/new.csv": f"name,polarity\nTHF,4\nMeOH,5.1\n{words},4.8\n",
        "stock.csv": f"temperature,pressure,minutes,solvent\n20,30,5,{words}\n",
        path.name: f'candidates = "stock.csv"\n{text}',
    }
    for encoding, expected in (("utf-8", []), ("cp1250", ["reactor.toml", "new.csv", "stock.csv"])):
        for name, content in tables.items():
            (path.parent / name).write_text(content, encoding=encoding)
        assert [note.split()[0] for note in load_spec(path).notes] == expected


def test_what_is_not_a_campaign_file_is_refused(path):
    for source, message in [
        (path, "no campaign file"),
        (path.with_suffix(".db"), "not a campaign"),
        (3, "a dict"),
    ]:
        with pytest.raises(NextrunError, match=message):
            load_spec(source)
    with pytest.raises(NextrunError, match=r"Add a section \[parameters\]"):
        parse_spec("", path.parent)
    with pytest.raises(NextrunError, match="too deeply"):
        parse_spec("rules = " + "[" * 5000, path.parent)
