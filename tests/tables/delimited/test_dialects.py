"""Random tables, written in random dialects, read back equal."""

import csv
import datetime
import gzip
import io
import random

import pytest
from tables.support import read, values

WORDS = ["north", "São Paulo", "a,b", "c;d", 'say "hi"', "two\nlines", "it's", "NA", "x|y", "€uro"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]


def random_column(rng, kind, rows, decimal):
    """The values, and their text."""
    if kind == "word":
        cells = ["north", *rng.choices(WORDS, k=rows - 1)]
        return cells, cells
    if kind == "date":
        days = [19_010, *(rng.randrange(25_000) for _ in range(rows - 1))]  # the first is an 18th
        pattern, epoch = rng.choice(DATE_FORMATS), datetime.date(1970, 1, 1)
        return days, [(epoch + datetime.timedelta(day)).strftime(pattern) for day in days]
    digits, grouping = rng.choice([0, 2]), rng.choice(["", ","])
    numbers = [round(rng.uniform(-1e5, 1e5), digits) for _ in range(rows)]
    marks = str.maketrans(".,", ",." if decimal == "," else ".,")
    texts = [f"{value:{grouping * bool(digits)}.{digits}f}".translate(marks) for value in numbers]
    if kind == "gappy":
        for row in rng.sample(range(1, rows), rows // 4):
            numbers[row], texts[row] = None, rng.choice(["", "NA", "?"])
    return numbers, texts


@pytest.mark.parametrize("seed", range(80))
def test_round_trip(file, seed):
    rng = random.Random(seed)
    rows, decimal = rng.choice([1, 2, 3, 8, 40, 150]), rng.choice(".,")
    kinds = ["number", *rng.choices(["number", "gappy", "word", "date"], k=rng.randint(1, 5))]
    rng.shuffle(kinds)
    columns = {f"col {j}": random_column(rng, kind, rows, decimal) for j, kind in enumerate(kinds)}
    text = io.StringIO(newline="")
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    trailing = [""] * rng.choice([0, 0, 1])
    writer.writerows(rng.choice([[], [], [["Report"], []]]))
    writer.writerow([*columns, *trailing])
    for row in zip(*(texts for _, texts in columns.values()), strict=True):
        writer.writerows([[*row, *trailing]] + [[]] * (rng.random() < 0.02))
    writer.writerows(rng.choice([[], [], [[], ["Source: our own"]]]))
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    path = file(gzip.compress(content) if rng.random() < 0.2 else content)
    source = read(path, memory=rng.choice([32_000, 10**9]))  # parts of 250 bytes, or one part
    assert values(source) == {name: cells for name, (cells, _) in columns.items()}


def test_plain_ascii_needs_no_note(file):
    assert read(file("a,b\n1,x\n2,y\n")).notes == ()
