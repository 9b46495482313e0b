"""Elements as styled lines. Marks carry every meaning that colour does.

Users' text reaches rich only inside `Text` objects, so it is never read as markup.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from rich.console import Console, Group
from rich.text import Text as Line

from honestfit.views.elements import Element, Table, Text
from honestfit.views.terminal.grid import INDENT, WIDTH, grids
from honestfit.views.text import one_line, wrap

_MARKS = {"alarm": "!! ", "warning": "  ! ", "note": "  - "}
_STYLES = {"title": "bold", "heading": "bold", "lead": "bold"}
_STYLES |= {"alarm": "bold red", "warning": "yellow"}


def render(elements: Sequence[Element]) -> Line:
    """Return the elements as one text, with a blank line between those that stand apart."""
    lines: list[Line] = []
    for index, element in enumerate(elements):
        if index and _stands_apart(elements[index - 1], element):
            lines.append(Line())
        lines += _table(element) if isinstance(element, Table) else _text(element)
    return Line("\n").join(lines)


def _stands_apart(before: Element, element: Element) -> bool:
    if isinstance(before, Table) or isinstance(element, Table):
        return True
    if element.tone == "aside":
        return before.tone not in ("title", "aside")
    return element.tone in ("heading", "lead", "alarm") and before.tone != "heading"


def _text(element: Text) -> Iterator[Line]:
    mark, style = _MARKS.get(element.tone, ""), _STYLES.get(element.tone, "")
    indent = " " * len(mark)
    for index, line in enumerate(wrap(one_line(element.text), WIDTH - len(mark))):
        yield Line((indent if index else mark) + line, style)
    if element.fix:
        yield Line(f"{indent}{element.before_fix}: {one_line(element.fix)}")


def _table(table: Table) -> Iterator[Line]:
    indent = " " * INDENT
    if table.caption:
        yield from map(Line, wrap(one_line(table.caption), WIDTH))
    for segments in _page().render_lines(Group(*grids(table)), pad=False):
        line = Line.assemble(indent, *((each.text, each.style or "") for each in segments))
        line.rstrip()
        yield line
    if any(cell.best and cell.value is not None for row in table.rows for cell in row):
        yield Line(f"{indent}* best in its column")


@cache
def _page() -> Console:
    """Return a console that only lays out, and is wide enough never to squeeze a table."""
    return Console(width=10 * WIDTH, height=WIDTH, force_jupyter=False, legacy_windows=False)
