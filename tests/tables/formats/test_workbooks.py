"""Workbooks as people keep them."""

import datetime
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from tables.support import read, said, values

from honestfit.errors import InputError
from honestfit.tables.needs import Needs

ROWS = [["x", "y"], *([k + 0.5, 900 + k] for k in range(12))]


@pytest.fixture
def book(tmp_path):
    """Write `rows` as the first sheet, then let `edit` change the sheet and the workbook."""

    def write(rows, edit=lambda sheet, workbook: None):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
            sheet = workbook.add_worksheet("data")
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
            edit(sheet, workbook)
        return tmp_path / "t.xlsx"

    return write


def test_merged_cells_fill_their_rows_and_a_merged_title_is_skipped(book):
    def merge(sheet, workbook):
        sheet.merge_range("B1:D1", "Yields by site")
        sheet.merge_range("B3:B4", "north")
        sheet.merge_range("B5:B7", "south")
        sheet.merge_range("C3:C5", 7)

    rows = [[], ["site", "rain", "y"], *([None, None, k] for k in range(5))]
    assert values(read(book(rows, merge))) == {
        "site": ["north", "north", "south", "south", "south"],
        "rain": [7, 7, 7, None, None],
        "y": [0, 1, 2, 3, 4],
    }


def test_a_hidden_sheet_is_read_only_on_request(book):
    def hide_a_larger_one(sheet, workbook):
        old = workbook.add_worksheet("old")
        for index, row in enumerate(ROWS + ROWS[1:]):
            old.write_row(index, 0, row)
        old.hide()

    path = book(ROWS, hide_a_larger_one)
    assert (read(path, Needs(target="y")).rows, read(path, sheet="old").rows) == (12, 24)


@pytest.mark.parametrize("stored", [0, ""])
def test_a_formula_that_was_never_calculated_is_refused(book, stored):
    def add(sheet, workbook):
        sheet.write("D1", "twice")
        for row in range(2, 14):
            sheet.write_formula(f"D{row}", f"=2*B{row}", None, stored)

    path = book(ROWS, add)
    with pytest.raises(InputError, match="'twice' has a formula with no stored value in row 2"):
        read(path)
    assert read(path, Needs(ignored=frozenset(["twice"]))).rows == 12


def test_calculated_formulas_are_values(book):
    def add(sheet, workbook):
        sheet.write_formula("B2", "=1-1", None, 0)
        sheet.write_formula("B3", "=1+1", None, 2)

    assert values(read(book(ROWS, add)))["x"][:2] == [0, 2]


def test_durations_are_hours(book):
    def add(sheet, workbook):
        style = workbook.add_format({"num_format": "[h]:mm:ss"})
        for row, hours in enumerate([10.5, 36, 2000.25], 1):
            sheet.write_number(
                row, 1, datetime.timedelta(hours=hours) / datetime.timedelta(1), style
            )

    assert values(read(book(ROWS[:4], add)))["x"] == [10.5, 36, 2000.25]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ([950, "1.050", 980.5, "2.100"], {}, [950, 1050, 980.5, 2100]),
        ([950, "1,050", 980, "2,100"], {}, [950, 1050, 980, 2100]),
        ([2, "1,050", 1.125, "2,100"], {}, [2, 1.05, 1.125, 2.1]),
        ([2.125, "1,5", 3, "n/a"], {}, [2.125, 1.5, 3, None]),
        ([2.125, 1.375, "n/a", 3.625], {"decimal": ","}, [2.125, 1.375, None, 3.625]),
    ],
)
def test_text_beside_stored_numbers(book, cells, options, expected):
    rows = [["k", "x"], *enumerate(cells)]
    assert values(read(book(rows), **options))["x"] == expected
    assert values(read({"x": cells}, **options))["x"] == expected


@pytest.mark.parametrize(
    "notes",
    [
        [["Source: our survey"]],
        [[], ["Notes"], *([f"{k}) revised"] for k in range(8)), ["2026-03-01"]],
        [[], ["Prepared by", "J. Smith"], ["Checked", "no"]],
    ],
)
def test_footnotes_are_skipped(book, notes):
    assert values(read(book(ROWS + notes))) == values(read(book(ROWS)))


def test_a_footnote_that_is_not_recognised_points_to_the_option(book):
    with pytest.raises(InputError, match="--skip-footer"):
        read(book([*ROWS, ["provisional", 3]]))


def test_blank_rows_under_the_header_are_rows_to_predict(book):
    path = book([ROWS[0], [], ROWS[1], [], ROWS[2]])
    assert values(read(path, Needs(every_row=True)))["x"] == [None, 0.5, None, 1.5]


def test_a_far_cell_is_refused_unless_its_sheet_is_unused(book):
    def on_another_sheet(sheet, workbook):
        other = workbook.add_worksheet("scratch")
        other.write("A1", 1)
        other.write("XFD1048576", 1)

    assert "scratch" in said(read(book(ROWS, on_another_sheet)))
    with pytest.raises(InputError, match="XFD1048576"):
        read(book(ROWS, lambda sheet, workbook: sheet.write("XFD1048576", 1)))


def test_another_kind_of_document_is_not_called_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.docx", "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    with pytest.raises(InputError, match="not a workbook"):
        read(tmp_path / "t.docx")


@pytest.mark.parametrize("name", ["merged.xls", "merged.ods"])
def test_merged_cells_fill_their_rows_in_other_formats(name):
    """The table starts at B3 of the second sheet, and the first has a merged cell of its own."""
    assert values(read(Path(__file__).with_name(name), Needs(target="y"))) == {
        "site": ["north", "north", "south", "south", "south"],
        "rain": [7, 7, 7, None, None],
        "y": [0, 1, 2, 3, 4],
    }


def test_a_sheet_is_demanded_only_of_the_main_table(file):
    path = file("x,y\n1,2\n3,4\n")
    assert read(path, Needs({"x": "number"}), sheet="data").rows == 2
    with pytest.raises(InputError, match="not a workbook"):
        read(path, Needs(target="y"), sheet="data")
