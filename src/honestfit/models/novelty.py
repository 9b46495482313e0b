"""Rows that a model has no experience of: unseen levels, and numbers outside the training range."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Bools, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding
from honestfit.phrases import counted, listed
from honestfit.results.findings import EXAMPLE_ROWS, Finding


@dataclass(frozen=True, eq=False)
class Flagged:
    columns: Bools
    count: int
    rows: tuple[int, ...]

    @classmethod
    def of(cls, cells: Bools, row: Ints) -> "Flagged":
        rows = row[cells.any(axis=0)]
        return cls(
            np.asarray(cells.any(axis=1)), len(rows), tuple((rows[:EXAMPLE_ROWS] + 1).tolist())
        )

    def merge(self, later: "Flagged") -> "Flagged":
        rows = (self.rows + later.rows)[:EXAMPLE_ROWS]
        return Flagged(self.columns | later.columns, self.count + later.count, rows)

    def names(self, among: list[str]) -> tuple[str, ...]:
        return tuple(among[j] for j in np.flatnonzero(self.columns))


@dataclass(frozen=True, eq=False)
class Novelty:
    unseen: Flagged
    outside: Flagged

    @classmethod
    def of(cls, encoding: Encoding, inputs: Inputs, row: Ints) -> "Novelty":
        return cls(
            Flagged.of(inputs.codes < 0, row), Flagged.of(encoding.outside_range(inputs), row)
        )

    def merge(self, later: "Novelty") -> "Novelty":
        return Novelty(self.unseen.merge(later.unseen), self.outside.merge(later.outside))

    def findings(self, encoding: Encoding, noun: str) -> list[Finding]:
        found = []
        if self.unseen.count:
            columns = self.unseen.names(encoding.layout.category_names)
            message = (
                f"A level or gap in {listed(columns)} that training never saw is in "
                f"{counted(self.unseen.count, noun)}, and is predicted as the average level. Check "
                "its spelling, or train on rows that have it."
            )
            found.append(Finding("unseen_level", message, "warning", columns, self.unseen.rows))
        if self.outside.count:
            columns = self.outside.names(encoding.layout.number_names)
            message = (
                f"A value of {listed(columns)} outside the training range is in "
                f"{counted(self.outside.count, noun)}, where predictions extrapolate. Check any "
                "that are far outside."
            )
            found.append(Finding("outside_range", message, "note", columns, self.outside.rows))
        return found
