"""What the XML of an .xlsx file says about a sheet, and the cell reader leaves out.

The reader gives a merged range's value only in its first cell, gives nothing for a formula that was
never calculated, and allocates every cell between a sheet's corners, however few are filled.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import polars as pl

from honestfit.arrays import Ints
from honestfit.tables.formats.merged_cells import Merged

WORKBOOK = "xl/workbook.xml"
_PIECE_BYTES = 2**22
# Patterns in a sheet's XML. A tag may have a namespace prefix.
_CELL = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["'][A-Z]{1,3}[0-9]{1,9}["']"""
_FILLED = rf"{_CELL}(?:[^>]*[^/>])?>\s*<[^/]"
_FORMULA = rf"{_CELL}[^>]*>\s*<(?:\w+:)?f(?:\s[^>]*/>|(?:\s[^>]*)?>[^<]*</(?:\w+:)?f>)"
_FORMULA_AND_VALUE = rf"{_FORMULA}\s*(?:<(?:\w+:)?v>[^<]*)?"
_ADDRESS = r"""\sr=["']([A-Z]+[0-9]+)"""
_MERGED = r"""mergeCell\s+ref=["'][A-Z]{1,3}[0-9]{1,9}:[A-Z]{1,3}[0-9]{1,9}"""

# A sheet is refused if it spans more cells or columns than this, and hardly any are filled.
_SMALL_AREA, _FEW_COLUMNS, _LEAST_FILLED = 5_000_000, 1_000, 0.01


@dataclass(frozen=True, eq=False)
class SheetFacts:
    """The extent of a sheet, its merged cells, and its formulas that were never calculated."""

    filled: int  # the number of cells that have a value
    height: int  # down to the last filled cell
    width: int
    farthest: str  # the address of the cell that stretches it most
    merged: list[Merged]
    uncalculated: Ints  # (cells, 2): the row and column, from 0, of formulas with no stored value

    @property
    def is_too_sparse(self) -> bool:
        area = self.height * self.width
        is_large = area > _SMALL_AREA or self.width > _FEW_COLUMNS
        return is_large and self.filled < _LEAST_FILLED * area


def sheet_facts(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    """Return the facts on each sheet, by its name."""
    workbook = archive.read(WORKBOOK)
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {each.get("Id"): posixpath.join("/xl", each.get("Target", "")) for each in relations}
    never_calculated = re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", workbook) is not None
    facts = {}
    for sheet in ElementTree.fromstring(workbook).iterfind(".//{*}sheet"):
        key = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        path = posixpath.normpath(paths.get(key, "/"))[1:]
        if path in archive.namelist():
            facts[sheet.get("name", "")] = _facts(_pieces(archive, path), never_calculated)
    return facts


def _pieces(archive: zipfile.ZipFile, path: str) -> Iterator[pl.Series]:
    """Yield the sheet's XML in pieces that end with a row, each as a series of one text."""
    rest = b""
    with archive.open(path) as stream:
        while step := stream.read(_PIECE_BYTES):
            whole, end, later = step.rpartition(b"row>")
            if end:
                yield pl.Series([(rest + whole + end).decode("latin-1")])
                rest = b""
            rest += later
    yield pl.Series([rest.decode("latin-1")])


def _facts(pieces: Iterator[pl.Series], never_calculated: bool) -> SheetFacts:
    """Scan a sheet's XML. With `never_calculated`, the file asks to be calculated on opening."""
    filled, corner, farthest = 0, np.zeros(2, dtype=np.int64), (0, "A1")
    ranges, blank, zero, formulas = [], [], [], 0
    for xml in pieces:
        addresses = _find_all(xml, _FILLED).str.extract(_ADDRESS)
        if len(addresses):
            reach = _positions(addresses) + 1
            filled, corner = filled + len(reach), np.maximum(corner, reach.max(axis=0))
            index = int(reach.prod(axis=1).argmax())
            farthest = max(farthest, (int(reach[index].prod()), addresses[index]))
        ranges.append(_find_all(xml, _MERGED))
        cells = _find_all(xml, _FORMULA_AND_VALUE)
        formulas += len(cells)
        # A formula whose result is empty text has the type "str".
        valueless = cells.str.ends_with(">") & ~cells.str.contains(r"""^[^>]*\st=["']str""")
        blank.append(cells.filter(valueless).str.extract(_ADDRESS))
        zero.append(cells.filter(cells.str.ends_with("v>0")).str.extract(_ADDRESS))
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate them on opening.
    if never_calculated and sum(map(len, zero)) == formulas:
        blank = zero
    height, width = corner.tolist()
    merged = _merged(pl.concat(ranges))
    return SheetFacts(filled, height, width, farthest[1], merged, _positions(pl.concat(blank)))


def _merged(ranges: pl.Series) -> list[Merged]:
    """Return the merged cells, from text that ends with a range such as B3:B7."""
    first = _positions(ranges.str.extract(r"([A-Z]+[0-9]+):")).tolist()
    last = _positions(ranges.str.extract(r":([A-Z]+[0-9]+)")).tolist()
    return [
        Merged(column, top, bottom) for (top, column), (bottom, _) in zip(first, last, strict=True)
    ]


def _find_all(xml: pl.Series, pattern: str) -> pl.Series:
    matches: pl.Series = xml.str.extract_all(pattern)[0]
    return matches


def _positions(addresses: pl.Series) -> Ints:
    """Turn addresses such as AB12 into rows and columns counted from 0."""
    letters = addresses.str.strip_chars_end("0123456789")
    numbers = {
        name: sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(name)))
        for name in letters.unique()
    }
    rows = addresses.str.extract(r"([0-9]+)").cast(pl.Int64)
    columns = letters.replace_strict(numbers, return_dtype=pl.Int64).cast(pl.Int64)
    return np.asarray(np.column_stack([rows.to_numpy(), columns.to_numpy()]) - 1)
