"""Finding the totals, statistics and footnotes below a table."""

import re
from collections.abc import Sequence

from honestfit.tables.inference.header import Header
from honestfit.tables.inference.text_rows import Row, filled_cells, quoted_rows
from honestfit.tables.parts import RowsSkipped
from honestfit.tables.values.words import is_value, is_word

TAIL_ROWS = 30  # the filled rows at the end of a file that are looked at
_TOTAL = re.compile(r"(?:grand |overall )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:mean|average|median|sd|st(?:d|andard)?\.? ?dev(?:\.|iation)?|std|variance|count"
    r"|min(?:imum)?|max(?:imum)?):?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"(?:sources?|notes?)\s*:|[*†©#]+\s*[a-z]+\s|```|\(\d+ rows", re.IGNORECASE)


def count_footer(tail: Sequence[Row], header: Header, asked: int | None) -> tuple[int, list[str]]:
    """Return how many of the last rows, `tail`, are not data, and a note that says so.

    `asked` is the value of --skip-footer, which counts only rows that are not empty.
    """
    filled = [position for position, row in enumerate(tail) if any(row)]
    if asked is not None:
        footer = filled[max(0, len(filled) - asked) :]
    else:
        footer = _notes_set_apart(tail, filled, header) or _statistics(tail, filled, header)
        for position in reversed(filled[1 : len(filled) - len(footer)]):
            if not _is_footnote(tail, position, header):
                break
            footer.insert(0, position)
    if not footer:
        return 0, []
    skipped = quoted_rows([tail[position] for position in footer])
    note = RowsSkipped(f"Skipped {skipped} below the table (--skip-footer).")
    return len(tail) - footer[0], [note]


def _notes_set_apart(tail: Sequence[Row], filled: list[int], header: Header) -> list[int]:
    """Return the last rows, if they start with a note after an empty row and none is like data."""
    start = len(filled)
    for index in range(len(filled) - 1, 0, -1):
        position, row = filled[index], tail[filled[index]]
        values = sum(is_value(row[column]) for column in header.numeric if column < len(row))
        if 2 * values > len(header.numeric) or filled_cells(row) > max(2, len(header.names) / 2):
            break
        if not any(tail[position - 1]) and header.numeric and _is_footnote(tail, position, header):
            start = index
    return filled[start:]


def _statistics(tail: Sequence[Row], filled: list[int], header: Header) -> list[int]:
    """Return the last rows, if several are named as statistics. One Max may be a person."""
    labels = [next(cell for cell in tail[position] if cell) for position in filled]
    start = len(labels)
    while start > 1 and (
        _STATISTIC.fullmatch(labels[start - 1]) or _TOTAL.fullmatch(labels[start - 1])
    ):
        start -= 1
    names = labels[start:]
    distinct = len(set(names) - set(labels[:start])) == len(names)
    return filled[start:] if header.numeric and len(names) > 1 and distinct else []


def _is_footnote(tail: Sequence[Row], position: int, header: Header) -> bool:
    """Say whether a row near the end is a total or a note."""
    row = tail[position]
    column, label = next((column, cell) for column, cell in enumerate(row) if cell)
    if _TOTAL.fullmatch(label):
        # A row of totals shares no label with the rows above it.
        above = {placed for other in tail[:position] for placed in enumerate(other)}
        words = {(index, cell) for index, cell in enumerate(row) if is_word(cell)}
        return bool(header.numeric) and words.isdisjoint(above)
    if not is_word(label) or len(header.names) == 1:
        return bool(_NOTE.match(label))
    short = len(row) < len(header.names)
    if not short and any(is_value(row[column]) for column in header.numeric):
        return False
    # A lone word is as likely the stump of a truncated file, which must be refused.
    sentence = " " in label and column in header.numeric
    set_apart = not all(map(any, tail[max(0, position - 5) : position]))
    return bool(_NOTE.match(label)) or sentence or (set_apart and (short or filled_cells(row) <= 2))
