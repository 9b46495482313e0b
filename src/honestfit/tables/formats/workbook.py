"""A workbook's sheets as grids of text, and the choice of the sheet to read."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import fastexcel
import numpy as np
import polars as pl

from honestfit.arrays import Ints
from honestfit.errors import InputError
from honestfit.tables import limits
from honestfit.tables.errors import damaged_file, unsupported_file
from honestfit.tables.formats.file_bytes import FileBytes
from honestfit.tables.formats.merged_cells import Merged, filled_down, merged_in_ods, merged_in_xls
from honestfit.tables.formats.workbook_xml import WORKBOOK, SheetFacts, sheet_facts
from honestfit.tables.inference.footer import TAIL_ROWS
from honestfit.tables.inference.text_rows import trimmed
from honestfit.tables.names import matching, normalised, some_of

CellType = Literal["string", "float", "boolean", "duration"]
_NO_FACTS = SheetFacts(0, 0, 0, "", [], np.empty((0, 2), dtype=np.int64))
_ODS_CONTENT = "content.xml"


@dataclass(frozen=True, eq=False)
class Sheet:
    """One sheet. Its grid starts at the first row, and at the first column that has a cell."""

    name: str
    loaded: Any  # by the library, as text
    facts: SheetFacts

    @property
    def first_column(self) -> int:
        return int(self.loaded.selected_columns[0].absolute_index)

    def merit(self, wanted: set[str]) -> tuple[bool, bool, int, int]:
        """Rank the sheet: it has a named column, is visible, has more named columns, is larger."""
        rows = text_rows(pl.DataFrame(self.loaded).head(TAIL_ROWS))
        names = max(len(wanted.intersection(map(normalised, row))) for row in rows)
        size = self.loaded.height * self.loaded.width
        return names > 0, self.loaded.visible == "visible", names, size

    def uncalculated(self) -> Ints:
        """Return the grid's rows and columns of the formulas that have no stored value."""
        return np.asarray(self.facts.uncalculated - [0, self.first_column])


class Workbook:
    """An Excel or OpenDocument file."""

    def __init__(self, file: FileBytes, memory: int) -> None:
        self.name, self._content = file.name, file.read(0, file.size)
        with self._reading():
            self._facts = self._look_inside(self._content, memory)
            self._book = fastexcel.read_excel(self._content)

    def choose(self, asked: str | int | None, named: set[str]) -> tuple[Sheet, list[str]]:
        """Return the sheet asked for, or else that of most merit, and notes on the choice."""
        names: list[str] = self._book.sheet_names
        if asked is not None:
            return self._sheet(self._find(names, str(asked))), []
        sparse = [name for name, facts in self._facts.items() if facts.is_too_sparse]
        sheets = [self._sheet(name) for name in names if name not in sparse]
        wanted = set(map(normalised, named))
        merits = {sheet: sheet.merit(wanted) for sheet in sheets if sheet.loaded.height}
        best = max(merits, key=merits.__getitem__, default=None)
        for name in sparse:  # such a sheet cannot be loaded, so refuse it if it may be the table
            lacks_columns = best is None or (wanted and not merits[best][0])
            if lacks_columns or (best and self._facts[name].filled >= best.facts.filled):
                raise self._too_sparse(name)
        if best is None:
            raise InputError(f"{self.name} is empty. Give a table with rows and columns.")
        others = [sheet.name for sheet in merits if sheet is not best] + sparse
        if not others:
            return best, []
        which = "sheet" if best.loaded.visible == "visible" else "the hidden sheet"
        return best, [f"Read {which} {best.name!r}, not {some_of(others)} (--sheet)."]

    def grids(self, sheet: Sheet) -> Callable[[CellType], pl.DataFrame]:
        """Return a function that gives the sheet's cells as a type, or null where they are not.

        A merged cell fills the rows that it spans. Each type is loaded only once.
        """
        with self._reading():
            merged = self._merged(sheet)

        @cache
        def grid(cell_type: CellType) -> pl.DataFrame:
            loaded = sheet.loaded if cell_type == "string" else self._load(sheet.name, cell_type)
            return filled_down(pl.DataFrame(loaded), merged, sheet.first_column)

        return grid

    def _merged(self, sheet: Sheet) -> list[Merged]:
        if not self._content.startswith(b"PK"):
            return merged_in_xls(self._content, sheet.name)
        with zipfile.ZipFile(io.BytesIO(self._content)) as archive:
            if _ODS_CONTENT in archive.namelist():
                return merged_in_ods(archive.read(_ODS_CONTENT), sheet.name)
        return sheet.facts.merged

    def _look_inside(self, content: bytes, memory: int) -> dict[str, SheetFacts]:
        """Refuse other documents in a workbook's wrapping, and return the facts on each sheet."""
        if not content.startswith(b"PK"):
            if "EncryptedPackage".encode("utf-16-le") in content:
                raise InputError(f"{self.name} has a password. Save a copy without it.")
            return {}
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = set(archive.namelist())
            if members.isdisjoint([WORKBOOK, "xl/workbook.bin", _ODS_CONTENT]):
                raise InputError(
                    f"{self.name} is a zip archive or a document, and not a workbook. Unpack it, "
                    "or save the table as CSV, Excel or Parquet."
                )
            if sum(each.file_size for each in archive.infolist()) > memory:
                raise InputError(
                    f"{self.name} unpacks to more than --memory allows. Raise that, or save the "
                    "table as CSV or Parquet, which are read in pieces."
                )
            return sheet_facts(archive) if WORKBOOK in members else {}

    def _find(self, names: list[str], asked: str) -> str:
        """Return the sheet that `asked` names, or numbers from 1."""
        if found := matching(names, asked):
            return found[0]
        if asked.isdecimal() and 1 <= int(asked) <= len(names):
            return names[int(asked) - 1]
        raise InputError(f"{self.name} has no sheet {asked!r} (--sheet). It has {some_of(names)}.")

    def _sheet(self, name: str) -> Sheet:
        facts = self._facts.get(name, _NO_FACTS)
        if facts.is_too_sparse:
            raise self._too_sparse(name)
        return Sheet(name, self._load(name, "string"), facts)

    def _load(self, name: str, cell_type: CellType) -> Any:
        with self._reading():
            loaded = self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes=cell_type)
        limits.check_width(loaded.width, self.name)
        return loaded

    def _too_sparse(self, name: str) -> InputError:
        return InputError(
            f"Sheet {name!r} of {self.name} has a cell at {self._facts[name].farthest}, far from "
            "the others. Delete that cell, or choose another sheet with --sheet."
        )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Report any failure of the enclosed reading as an InputError."""
        try:
            yield
        except (KeyboardInterrupt, InputError):
            raise
        except zipfile.BadZipFile as error:
            raise damaged_file(self.name, "an Excel workbook", error) from error
        except BaseException as error:  # a panic in the Rust reader is no Exception
            raise unsupported_file(self.name, "an Excel workbook", error) from error


def text_rows(grid: pl.DataFrame) -> list[list[str]]:
    """Return the grid's rows as trimmed text, with empty text for an empty cell."""
    return [trimmed(row) for row in grid.fill_null("").iter_rows()]
