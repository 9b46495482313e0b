"""Opening one sheet of a workbook."""

from typing import Any, Literal

import fastexcel
import numpy as np
import polars as pl

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.tables import limits
from honestfit.tables.formats.blobs import Blob
from honestfit.tables.inference.edges import HEAD_ROWS, TAIL_ROWS, count_footer, find_top, trimmed
from honestfit.tables.names import loose, matching, some_of
from honestfit.tables.parts import HeldPart, RawTable, damaged
from honestfit.tables.values.words import PADDING


def open_excel(blob: Blob, options: ReadOptions, named: set[str], every_row: bool) -> RawTable:
    try:
        book = fastexcel.read_excel(blob.read(0, blob.size))
        sheet, text, notes = _choose(book, blob.name, options.sheet, named)
        limits.check_width(text.width, blob.name)
        numbers = _load(book, sheet, "float")
    except (KeyboardInterrupt, InputError):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise damaged(blob.name, "an Excel workbook", error) from error
    skipped = options.skip_rows or 0
    grid = pl.DataFrame([_exact(*pair) for pair in zip(text, numbers, strict=True)])[skipped:]
    top = find_top(_rows(grid.head(HEAD_ROWS)), blob.name, options, named)
    grid = grid[top.first_row :]
    filled = np.zeros(grid.height, dtype=bool)
    for column in grid:
        filled |= (column.str.strip_chars(PADDING).fill_null("") != "").to_numpy()
    end = int(np.flatnonzero(filled)[-1]) + 1 if filled.any() else 0
    tail = _rows(grid[:end].tail(TAIL_ROWS + 2 * (options.skip_footer or 0)))
    footer, footer_notes = count_footer(tail, top, options.skip_footer)
    kept = np.flatnonzero(filled[: end - footer] | (grid.width == 1))
    if every_row and len(kept):
        kept = np.arange(kept[0], kept[-1] + 1)
    if empty := (int(kept[-1]) + 1 - len(kept) if len(kept) else 0):
        footer_notes.append(f"Skipped {counted(empty, 'empty row')}.")
    cells = dict(zip(top.names, grid[kept], strict=True))
    row_numbers = kept + skipped + top.first_row + 1
    part = HeldPart(len(kept), cells, f"{blob.name} (sheet {sheet!r})", row_numbers)
    return RawTable(blob.name, top.names, part.split(), notes + top.notes + footer_notes)


def _load(book: Any, sheet: str, dtype: Literal["string", "float"]) -> pl.DataFrame:
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)
    return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()


def _choose(
    book: Any, table: str, asked: str | int | None, named: set[str]
) -> tuple[str, pl.DataFrame, list[str]]:
    """The sheet asked for; else the one with most of the named columns; else the largest."""
    sheets: list[str] = book.sheet_names
    if asked is not None:
        found = matching(sheets, str(asked))
        if not found and str(asked).isdecimal() and 1 <= int(asked) <= len(sheets):
            found = [sheets[int(asked) - 1]]
        if not found:
            raise InputError(f"{table} has no sheet {asked!r} (--sheet). It has {some_of(sheets)}.")
        return found[0], _load(book, found[0], "string"), []
    texts = {sheet: _load(book, sheet, "string") for sheet in sheets}
    filled = [sheet for sheet in sheets if texts[sheet].height]
    if not filled:
        raise InputError(f"{table} is empty. Give a table with rows and columns.")
    wanted = set(map(loose, named))

    def merit(sheet: str) -> tuple[int, int]:
        rows = _rows(texts[sheet].head(TAIL_ROWS))
        names = max(len(wanted.intersection(map(loose, row))) for row in rows)
        return names, texts[sheet].height * texts[sheet].width

    best = max(filled, key=merit)
    others = [sheet for sheet in filled if sheet != best]
    notes = [f"Read sheet {best!r}, not {some_of(others)} (--sheet)."] if others else []
    return best, texts[best], notes


def _exact(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The library rounds numbers that it turns into text, and dates a bare time of day."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    exact = numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)
    return exact.str.strip_prefix("1899-12-31 ")


def _rows(grid: pl.DataFrame) -> list[list[str]]:
    return [trimmed(row) for row in grid.fill_null("").iter_rows()]
