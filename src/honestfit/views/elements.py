"""The paragraphs and tables of a view, before they are laid out for a terminal, page or paper.

Every string here is plain text. Each renderer escapes it for its own medium.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

# lead: the verdict; aside: small print; alarm, warning and note: an item in a list of findings.
Tone = Literal["title", "heading", "lead", "body", "aside", "alarm", "warning", "note"]


class Text(NamedTuple):
    """A paragraph or a heading."""

    text: str
    tone: Tone = "body"
    fix: str | None = None  # options to add to the command; never wrapped, so it can be copied

    @property
    def before_fix(self) -> str:
        """Return the words before the options: a choice for a note, and otherwise advice."""
        return "To change this, add" if self.tone == "note" else "Add"


class Column(NamedTuple):
    """The head of a column in a table."""

    title: str
    group: str = ""  # a title shared with its neighbours
    numeric: bool = True


class Cell(NamedTuple):
    """A value in a table, as it is shown."""

    text: str
    value: float | None = None  # unrounded, for CSV
    best: bool = False


class Table(NamedTuple):
    """Rows of cells under their columns."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""

    def spans(self) -> list[tuple[str, int]]:
        """Return the title and the length of each run of columns that share a group."""
        runs = groupby(column.group for column in self.columns)
        return [(group, len(list(run))) for group, run in runs]

    def only(self, kept: Sequence[int]) -> "Table":
        """Return the table with only the columns at these positions."""
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table([self.columns[index] for index in kept], rows, self.caption)

    def without_verdicts(self) -> "Table":
        """Drop the last column, whose words advise the author and do not belong in a paper."""
        return self.only(range(len(self.columns) - 1))

    def captioned(self, caption: str) -> "Table":
        return self._replace(caption=caption)


class Verdict(NamedTuple):
    """A finding short enough for a heading, and the numbers behind it."""

    heading: str
    detail: str = ""

    def elements(self) -> list["Element"]:
        """Return the heading, and the paragraph under it if there is one."""
        heading = Text(self.heading, "heading")
        return [heading, Text(self.detail)] if self.detail else [heading]


Element = Text | Table


def label(title: str = "") -> Column:
    """Return a column that holds words and not numbers."""
    return Column(title, numeric=False)
