"""Random numbers, written as in many countries, are read as themselves or refused."""

import csv
import io
import random
from decimal import Decimal

from nextrun.errors import NextrunError
from nextrun.sheets import Upload

LOCALES = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " "), (",", "\u00a0")]
NAMES = ["a", "b", "y"]


def column(rng, count):
    """Three decimals and whole thousands are frequent, since they are the ones that look alike."""
    places = rng.choice([0, 0, 1, 2, 3, 3, 3, 4])
    size = 10 ** (rng.choice([1, 3, 4, 5, 7]) + places)
    numbers = [Decimal(rng.randrange(-size // 4, size)).scaleb(-places) for _ in range(count)]
    return [number.normalize() for number in numbers] if rng.random() < 0.3 else numbers


def source(rng, rows, layout, workbook):
    if layout == "dicts":
        return [dict(zip(NAMES, row, strict=True)) for row in rows]
    rows = [*rng.choice([[], [["Trial 3"], []]]), NAMES, *rows]
    if layout == "xlsx":
        return workbook(Runs=rows)
    text = io.StringIO()
    csv.writer(text, delimiter=layout, quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])).writerows(rows)
    return Upload("runs.csv", text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def test_no_number_is_stored_as_another(read, spec_with, workbook):
    rng, unaided = random.Random(0), 0
    shape = {name: {"range": [0, 1]} for name in "ab"}, {"y": {"goal": "max"}}
    specs = {mark: spec_with(*shape, decimal=mark) for mark in (None, ".", ",")}
    for _ in range(400):
        (mark, group), count = rng.choice(LOCALES), rng.randint(1, 5)
        columns = [column(rng, count) for _ in NAMES]
        spelling = str.maketrans({".": mark, ",": group})
        rows = [[f"{number:,f}".translate(spelling) for number in row] for row in zip(*columns, strict=True)]
        layout = rng.choice([",", ";", ";", "\t", "|", "dicts", "xlsx"])
        written = source(rng, rows, layout, workbook)
        # Unless told otherwise, 1.250 between commas or from a program is what a program means by it.
        for stated in [mark] if group == "." and layout in (",", "dicts") else [mark, None]:
            try:
                results = read(written, specs[stated])
            except NextrunError as error:
                assert stated is None and "two ways" in str(error), (rows, layout)
                continue
            unaided += stated is None
            found = [values.tolist() for values in (results.settings | results.outcomes).values()]
            assert found == [list(map(float, numbers)) for numbers in columns], (rows, layout, stated)
    assert unaided > 250
