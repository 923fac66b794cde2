import pytest

from nextrun import capacity
from nextrun.sheets import Upload, read_text

CLEAN = "temperature (°C),solvent,yield\n80.5,MeOH,61.25\n100,None,7\n120,NA,0.5\n"
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": HEADER + '\n"80,5",MeOH,"61,25"\n100,None,7\n120,NA,"0,5"\n',
    "spaces after separators": CLEAN.replace(",", ", "),
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "title rows": "Screening, second try\n\ntemperature,25\n" + CLEAN,
    "a row of units": "temperature,solvent,yield\n[degC],-,%\n" + BODY,
    "a row of types": f"{HEADER}\nDATA,DATA,DATA\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "the header again": CLEAN.replace("\n120", f"\n{HEADER}\n120"),
    "totals": CLEAN + "Mean (n=3),,22.9\nMax,,61.25\n",
    "a footer": CLEAN + "Exported by the plate reader\n",
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "other headers": " TEMPERATURE / deg C ,Solvent:,Yield %\n" + BODY,
    "units in names": "temperature_degC,solvent,yield_pct\n" + BODY,
    "levels in another case": CLEAN.replace("MeOH", " meoh\u00a0"),
    "units in cells": HEADER + "\n80.5 °C,MeOH,61.25%\n100℃,None,7 %\n１２０,NA,.5\n",
}


