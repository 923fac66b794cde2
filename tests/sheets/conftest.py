import io

import pytest
import xlsxwriter

from nextrun.errors import NextrunError
from nextrun.loader import load_spec
from nextrun.sheets import Upload, read_results


@pytest.fixture
def spec_with():
    """A small campaign. The keywords replace its parameters or outcomes, or are its [sheet] section."""

    def build(parameters=None, outcomes=None, **sheet):
        usual = {
            "temperature": {"range": [20, 150], "unit": "°C"},
            "solvent": {"values": ["MeOH", "THF", "None", "NA"]},
        }
        outcomes = outcomes or {"yield": {"goal": "max", "unit": "%"}}
        return load_spec({"parameters": parameters or usual, "outcomes": outcomes, "sheet": sheet})

    return build


@pytest.fixture
def read(spec_with):
    """Reads text as a CSV file, and anything else as it is."""

    def run(source, spec=None, **options):
        source = Upload("runs.csv", source.encode()) if isinstance(source, str) else source
        return read_results(source, spec or spec_with(), **options)

    return run


@pytest.fixture
def refusal(read):
    def run(*arguments, **options):
        with pytest.raises(NextrunError) as caught:
            read(*arguments, **options)
        return caught.value

    return run


@pytest.fixture
def workbook():
    """An xlsx file from rows by sheet name. A cell may be (value, number format)."""

    def build(edit=None, **sheets):
        data = io.BytesIO()
        with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for i, row in enumerate(rows):
                    for j, cell in enumerate(row):
                        value, code = cell if isinstance(cell, tuple) else (cell, None)
                        sheet.write(i, j, value, code and book.add_format({"num_format": code}))
            if edit:
                edit(sheet)
        return Upload("runs.xlsx", data.getvalue())

    return build
