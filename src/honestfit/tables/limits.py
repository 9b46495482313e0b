"""Sizes that the reader works in, and sizes that it refuses."""

from honestfit.errors import InputError

# A batch has at most this many rows, and at most this many cells.
BATCH_ROWS = 65_536
BATCH_CELLS = 2_000_000

MAX_COLUMNS = 20_000
MAX_CELL_BYTES = 1_000_000
MAX_LINE_BYTES = 16_000_000
EXACT_FLOATS = 2.0**53  # from here up, a float may have lost an id's last digits


def batch_rows(width: int) -> int:
    """Return the rows in a batch of a table with `width` columns."""
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, width)))


def part_bytes(memory: int) -> int:
    """Return the bytes of text in one part of a file.

    It is a small share of `memory`, since several parts are parsed at once and parsing grows each.
    """
    return max(1, min(2**23, memory // 128))


def check_width(width: int, table: str) -> None:
    """Refuse a table with too many columns."""
    if width > MAX_COLUMNS:
        raise InputError(
            f"{table} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns, or transpose the table if its rows are the variables."
        )
