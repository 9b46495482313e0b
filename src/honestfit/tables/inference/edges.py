"""Where a table starts and ends among titles, units, totals and footnotes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.tables import limits
from honestfit.tables.names import loose, shortened, usable_names
from honestfit.tables.parts import RowsSkipped
from honestfit.tables.values.words import PADDING, is_value, is_word

Row = Sequence[str]

HEAD_ROWS = 120
TAIL_ROWS = 30
_MOST_UNIT_ROWS = 3  # surveys and data loggers describe their columns in several rows
_RULE = re.compile(r"-+\+[-+]+|={3,}")
_TOTAL = re.compile(r"(?:grand |overall )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:mean|average|median|sd|st(?:d|andard)?\.? ?dev(?:\.|iation)?|std|variance|count"
    r"|min(?:imum)?|max(?:imum)?):?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].*[)\]]|[$€£¥%]")
_NOTE = re.compile(r"(?:sources?|notes?)\s*:|[*†©#]+\s*[a-z]+\s|```|\(\d+ rows", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Top:
    """What the first rows say about the table."""

    names: list[str]
    first_row: int  # the position of the first data row among the rows given
    numeric: list[int]  # positions of columns that mostly hold numbers or dates
    notes: list[str]


def trimmed(row: Iterable[str]) -> list[str]:
    return [cell.strip(PADDING) for cell in row]


def find_top(head: Sequence[Row], table: str, options: ReadOptions, named: set[str]) -> Top:
    """Read the top of a table. `named` holds the column names that the user has mentioned."""
    positions = [position for position, row in enumerate(head) if any(row)]
    rows = [head[position] for position in positions]
    if not rows:
        raise InputError(f"{table} is empty. Give a table with rows and columns.")
    limits.check_width(max(map(len, rows)), table)
    shape = _Shape(rows)
    top = shape.top() if options.skip_rows is None else 0
    has_header = options.header
    if has_header is None:
        has_header = shape.is_header(rows[top]) or _mentions(rows[top], named)
    notes: list[str] = []
    if top:
        notes.append(RowsSkipped(f"Skipped {_quoted(rows[:top])} above the table (--skip-rows)."))
    first = top + has_header
    if has_header and (units := list(takewhile(shape.is_units, rows[first:-1][:_MOST_UNIT_ROWS]))):
        notes.append(RowsSkipped(f"Skipped {_quoted(units)} under the header, as units."))
        first += len(units)
    if has_header:
        header = _header(rows[top], rows[first:], shape.width, table, notes)
    else:
        header = [f"V{position}" for position in range(1, shape.width + 1)]
        notes.append(f"Found no header, so the columns are V1 to V{shape.width} (--header).")
    names = usable_names(header, table, options.rename_duplicates)
    return Top(names, positions[first - 1] + 1 if first else 0, shape.numeric, notes)


def count_footer(tail: Sequence[Row], top: Top, asked: int | None) -> tuple[int, list[str]]:
    """Return how many of the last rows are not data, and notes."""
    filled = [position for position, row in enumerate(tail) if any(row)]
    if asked is not None:
        footer = filled[max(0, len(filled) - asked) :]
    else:
        footer = _notes_set_apart(tail, filled, top) or _statistics(tail, filled, top)
        for position in reversed(filled[1 : len(filled) - len(footer)]):
            if not _is_footnote(tail, position, top):
                break
            footer.insert(0, position)
    if not footer:
        return 0, []
    skipped = _quoted([tail[position] for position in footer])
    return len(tail) - footer[0], [
        RowsSkipped(f"Skipped {skipped} below the table (--skip-footer).")
    ]


class _Shape:
    """What the rows of data look like, judged by the lower half of the top rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        # The titles and footnotes of a short table must not pass for its usual row.
        body = [row for row in rows if _filled(row) > 1 or any(map(is_value, row))] or rows
        body = body[len(body) // 2 if len(body) > 8 else 1 :] or body
        lengths = Counter(map(len, body))
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        self.usually_filled = sorted(map(_filled, body))[len(body) // 2]
        self.numeric = []
        for column in range(self.width):
            cells = [row[column] for row in body[-24:] if column < len(row)]
            if (values := sum(map(is_value, cells))) and values >= sum(map(is_word, cells)):
                self.numeric.append(column)

    def top(self) -> int:
        """Find the header: the row with most names above the data, or else the first data."""
        rows = self.rows
        if not self.numeric:
            return next((index for index, row in enumerate(rows) if not self._is_title(row)), 0)
        data = next((index for index, row in enumerate(rows) if self._is_data(row)), len(rows))
        candidates = [index for index in range(data) if not self._is_title(rows[index])]
        if not candidates:
            # One word above two columns names the second of them, or both are one number.
            if (
                data
                and self.width == 2
                and len(rows[data - 1]) == 1
                and " " not in rows[data - 1][0]
            ):
                return data - 1
            return min(data, len(rows) - 1)
        return max(candidates, key=lambda index: (self._name_count(rows[index]), -index))

    def is_header(self, row: Row) -> bool:
        cells = self.in_numeric_columns(row)
        if len(row) == self.width - 1 and all(map(is_word, row)):
            return True
        if not any(map(is_value, cells)) or any(map(is_word, cells)):
            return True
        # pandas numbers its columns from 0, and wide tables name theirs by year.
        named = [cell for cell in row if cell]
        counted = len(named) > 1 and named == [str(number) for number in range(len(named))]
        years = [cell for cell in cells if re.fullmatch(r"(?:19|20)\d\d", cell)]
        if len(years) == len(cells) > 1 and years == sorted(set(years)):
            below = self.in_numeric_columns(self.rows[-1])
            return not all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in below)
        return counted and not all(cell.isdigit() for cell in self.rows[-1][-len(named) :])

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
        filled = [cell for cell in row if cell]
        if len(filled) == 1 and self.usually_filled > 1:
            names_last_column = self.usually_filled == 2 and len(row) > 1 and not row[0]
            return not names_last_column and (is_word(filled[0]) or len(row) < self.width)
        labelled = is_word(filled[0]) and any(map(is_value, filled))
        sparse = 2 * len(filled) <= self.usually_filled or filled[0].endswith(":")
        return (labelled and (sparse or len(row) < self.width)) or (
            filled[0].startswith("#") and len(row) != self.width
        )

    def _name_count(self, row: Row) -> int:
        names = len({cell for cell in row if is_word(cell)})
        return names + (not row[0] and all(row[1:])) + (len(row) >= self.width - 1)


def _mentions(row: Row, named: set[str]) -> bool:
    return not {loose(name) for name in named}.isdisjoint(map(loose, row))


def _header(row: Row, data: Sequence[Row], width: int, table: str, notes: list[str]) -> list[str]:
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


def _notes_set_apart(tail: Sequence[Row], filled: list[int], top: Top) -> list[int]:
    """Return the last rows, if they start with a note after an empty row and none is like data."""
    start = len(filled)
    for index in range(len(filled) - 1, 0, -1):
        position, row = filled[index], tail[filled[index]]
        values = sum(is_value(row[column]) for column in top.numeric if column < len(row))
        if 2 * values > len(top.numeric) or _filled(row) > max(2, len(top.names) / 2):
            break
        if not any(tail[position - 1]) and top.numeric and _is_footnote(tail, position, top):
            start = index
    return filled[start:]


def _statistics(tail: Sequence[Row], filled: list[int], top: Top) -> list[int]:
    """Return the last rows, if several are named as statistics. One Max may be a person."""
    labels = [next(cell for cell in tail[position] if cell) for position in filled]
    start = len(labels)
    while start > 1 and (
        _STATISTIC.fullmatch(labels[start - 1]) or _TOTAL.fullmatch(labels[start - 1])
    ):
        start -= 1
    names = labels[start:]
    distinct = len(set(names) - set(labels[:start])) == len(names)
    return filled[start:] if top.numeric and len(names) > 1 and distinct else []


def _is_footnote(tail: Sequence[Row], position: int, top: Top) -> bool:
    row = tail[position]
    column, label = next((column, cell) for column, cell in enumerate(row) if cell)
    if _TOTAL.fullmatch(label):
        # A row of totals shares no label with the rows above it.
        above = {cell for other in tail[:position] for cell in enumerate(other)}
        return bool(top.numeric) and not any(c in above for c in enumerate(row) if is_word(c[1]))
    if not is_word(label) or len(top.names) == 1:
        return bool(_NOTE.match(label))
    short = len(row) < len(top.names)
    if not short and any(is_value(row[column]) for column in top.numeric):
        return False
    # A lone word is as likely the stump of a truncated file, which must be refused.
    sentence = " " in label and column in top.numeric
    set_apart = not all(map(any, tail[max(0, position - 5) : position]))
    return bool(_NOTE.match(label)) or sentence or (set_apart and (short or _filled(row) <= 2))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _quoted(rows: Sequence[Row]) -> str:
    text = shortened(" ".join(cell for cell in rows[0] if cell))
    more = len(rows) - 1
    return f"{text!r}" + (f" and {counted(more, 'more row')}" if more else "")
