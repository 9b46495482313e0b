"""A table within 80 columns. Names move to their own line before any number is cut."""

from collections.abc import Sequence

from honestfit.views.blocks import Cell, Table
from honestfit.views.terminal.lines import GREEN, WIDTH, pad, paint
from honestfit.views.text import one_line, width, wrap

_GAP = "  "
_LEAST_NAME = 8
_ROOM = WIDTH - 1  # the last column may end in a star


def grid(table: Table, colour: bool) -> list[str]:
    rows = [[cell._replace(text=one_line(cell.text)) for cell in row] for row in table.rows]
    table = table._replace(rows=rows)
    lines = wrap(one_line(table.caption), WIDTH) if table.caption else []
    for index, piece in enumerate(_pieces(table)):
        widths = _widths(piece)
        lines += [""] * bool(index) + _header(piece, widths)
        for row in piece.rows:
            lines += _row(piece, row, widths, colour)
    if any(cell.best and cell.value is not None for row in rows for cell in row):
        lines.append(f"{_GAP}* best in its column")
    return [line.rstrip() for line in lines]


def _pieces(table: Table) -> list[Table]:
    """The table, or where its numbers are too wide, its last columns again under the rest."""
    if _total(_widths(table)) <= _ROOM or len(table.columns) <= 2:
        return [table]
    last_group = table.spans()[-1][1]
    cut = len(table.columns) - (last_group if last_group < len(table.columns) - 1 else 1)
    left = Table(table.columns[:cut], [row[:cut] for row in table.rows])
    right = Table(
        [table.columns[0], *table.columns[cut:]], [[row[0], *row[cut:]] for row in table.rows]
    )
    return [*_pieces(left), *_pieces(right)]


def _widths(table: Table) -> list[int]:
    """Titles get one line if there is room; then they wrap; then the names give way."""
    for wrapped in (False, True):
        widths = []
        for index, column in enumerate(table.columns):
            title = _halves(column.title) if wrapped else [column.title]
            texts = [*title, *(row[index].text for row in table.rows)]
            widths.append(max(map(width, texts), default=0))
        end = 0
        for group, length in table.spans():
            end += length
            widths[end - 1] += max(0, width(group) - _total(widths[end - length : end]) + len(_GAP))
        if _total(widths) <= _ROOM:
            return widths
    if not table.columns[0].numeric:
        widths[0] = min(widths[0], max(_LEAST_NAME, _ROOM - _total([0, *widths[1:]])))
    return widths


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * len(widths)


def _header(table: Table, widths: list[int]) -> list[str]:
    groups, end = "", 0
    for group, length in table.spans():
        room = _total(widths[end : end + length]) - len(_GAP)
        ruled = group and length > 1 and room >= width(group) + 4
        groups += _GAP + (f" {group} ".center(room, "-") if ruled else group.rjust(room))
        end += length
    titles = [
        [column.title] if width(column.title) <= room else _halves(column.title)
        for column, room in zip(table.columns, widths, strict=True)
    ]
    depth = max(map(len, titles))
    lines = [groups] if groups.strip() else []
    for level in range(-depth, 0):
        words = [title[level] if -level <= len(title) else "" for title in titles]
        lines += _row(table, [Cell(word) for word in words], widths, colour=False)
    return lines


def _halves(title: str) -> list[str]:
    """The title on the two narrowest lines, broken at a space or after a hyphen."""
    ends = [index + 1 for index, sign in enumerate(title) if sign in " -"]
    options = [[title], *([title[:end].rstrip(), title[end:]] for end in ends)]
    return min(options, key=lambda lines: max(map(width, lines)))


def _row(table: Table, row: Sequence[Cell], widths: list[int], colour: bool) -> list[str]:
    above = []
    if width(row[0].text) > widths[0]:
        above = [_GAP + line for line in wrap(row[0].text, WIDTH - len(_GAP))]
        row = [Cell(""), *row[1:]]
    line = _GAP
    for cell, column, room in zip(row, table.columns, widths, strict=True):
        text = pad(cell.text, room, column.numeric)
        # The star hangs in the gap, which keeps the digits in line.
        star = "* " if cell.best and column.numeric else _GAP
        line += paint(text, GREEN if colour and cell.best else None) + star
    return [*above, line]
