"""Rows as lists of text, in which the search for a header and a footer sees them."""

from collections.abc import Iterable, Sequence

from honestfit.phrases import counted
from honestfit.tables.names import shortened
from honestfit.tables.values.words import PADDING

Row = Sequence[str]


def trimmed(row: Iterable[str]) -> list[str]:
    return [cell.strip(PADDING) for cell in row]


def filled_cells(row: Row) -> int:
    return sum(map(bool, row))


def quoted_rows(rows: Sequence[Row]) -> str:
    """Quote the first of some skipped rows for a note, and count the others."""
    text = shortened(" ".join(cell for cell in rows[0] if cell))
    more = len(rows) - 1
    return f"{text!r}" + (f" and {counted(more, 'more row')}" if more else "")