def assert_clean(results):
    assert results.settings["temperature"].tolist() == [80.5, 100, 120]
    assert results.settings["solvent"].tolist() == ["MeOH", "None", "NA"]
    assert results.outcomes["yield"].tolist() == [61.25, 7, 0.5]
    assert not results.extras


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_reads_the_same(read, way):
    assert_clean(read(SAVED[way]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_usual_encodings(read, encoding):
    assert_clean(read(Upload("runs.csv", CLEAN.encode(encoding))))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('[parameters]\nflow = { range = [1, 2], unit = "µL/m²" }\n', "cp1252"),
        ("run,Temp (°C),flow (µL),J (mA/cm²)\n1,2,3,4\n", "cp1252"),
        ("Temp (°C),y\n1,2\n", "mac-roman"),
        ("온도,수율\n1,2\n", "cp949"),
        ("Lösung;Ausbeute\nÄther;3\n", "cp1252"),
        ("温度,収率,溶媒\n1,2,水\n", "cp932"),
        ("温度,产率,溶剂\n1,2,甲醇\n", "gbk"),
        ("температура;выход\n1;2\n", "cp1251"),
        ("διαλύτης;απόδοση\n1;2\n", "cp1253"),
        ("çözücü;sıcaklık;basınç\n1;2;3\n", "cp1254"),
        ("stężenie;wydajność\n" + "1;2\n" * 3000, "cp1250"),
        ("teplota;čas;výtěžek\n1;2;3\n", "cp1250"),
        ("T (°C),y\n" + "1.5,2.25\n" * 3000, "cp1252"),
        ("溫度,產率,溶劑\n1,2,甲醇\n", "big5"),
        ("a,b\n1,2\n" * 50_000 + "3,é\n", "utf-8"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_text_comes_back_as_it_was_typed(text, encoding):
    assert read_text(Upload("any.txt", text.replace("\n", "\r\n").encode(encoding))) == text


POLISH = "temperature (°C);solvent;yield;note\n30;THF;5;\n40;THF;7;mętna próbka\n"


def test_a_legacy_code_page_is_named(read):
    results, notes = read(Upload("runs.csv", POLISH.encode("cp1250"))), []
    assert results.extras["note"][1] == "mętna próbka"
    read_text(Upload("lab.toml", POLISH.encode("cp1250")), notes=notes)
    for (note,) in (results.notes, notes):
        assert "1250" in note
        assert "'mętna'" in note
    assert "1252" in read(Upload("runs.csv", CLEAN.encode("cp1252"))).notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_letters_that_are_certain_need_no_note(read, encoding):
    assert not read(Upload("runs.csv", POLISH.encode(encoding))).notes


def test_a_separator_line_is_believed(read, spec_with):
    results = read(
        "sep=;\nT, °C;y, %\n1,5;2,5\n", spec_with({"T": {"range": [0, 9]}}, {"y": {"goal": "max"}})
    )
    assert (results.settings["T"][0], results.outcomes["y"][0]) == (1.5, 2.5)


@pytest.mark.parametrize("text", [POLISH.replace("40;THF", "40;żywica"), "stężenie;wydajność\n1;2\n"])
def test_a_refusal_names_the_code_page_as_a_possible_cause(refusal, text):
    assert "which alphabet" in str(refusal(Upload("runs.csv", text.encode("cp1250"))))


def test_the_suffix_is_not_trusted(read, workbook):
    assert_clean(read(Upload("runs.xls", CLEAN.encode())))
    book = workbook(Runs=[line.split(",") for line in CLEAN.splitlines()])
    assert_clean(read(Upload("runs.csv", book.data)))


def test_rows_are_counted_as_in_a_spreadsheet(read):
    results = read(f"Title\n\n{HEADER}\n80,THF,1\n\n90,THF,2\nTotal,,3\n")
    assert results.place(1) == "runs.csv, row 6"
    assert "row 7" in results.notes[0]


def test_a_level_or_a_name_is_not_taken_for_a_total(read, spec_with):
    spec = spec_with({"pooling": {"values": ["mean", "sum"]}})
    assert len(read("pooling,yield\nmean,1\nsum,2\n", spec)) == 2
    assert len(read(f"by,{HEADER}\nMax,70,THF,1\nAna,80,THF,1\nMax,90,THF,2\n")) == 3


@pytest.mark.parametrize("label", ["Total B", "Max", "Mean"])
def test_a_row_that_may_be_a_run_or_a_summary_is_a_question(read, refusal, spec_with, label):
    text = f"sample,{HEADER}\nA,80,THF,1\nB,90,THF,2\n{label},90,THF,2\n"
    assert f"row 4: '{label}' may be a run" in str(refusal(text))
    assert read(text, spec_with(rows={label: "run"})).row.tolist() == [2, 3, 4]
    assert read(text, spec_with(rows={label: "skip"})).row.tolist() == [2, 3]


def test_a_summary_that_adds_up_or_lacks_a_setting_is_no_question(read, spec_with):
    spec = spec_with({"x": {"range": [0, 9]}})
    for footer in ["Mean,2,15\nSD,1.4,7.1", "Total,4,30", "Max,,20"]:
        results = read(f"sample,x,yield\nA,1,10\nB,3,20\n{footer}\n", spec)
        assert results.row.tolist() == [2, 3]
        assert "Left out row" in results.notes[0]


def test_a_first_run_without_numbers_is_not_taken_for_units(read, spec_with):
    results = read("grade,yield\nA,failed\nK,5\n", spec_with({"grade": {"values": ["A", "K"]}}))
    assert results.status.tolist() == ["failed", None]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (
            b"temperature,solvent,yield\n80,5,THF,61\n90,THF,2\n",
            "more cells than the 3 of the header in row 2",
        ),
        (b"temperature,solvent,yield,note\n80,THF,61,5,\n90,THF,2,\n", "more cells"),
        (b'temperature,solvent,yield,note\n80,THF,6,"2 inch\n90,THF,2,\n', "quotation mark"),
        (b"<html><table>", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(32)) * 9, "as text"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b'[{"temperature": 3', "JSON"),
        (b"a,b\n1,2\n", "none of the columns"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(refusal, data, words):
    assert words in str(refusal(Upload("runs.csv", data)))


def test_a_missing_file_and_a_folder_are_named(refusal, tmp_path):
    assert "no file" in str(refusal(tmp_path / "nowhere.csv"))
    assert "Cannot read" in str(refusal(tmp_path))


def test_limits(refusal, tmp_path):
    assert "limit of 100,000" in str(refusal(HEADER + "\n" + "1,THF,2\n" * (capacity.MAX_RUNS + 5_000)))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(capacity.MAX_SHEET_BYTES + 1)
    assert "limit of 100,000,000" in str(refusal(tmp_path / "huge.csv"))
