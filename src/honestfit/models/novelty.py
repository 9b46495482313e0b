"""Rows that a model has no experience of: unseen levels, and numbers outside the training range."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Bools, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding
from honestfit.features.layout import Layout
from honestfit.phrases import counted, listed
from honestfit.results.findings import EXAMPLE_ROWS, Finding
from honestfit.tables.batch import Batch
from honestfit.tables.names import shortened

_EXAMPLE_LABELS = 3


@dataclass(frozen=True, eq=False)
class Flagged:
    """The rows that have some unfamiliar value, and the columns in which those values are."""

    columns: Bools
    count: int
    rows: tuple[int, ...]  # the first few, counted from 1

    @classmethod
    def of(cls, flags: Bools, row: Ints) -> "Flagged":
        """Summarise `flags` of shape (columns, rows). `row` is each row's place in its table."""
        rows = row[flags.any(axis=0)] + 1
        return cls(np.asarray(flags.any(axis=1)), len(rows), tuple(rows[:EXAMPLE_ROWS].tolist()))

    def merge(self, later: "Flagged") -> "Flagged":
        rows = (self.rows + later.rows)[:EXAMPLE_ROWS]
        return Flagged(self.columns | later.columns, self.count + later.count, rows)

    def names(self, among: list[str]) -> tuple[str, ...]:
        return tuple(among[j] for j in np.flatnonzero(self.columns))


@dataclass(frozen=True, eq=False)
class Novelty:
    """A mergeable summary of the unseen levels, and of the numbers outside the training range."""

    unseen: Flagged
    outside: Flagged
    examples: tuple[str, ...] = ()  # the first few unseen labels, as words for a message

    @classmethod
    def of(cls, encoding: Encoding, inputs: Inputs, row: Ints) -> "Novelty":
        return cls(
            Flagged.of(inputs.codes < 0, row), Flagged.of(encoding.outside_range(inputs), row)
        )

    @classmethod
    def of_batch(
        cls, encoding: Encoding, layout: Layout, batch: Batch, inputs: Inputs
    ) -> "Novelty":
        """Also name the unseen labels. `inputs` is what `layout` read from the batch."""
        found = cls.of(encoding, inputs, batch.start + np.arange(batch.size))
        examples = []
        for category in np.flatnonzero(found.unseen.columns):
            name = layout.category_names[category]
            labels = batch.labels(name)
            for code in np.unique(labels.codes[inputs.codes[category] < 0])[:_EXAMPLE_LABELS]:
                label = "a gap" if code < 0 else repr(shortened(labels.names[code]))
                examples.append(f"{label} in {name}")
        return replace(found, examples=tuple(examples[:_EXAMPLE_LABELS]))

    def merge(self, later: "Novelty") -> "Novelty":
        examples = tuple(dict.fromkeys(self.examples + later.examples))[:_EXAMPLE_LABELS]
        return Novelty(self.unseen.merge(later.unseen), self.outside.merge(later.outside), examples)

    def warn(self, encoding: Encoding) -> None:
        """Warn of unseen levels, at the line of the user's program that asked for predictions."""
        if self.unseen.count:
            warnings.warn(self.findings(encoding, "row")[0].message, stacklevel=4)

    def findings(self, encoding: Encoding, noun: str) -> list[Finding]:
        """Return a finding for each kind that occurs. `noun` is what to call a row."""
        found = []
        if self.unseen.count:
            columns = self.unseen.names(encoding.layout.category_names)
            what = listed(self.examples) or f"a level or gap in {listed(columns)}"
            message = (
                f"Training never saw {what}. Such a level is in "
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
