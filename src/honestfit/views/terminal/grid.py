"""Tables within 80 columns. rich lays them out; no number is ever cut or wrapped."""

from collections.abc import Iterator, Sequence

import rich.table
from rich.cells import cell_len
from rich.console import JustifyMethod, RenderableType
from rich.rule import Rule
from rich.text import Text

from honestfit.views.elements import Cell, Column, Table
from honestfit.views.text import one_line

WIDTH = 80
INDENT = 2
_PADDING = 2  # after each column; the star of a best number hangs in it
_ROOM = WIDTH - INDENT + 1  # the last one needs room only for a star
_NARROWEST_NAMES = 12


def grids(table: Table) -> Iterator[RenderableType]:
    """Yield the table, or where its numbers are too wide, its last columns under the rest."""
    widths = _widths(table)
    if sum(widths) <= _ROOM or len(table.columns) <= 2:
        if any(column.group for column in table.columns):
            yield _group_titles(table, widths)
        yield _body(table, widths)
        return
    last_group = table.spans()[-1][1]
    cut = len(table.columns) - (last_group if last_group < len(table.columns) - 1 else 1)
    yield from grids(table.only(range(cut)))
    yield Text()
    yield from grids(table.only([0, *range(cut, len(table.columns))]))


def _widths(table: Table) -> list[int]:
    """Return each column's padded width. Titles wrap if they must, and then the names do."""
    for wrap_titles in (False, True):
        widths = []
        for index, column in enumerate(table.columns):
            title = _two_lines(column.title) if wrap_titles else [column.title]
            texts = [*title, *(row[index].text for row in table.rows)]
            widths.append(max(cell_len(one_line(text)) for text in texts) + _PADDING)
        for group, columns in _groups(table):
            widths[columns.stop - 1] += max(0, cell_len(group) + _PADDING - sum(widths[columns]))
        if sum(widths) <= _ROOM:
            return widths
    if not table.columns[0].numeric:
        widths[0] = min(widths[0], max(_NARROWEST_NAMES, _ROOM - sum(widths[1:])))
    return widths


def _groups(table: Table) -> Iterator[tuple[str, slice]]:
    start = 0
    for group, length in table.spans():
        yield one_line(group), slice(start, start + length)
        start += length


def _two_lines(title: str) -> list[str]:
    """Return the title on the two narrowest lines, broken at a space or after a hyphen."""
    ends = [index + 1 for index, sign in enumerate(title) if sign in " -"]
    options = [[title], *([title[:end].rstrip(), title[end:]] for end in ends)]
    return min(options, key=lambda lines: max(map(cell_len, lines)))


def _group_titles(table: Table, widths: Sequence[int]) -> rich.table.Table:
    """Return a line of titles that each span several columns, which one rich table cannot do."""
    line, titles = rich.table.Table.grid(), list[RenderableType]()
    for group, columns in _groups(table):
        room = sum(widths[columns]) - _PADDING
        line.add_column(width=room, justify="right")
        line.add_column(width=_PADDING)
        ruled = group and columns.stop - columns.start > 1 and room >= cell_len(group) + 4
        titles += [Rule(Text(group), characters="-", style="none") if ruled else Text(group), ""]
    line.add_row(*titles)
    return line


def _body(table: Table, widths: Sequence[int]) -> rich.table.Table:
    body, titles = rich.table.Table.grid(), []
    for column, width in zip(table.columns, widths, strict=True):
        justify: JustifyMethod = "right" if column.numeric else "left"
        body.add_column(width=width - _PADDING, justify=justify, vertical="bottom", overflow="fold")
        body.add_column(width=_PADDING, vertical="bottom")
        title = one_line(column.title)
        lines = [title] if cell_len(title) <= width - _PADDING else _two_lines(title)
        titles += [Text("\n".join(lines)), Text()]
    body.add_row(*titles)
    for row in table.rows:
        body.add_row(*(text for pair in map(_with_star, row, table.columns) for text in pair))
    return body


def _with_star(cell: Cell, column: Column) -> tuple[Text, Text]:
    text = Text.assemble((one_line(cell.text), "bold green" if cell.best else ""))
    return text, Text("*" if cell.best and column.numeric else "")
