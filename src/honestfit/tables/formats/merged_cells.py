"""Merged cells, whose value a workbook stores only in the first of the rows that they span."""

import io
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook

from honestfit.arrays import Ints

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merged(NamedTuple):
    """A merged cell's first column, and its first and last rows, all counted from 0."""

    column: int
    top: int
    bottom: int


def filled_down(grid: pl.DataFrame, merged: Sequence[Merged], first_column: int) -> pl.DataFrame:
    """Repeat each merged cell in its rows. The grid starts at the sheet's `first_column`."""
    columns = grid.get_columns()
    sources: dict[int, Ints] = {}  # for each column, the row that each row takes its value from
    for column, top, bottom in merged:
        if bottom > top and 0 <= (index := column - first_column) < grid.width:
            if index not in sources:
                sources[index] = np.arange(grid.height)
            sources[index][top : bottom + 1] = top
    for index, rows in sources.items():
        columns[index] = columns[index].gather(rows)
    return pl.DataFrame(columns)


def merged_in_xls(content: bytes, sheet: str) -> list[Merged]:
    """Return the merged cells of a sheet in an .xls file."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    ranges = book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges or []
    return [Merged(column, top, bottom) for (top, column), (bottom, _) in ranges]


def merged_in_ods(xml: bytes, sheet: str) -> list[Merged]:
    """Return the merged cells of a sheet, from the content.xml of an OpenDocument file."""
    merged, current, row = [], None, 0
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            current, row = element.get(f"{_ODS}name"), 0
        elif event == "end" and element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element if current == sheet else ():
                if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    merged.append(Merged(column, row, row + span - 1))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()
    return merged
