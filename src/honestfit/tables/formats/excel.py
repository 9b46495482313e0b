"""Opening one sheet of a workbook as a table."""

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Ints
from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.tables.formats.file_bytes import FileBytes
from honestfit.tables.formats.workbook import Sheet, Workbook, text_rows
from honestfit.tables.inference.footer import TAIL_ROWS, count_footer
from honestfit.tables.inference.header import HEAD_ROWS, Header, find_header
from honestfit.tables.limits import EXACT_FLOATS
from honestfit.tables.needs import Needs
from honestfit.tables.parts import HeldPart, RawTable, RowsSkipped
from honestfit.tables.values.mixed import numbers_beside_text
from honestfit.tables.values.words import PADDING

# A spreadsheet stores a duration as a date, counted from the start of 1900 or of 1904.
_NEAR_DAY_ZERO = r"^(?:1899|1900|1904)-[0-9]{2}-[0-9]{2} "
_MILLISECONDS_PER_YEAR = 366 * 86_400_000


def open_excel(file: FileBytes, options: ReadOptions, needs: Needs) -> RawTable:
    """Choose a sheet, find the table in it, and keep as numbers the columns stored as numbers."""
    book = Workbook(file, options.memory_bytes)
    sheet, notes = book.choose(options.sheet, needs.named)
    if not sheet.loaded.width:
        raise InputError(f"Sheet {sheet.name!r} of {file.name} is empty. Choose another.")
    grid = book.grids(sheet)
    pairs = zip(grid("string"), grid("float"), strict=True)
    text = pl.DataFrame([_with_all_digits(*pair) for pair in pairs])
    skipped = options.skip_rows or 0
    header = find_header(text_rows(text[skipped:].head(HEAD_ROWS)), file.name, options, needs.named)
    rows, footer_notes = _data_rows(
        text, skipped + header.first_row, header, options, needs.every_row
    )
    place = f"{file.name} (sheet {sheet.name!r})"
    filled = np.flatnonzero(_filled_rows(text))
    _check_formulas(rows, filled, sheet, header.names, needs.spelled_as(header.names), place)

    cells = {}
    for index, name in enumerate(header.names):
        column = text[rows, index]
        if column.str.contains(_NEAR_DAY_ZERO).any():
            column = _as_durations(column, grid("duration")[rows, index])
        # Only a stored number or truth value can be loaded as true or false.
        is_number = grid("boolean")[rows, index].is_not_null() & ~column.is_in(["true", "false"])
        cells[name] = _typed(column, is_number.fill_null(False), options.decimal)
    numeric = frozenset(name for name, column in cells.items() if column.dtype.is_numeric())
    parts = HeldPart(len(rows), cells, place, rows + 1).split()
    return RawTable(
        file.name, header.names, parts, notes + header.notes + footer_notes, "sheet", numeric
    )


def _data_rows(
    text: pl.DataFrame, first: int, header: Header, options: ReadOptions, every_row: bool
) -> tuple[Ints, list[str]]:
    """Return the positions of the rows of data, from `first` down to the footer, and notes."""
    body = text[first:]
    filled = _filled_rows(body)
    end = int(np.flatnonzero(filled)[-1]) + 1 if filled.any() else 0
    tail = text_rows(body[:end].tail(2 * (TAIL_ROWS + (options.skip_footer or 0))))
    footer, notes = count_footer(tail, header, options.skip_footer)
    kept = np.flatnonzero(filled[: end - footer])
    spanned = int(kept[-1]) + 1 if len(kept) else 0
    if every_row or body.width == 1:
        kept = np.arange(spanned)
    if empty := spanned - len(kept):
        notes.append(RowsSkipped(f"Skipped {counted(empty, 'empty row')}."))
    return first + kept, notes


def _filled_rows(text: pl.DataFrame) -> Bools:
    """Mark the rows that have any text."""
    has_text = pl.all().str.strip_chars(PADDING).fill_null("") != ""
    return text.select(pl.any_horizontal(has_text)).to_series().to_numpy()


def _check_formulas(
    rows: Ints, filled: Ints, sheet: Sheet, names: list[str], needs: Needs, place: str
) -> None:
    """Refuse a used cell whose formula has no stored value, since it is neither a gap nor 0."""
    cells = sheet.uncalculated()
    # Rows of nothing but such formulas look empty. One, below all the others, is a row of totals.
    unseen = np.setdiff1d(cells[:, 0], filled)
    unseen = unseen[unseen >= rows[0]] if len(rows) else unseen
    if len(unseen) > 1 or (len(unseen) and len(rows) and unseen[0] < rows[-1]):
        rows = np.union1d(rows, unseen)
    for row, column in cells[np.isin(cells[:, 0], rows)].tolist():
        if 0 <= column < len(names) and needs.uses(name := names[column]):
            raise InputError(
                f"Column {name!r} has a formula with no stored value in row {row + 1:,} of "
                f"{place}. Open the file in a spreadsheet program and save it, which calculates "
                "the formulas, or leave the column out with --drop."
            )


def _with_all_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that the library rounds away when it turns a number into text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)


def _as_durations(text: pl.Series, spans: pl.Series) -> pl.Series:
    """Write stored times and durations as hours, minutes and seconds, unless they are dates."""
    milliseconds = spans.dt.total_milliseconds()
    if (milliseconds.abs() > _MILLISECONDS_PER_YEAR).any():
        return text.str.strip_prefix("1899-12-31 ")
    written = [None if span is None else _clock(span) for span in milliseconds]
    return pl.Series(written, dtype=pl.String).fill_null(text)


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(abs(milliseconds), 60_000)
    sign = "-" if milliseconds < 0 else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}".removesuffix(".000")


def _typed(text: pl.Series, is_number: pl.Series, decimal: str | None) -> pl.Series:
    """Return numbers if every filled cell is stored as one, and otherwise text."""
    if not is_number.any() or is_number.sum() < text.count():
        return numbers_beside_text(text, is_number, decimal)
    numbers = text.cast(pl.Float64)
    is_whole = (numbers == numbers.floor()) & (numbers.abs() < EXACT_FLOATS)
    return numbers.cast(pl.Int64) if is_whole.all() else numbers
