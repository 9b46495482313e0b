"""A figure as a list of panels, which a file sets side by side and a phone stacks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

Panel = Callable[[Axes], None]
PANEL_WIDTH = 4.5  # inches; narrow enough that its text can be read on a phone


class Drawing(NamedTuple):
    """A figure before it is drawn: what it shows, and a function that draws each panel."""

    finding: str
    caption: str  # how to read it
    panels: Sequence[Panel]
    height: float = 3.6  # of a panel, in inches


def list_height(rows: int) -> float:
    """Return the height in inches of a panel that has a line for each of `rows` names."""
    return 1.2 + 0.3 * max(rows, 2)
