"""Tables as surveys, databases and spreadsheets export them."""

import openpyxl
import pytest
from tables.support import read, said, values

from honestfit.errors import InputError

CLEAN = {"x": [row + 0.5 for row in range(20)], "y": [row % 7 for row in range(20)]}
ROWS = list(zip(*CLEAN.values(), strict=True))


def lines(form):
    return "".join(form.format(*row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        'x,y\nHow old?,Score\n"{""Id"":""Q1""}","{""Id"":""Q2""}"\n' + lines("{},{}"),
        " x | y\n---+---\n" + lines(" {} | {}") + "(20 rows)\n",
        "x,y\n" + lines('="{}",{}'),
    ],
    ids=["survey", "database", "guarded digits"],
)
def test_exports_read_as_the_clean_table(file, text):
    assert values(read(file(text))) == CLEAN


def test_a_repeated_header_is_named(file):
    with pytest.raises(InputError, match=r"line 22 .* header seems to be repeated"):
        read(file(2 * ("x,y\n" + lines("{},{}"))))


def test_notes_beside_a_table_are_skipped(tmp_path):
    book = openpyxl.Workbook()
    for row in [list(CLEAN), *ROWS]:
        book.active.append(row)
    book.active["D3"], book.active["E3"] = "mean", 2.85
    book.save(tmp_path / "t.xlsx")
    source = read(tmp_path / "t.xlsx")
    assert values(source) == CLEAN
    assert "notes beside the table" in said(source)
