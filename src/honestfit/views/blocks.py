"""What a view says, before a terminal, a page or a paper gives it a form.

Every string here is plain text. Each renderer escapes it for its own medium.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

# lead: the verdict; aside: small print; alarm, warning and note: an item in a list of findings.
Tone = Literal["title", "heading", "lead", "body", "aside", "alarm", "warning", "note"]


class Text(NamedTuple):
    text: str
    tone: Tone = "body"
    fix: str | None = None  # options to add to the command; never wrapped, so it can be copied

    @property
    def before_fix(self) -> str:
        """Return the words before the options: a choice for a note, and otherwise advice."""
        return "To change this, add" if self.tone == "note" else "Add"


class Column(NamedTuple):
    title: str
    group: str = ""  # a title shared with its neighbours
    numeric: bool = True


class Cell(NamedTuple):
    text: str
    value: float | None = None  # unrounded, for CSV
    best: bool = False


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""

    def spans(self) -> list[tuple[str, int]]:
        """Return the title and the length of each run of columns that share a group."""
        runs: list[tuple[str, int]] = []
        for column in self.columns:
            length = runs.pop()[1] if runs and runs[-1][0] == column.group else 0
            runs.append((column.group, length + 1))
        return runs

    def only(self, kept: Sequence[int]) -> "Table":
        """Return the table with only the columns at these positions."""
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table([self.columns[index] for index in kept], rows, self.caption)


class Verdict(NamedTuple):
    """A finding short enough for a heading, and the numbers behind it."""

    heading: str
    detail: str = ""

    def blocks(self) -> list["Block"]:
        return [Text(self.heading, "heading"), *([Text(self.detail)] if self.detail else [])]


Block = Text | Table


def label(title: str = "") -> Column:
    """Return a column that holds words and not numbers."""
    return Column(title, numeric=False)
