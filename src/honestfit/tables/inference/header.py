"""Finding a table's header and its first row of data, below any titles and above any units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.tables import limits
from honestfit.tables.inference.text_rows import Row, filled_cells, quoted_rows
from honestfit.tables.names import normalised, usable_names
from honestfit.tables.parts import RowsSkipped
from honestfit.tables.values.words import is_value, is_word

HEAD_ROWS = 120  # the rows at the top of a file that are looked at
_MOST_UNIT_ROWS = 3  # surveys and data loggers describe their columns in several rows
_RULE = re.compile(r"-+\+[-+]+|={3,}")
_UNIT = re.compile(r"[(\[].*[)\]]|[$€£¥%]")


@dataclass(frozen=True, eq=False)
class Header:
    """What the first rows say about the table."""

    names: list[str]
    first_row: int  # the position of the first data row among the rows given
    numeric: list[int]  # positions of columns that mostly hold numbers or dates
    notes: list[str]


def find_header(head: Sequence[Row], table: str, options: ReadOptions, named: set[str]) -> Header:
    """Find the names and the first row of data in `head`, the first rows of a file.

    `named` holds the column names that the user has mentioned, which mark a row as the header.
    """
    positions = [position for position, row in enumerate(head) if any(row)]
    rows = [head[position] for position in positions]
    if not rows:
        raise InputError(f"{table} is empty. Give a table with rows and columns.")
    limits.check_width(max(map(len, rows)), table)
    shape = _DataShape(rows)
    top = shape.header_position() if options.skip_rows is None else 0
    has_header = options.header
    if has_header is None:
        has_header = shape.is_header(rows[top]) or _mentions(rows[top], named)
    notes: list[str] = []
    if top:
        notes.append(
            RowsSkipped(f"Skipped {quoted_rows(rows[:top])} above the table (--skip-rows).")
        )
    first = top + has_header
    if has_header and (units := list(takewhile(shape.is_units, rows[first:-1][:_MOST_UNIT_ROWS]))):
        notes.append(RowsSkipped(f"Skipped {quoted_rows(units)} under the header, as units."))
        first += len(units)
    if has_header:
        names = _header_names(rows[top], rows[first:], shape.width, table, notes)
    else:
        names = [f"V{position}" for position in range(1, shape.width + 1)]
        notes.append(f"Found no header, so the columns are V1 to V{shape.width} (--header).")
    names = usable_names(names, table, options.rename_duplicates)
    return Header(names, positions[first - 1] + 1 if first else 0, shape.numeric, notes)


class _DataShape:
    """What the rows of data look like, judged by the lower half of the top rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        # The titles and footnotes of a short table must not pass for its usual row.
        body = [row for row in rows if filled_cells(row) > 1 or any(map(is_value, row))] or rows
        body = body[len(body) // 2 if len(body) > 8 else 1 :] or body
        lengths = Counter(map(len, body))
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        self.usually_filled = sorted(map(filled_cells, body))[len(body) // 2]
        self.numeric = []  # the columns that mostly hold numbers or dates
        for column in range(self.width):
            cells = [row[column] for row in body[-24:] if column < len(row)]
            if (values := sum(map(is_value, cells))) and values >= sum(map(is_word, cells)):
                self.numeric.append(column)

    def header_position(self) -> int:
        """Find the header: the row with most names above the data, or else the first data."""
        rows = self.rows
        if not self.numeric:
            return next((index for index, row in enumerate(rows) if not self._is_title(row)), 0)
        data = next((index for index, row in enumerate(rows) if self._is_data(row)), len(rows))
        candidates = [index for index in range(data) if not self._is_title(rows[index])]
        if not candidates:
            # One word above two columns names the second of them, or both are one number.
            above = rows[data - 1] if data else []
            if self.width == 2 and len(above) == 1 and " " not in above[0]:
                return data - 1
            return min(data, len(rows) - 1)
        return max(candidates, key=lambda index: (self._header_score(rows[index]), -index))

    def is_header(self, row: Row) -> bool:
        """Say whether a row holds names, and is not the first row of data."""
        cells = self.in_numeric_columns(row)
        if len(row) == self.width - 1 and all(map(is_word, row)):
            return True
        if not any(map(is_value, cells)) or any(map(is_word, cells)):
            return True
        # Wide tables name their columns by year, and pandas numbers them from 0.
        last = self.rows[-1]
        if len(cells) > 1 and _are_years(cells) and cells == sorted(set(cells)):
            return not _are_years(self.in_numeric_columns(last))
        names = [cell for cell in row if cell]
        numbered = len(names) > 1 and names == [str(number) for number in range(len(names))]
        return numbered and not all(cell.isdigit() for cell in last[-len(names) :])

    def is_units(self, row: Row) -> bool:
        """Say whether a row holds units. One word in a row that could be data is a stray cell."""
        cells = self.in_numeric_columns(row)
        words = [cell for cell in cells if is_word(cell)]
        if any(map(is_value, row)):
            return False
        alone = len(cells) > 1 and len(words) == sum(map(is_word, row))
        dashes = set(row) - {""} == {"-"} or any(map(_RULE.fullmatch, row))
        return len(words) > 1 or dashes or any(alone or _UNIT.fullmatch(word) for word in words)

    def in_numeric_columns(self, row: Row) -> list[str]:
        return [row[column] for column in self.numeric if column < len(row)]

    def _is_data(self, row: Row) -> bool:
        cells = self.in_numeric_columns(row)
        return (
            any(map(is_value, cells)) and not any(map(is_word, cells)) and not self._is_title(row)
        )

    def _is_title(self, row: Row) -> bool:
        """Say whether a row is a title, a comment or a detail of the export, and so no header."""
        filled = [cell for cell in row if cell]
        if len(filled) == 1 and self.usually_filled > 1:
            names_last_column = self.usually_filled == 2 and len(row) > 1 and not row[0]
            return not names_last_column and (is_word(filled[0]) or len(row) < self.width)
        if filled[0].startswith("#") and len(row) != self.width:
            return True
        labelled_value = is_word(filled[0]) and any(map(is_value, filled))  # "Exported: 2026-03-04"
        sparse = 2 * len(filled) <= self.usually_filled or filled[0].endswith(":")
        return labelled_value and (sparse or len(row) < self.width)

    def _header_score(self, row: Row) -> int:
        """Rank a row as the header: by its distinct words, and a point for each other sign."""
        names = len({cell for cell in row if is_word(cell)})
        blank_above_row_names = not row[0] and all(row[1:])
        spans_table = len(row) >= self.width - 1
        return names + int(blank_above_row_names) + int(spans_table)


def _are_years(cells: Row) -> bool:
    return all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in cells)


def _mentions(row: Row, named: set[str]) -> bool:
    """Say whether the row has one of the names that the user has mentioned."""
    return not {normalised(name) for name in named}.isdisjoint(map(normalised, row))


def _header_names(
    row: Row, data: Sequence[Row], width: int, table: str, notes: list[str]
) -> list[str]:
    """Return a name for each column, or refuse a header that is too short.

    One missing name marks R's row names, which adds to `notes`.
    """
    names = [" ".join(unicodedata.normalize("NFC", cell).splitlines()) for cell in row]
    while len(names) > width and not names[-1]:
        names.pop()
    full = [cells for cells in data if len(cells) == width]
    if len(names) >= width or not any(any(cells[len(names) :]) for cells in full):
        return names
    labels = [cells[0] for cells in full]
    # With a single name, "1,5" is more likely a decimal than a row name and a value.
    plausible = labels[0] == "1" or is_word(labels[0]) or (width > 2 and labels[0].isdigit())
    if len(names) == width - 1 and plausible and len(set(labels)) == len(labels):
        notes.append("The header is one name short, so the first column was read as row names.")
        return ["", *names]
    raise InputError(
        f"The header of {table} has {counted(len(names), 'name')}, but its rows "
        f"have {width:,} cells. Name every column, or correct the reading with --separator, "
        "--skip-rows or --no-header."
        + (" For one column with decimal commas, add --separator ';'." if width == 2 else "")
    )
