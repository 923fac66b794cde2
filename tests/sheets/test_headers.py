import pytest

from nextrun.sheets import same_unit


@pytest.mark.parametrize(
    "spellings",
    [
        ["°C", "degC", "deg C", "℃", "ºC", "C", "Celsius", "°c"],
        ["µL/min", "uL/min", "ul / min", "μL min-1", "µL·min⁻¹", "UL/MIN", "uL per minute"],
        ["kg/m3", "kg/m³", "kg m^-3"],
        ["M", "mol/L"],
        ["W/(m K)", "W/m·K", "W m-1 K-1"],
        ["g/L", "mg/mL", "kg/m³"],
        ["cP", "mPa s"],
        ["kΩ", "kohm", "KOhm"],
        ["mol%", "mol %"],
        ["MPa", "mpa", "MPA"],
        ["widgets", "Widgets"],
    ],
)
def test_spellings_of_one_unit(spellings):
    assert all(same_unit(spellings[0], other) for other in spellings)


@pytest.mark.parametrize(
    "pair",
    [
        "°C K",
        "°C °F",
        "mM mm",
        "M mM",
        "MPa mPa",
        "min h",
        "m2 m3",
        "mol% wt%",
        "g/L L/g",
        "mg g",
        "mg/100g mg/g",
        "mΩ MΩ",
        "mohm Mohm",
        "mSv MSv",
        "mL ML",
        "mS ms",
        "nm Nm",
        "W/(m·K) W·K/m",
        "g/(L/h) g/L/h",
        "g/g mol/mol",
        "Hz rpm",
        "9**9**9 g",
    ],
)
def test_different_units(pair):
    assert not same_unit(*pair.split())


def test_an_exact_header_wins(read, spec_with):
    spec = spec_with({"T": {"range": [0, 9]}, "t": {"range": [0, 9]}}, {"Strength (Mean)": {"goal": "max"}})
    results = read("t,T,Strength (Std),strength (mean)\n1,2,3,4\n", spec)
    assert {name: values[0] for name, values in results.settings.items()} == {"t": 1, "T": 2}
    assert results.outcomes["Strength (Mean)"].tolist() == [4]
    assert list(results.extras) == ["Strength (Std)"]


@pytest.mark.parametrize("header", ["yield (Std)", "yield (predicted)", "yield_predicted", "Yield SD"])
def test_a_spread_or_a_prediction_is_never_the_measurement(read, header):
    assert not read(f"run,status,{header}\n1,,5\n").outcomes


def test_predictions_and_formulas_are_dropped(read, spec_with):
    spec = spec_with(
        outcomes={"yield": {"goal": "max"}, "cost": {"goal": "min", "formula": "2 * temperature"}}
    )
    results = read("run,yield,yield_predicted,yield_sd,cost,p_feasible\n1,2,3,4,5,1\n", spec)
    assert (list(results.outcomes), results.extras) == (["yield"], {})


def test_the_labs_own_standard_deviation_is_kept(read):
    assert read("run,yield,yield_sd\n1,51,0.37\n").extras["yield_sd"].tolist() == [0.37]


def test_other_and_earlier_names(read, spec_with):
    spec = spec_with(outcomes={"y": {"goal": "max", "columns": ["Ausbeute"]}, "z": {"was": "zed"}})
    results = read("run,AUSBEUTE (g),zed\n1,2,3\n", spec)
    assert {name: values[0] for name, values in results.outcomes.items()} == {"y": 2, "z": 3}


@pytest.mark.parametrize("header", ["temperature (K)", "Temperature in K", "temperature\nK"])
def test_another_unit_is_refused(refusal, header):
    first, *units = header.split("\n")
    text = f"{first},solvent,yield\n" + "".join(f"{unit},,\n" for unit in units) + "300,THF,1\n"
    assert "the unit is K, but temperature is in °C" in str(refusal(text))


def test_a_listed_header_does_not_excuse_its_unit(refusal, spec_with):
    spec = spec_with({"heat": {"range": [1, 2], "unit": "K", "columns": ["Temp [degC]"]}})
    assert "the unit is degC" in str(refusal("Temp [degC],yield\n1,2\n", spec))


def test_the_header_in_the_right_unit_is_taken(read):
    results = read("temperature (K),temperature (°C),solvent,yield\n300,27,THF,1\n")
    assert results.settings["temperature"].tolist() == [27]


def test_two_headers_for_one_column(read, refusal):
    assert "column B ('yield') may mean 'yield'" in str(refusal("run,yield,yield\n1,2,3\n"))
    assert read("run,yield,yield\n1,,3\n").outcomes["yield"].tolist() == [3]
    assert "may be meant as 'yield'" in str(refusal([{"run": 1, "yield": 2}, {"run": 2, "Yield": 3}]))


@pytest.mark.parametrize(
    "text",
    [
        "run,yeild,status\n1,5,\n",
        "run,yield,Isolated yield\n1,,5\n",
        "run,yield,Yield (%)\n1,,5\n",
        "run,temprature,yield\n1,80,5\n",
        "run,temperature_K,yield\n1,300,5\n",
        "run,yield,staus\n1,5,failed\n",
    ],
)
def test_a_misspelt_header_is_not_kept_as_an_extra(refusal, text):
    assert "this may be meant as" in str(refusal(text))


def test_a_look_alike_can_be_declared_an_extra(read, spec_with):
    assert list(read("run,field,status\n1,5,failed\n", spec_with(extras=["field"])).extras) == ["field"]


def test_numbers_under_no_known_outcome_are_refused(refusal):
    assert "no column for 'yield'" in str(refusal("run,Ausbeute\n1,5\n"))


def test_a_missing_outcome_is_mentioned(read, spec_with):
    spec = spec_with(outcomes={"yield": {"goal": "max"}, "energy": {"goal": "min"}})
    assert "no column for 'energy'" in read("run,yield,kWh\n1,5,6\n", spec).notes[0]


def test_a_column_that_looks_like_a_status_is_pointed_out(read, refusal):
    assert 'status = "Pass/Fail"' in read("run,yield,Pass/Fail\n1,,0\n").notes[0]
    assert 'status = "Pass/Fail"' in str(refusal("run,Pass/Fail\n1,0\n"))


def test_our_own_export_gives_back_only_what_was_recorded(read):
    text = "run,status,batch,date,yield,run (sheet),yield (earlier),Yield (SD)\n1,done,1,2024-03-01,,7,5,2\n"
    assert list(read(text).extras) == ["run (sheet)", "yield (earlier)", "Yield (SD)"]


def test_the_labs_run_column_is_set_aside_but_ours_is_not(read, refusal, spec_with):
    old = "Run,temperature,solvent,yield\nA1,80,THF,5\n"
    assert 'extras = ["Run"]' in str(refusal(old))
    spec = spec_with(extras=["Run"])
    assert [values.tolist() for values in read(old, spec).extras.values()] == [["A1"]]
    assert read("run,temperature,solvent,yield,status,note\n3,80,THF,5,,\n", spec).run.tolist() == [3]


def test_a_word_in_brackets_is_not_called_a_unit(read, refusal, spec_with):
    text = "temperature,solvent,Yield (isolated)\n80,THF,85\n"
    assert 'columns = ["Yield (isolated)"]' in str(refusal(text))
    spec = spec_with(outcomes={"yield": {"goal": "max", "unit": "%", "columns": ["Yield (isolated)"]}})
    assert read(text, spec).outcomes["yield"].tolist() == [85]
