"""Rows of subtotals among the rows of a table.

A subtotal is far larger than the rows that it sums, in every column at once, so a model that takes
it for data seems nearly perfect. A label such as "Total" is not enough to tell, since it may be a
brand. The rows so labelled must also add up, or be named after another level, as "East Total" is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats, Ints
from honestfit.tables.cells import Cells, as_series, holds_numbers
from honestfit.tables.inference.evidence import Evidence
from honestfit.tables.parts import HeldPart, Loaded, Part
from honestfit.tables.values.convert import is_text, to_numbers
from honestfit.tables.values.reading import Reading
from honestfit.tables.values.words import PADDING, TOTAL_LABEL

_MOST_COLUMNS = 32
_ROUNDING = 0.005  # shown numbers are often rounded, and so are their shown sums


@dataclass(frozen=True, eq=False)
class Candidates:
    """The rows of one part that have a total's label, and the sums of the rows between them."""

    rows: Ints
    labels: list[str]
    values: Floats  # (candidates, columns)
    sums: Floats  # (candidates + 1, columns): of the rows above each, then of those below the last
    counts: Floats  # of the values in each of those sums


@dataclass(frozen=True, eq=False)
class Finder:
    """Collects the candidates of a part. It holds no rows, so it can travel to a worker."""

    labelled: Sequence[str]  # the columns in which some cell looks like a total's label
    marks: Mapping[str, str]  # the columns of numbers, with their decimal marks

    @classmethod
    def of(cls, names: Sequence[str], evidence: Mapping[str, Evidence]) -> "Finder":
        """Choose the columns to look at. Those without evidence are stored as numbers."""
        marks = {}
        for name in names:
            seen = evidence.get(name)
            if seen is None or 2 * seen.fits["either"] > seen.filled:
                marks[name] = "," if seen and seen.fits[","] > seen.fits["."] else "."
        labelled = [name for name, seen in evidence.items() if "total" in seen.signs]
        return cls(labelled, dict(list(marks.items())[-_MOST_COLUMNS:]))

    def find(self, part: Part) -> list[Candidates]:
        loaded = part.load(list(dict.fromkeys([*self.labelled, *self.marks])))
        labels = pl.repeat(None, loaded.size, dtype=pl.String, eager=True)
        for name in self.labelled:
            text = as_series(loaded.cells[name]).cast(pl.String).str.strip_chars(PADDING)
            labels = text.zip_with(text.str.contains(TOTAL_LABEL).fill_null(False), labels)
        chosen = labels.is_not_null().to_numpy()
        values = np.array([_numbers(loaded.cells[name], mark) for name, mark in self.marks.items()])
        counted = np.isfinite(values) & ~chosen
        group, groups = np.cumsum(chosen), int(chosen.sum()) + 1
        sums, counts = (
            np.array([np.bincount(group, column, groups) for column in terms], dtype=float).T
            for terms in (np.where(counted, values, 0), counted)
        )
        rows = np.flatnonzero(chosen)
        return [Candidates(rows, labels.drop_nulls().to_list(), values[:, rows].T, sums, counts)]


def _numbers(cells: Cells, mark: str) -> Floats:
    series = as_series(cells)
    if holds_numbers(series) or is_text(series):
        return to_numbers(series, Reading(mark)).astype(np.float64)
    return np.full(len(series), np.nan)


def are_subtotals(found: Sequence[Candidates], levels: set[str]) -> bool:
    """Say whether the candidates of all the parts are subtotals, and not data.

    `levels` holds the lower-case labels of the columns in which the candidates were found.
    """
    values = np.vstack([part.values for part in found])
    sums, counts = (_joined([getattr(part, key) for part in found]) for key in ("sums", "counts"))
    # A subtotal stands below its group or above it, and a grand total covers every row.
    above = _summarises(values, sums[:-1], counts[:-1])
    below = _summarises(values, sums[1:], counts[1:])
    grand = _summarises(values, sums.sum(axis=0), counts.sum(axis=0))
    labels = pl.Series([label for part in found for label in part.labels]).str.to_lowercase()
    group = labels.str.replace(r"^(sub-?)?total( for| of)?\W+|\W+(sub-?)?total:?$", "")
    named = (group.is_in(list(levels)) & (group != labels)) | labels.str.contains("sub-?total")
    return bool(((above | below | grand) | named.to_numpy()).mean() >= 0.5)


def _joined(sums: Sequence[Floats]) -> Floats:
    """Stack the parts' sums, adding up the two halves of a group that spans parts."""
    starts = np.cumsum([0, *(len(part) - 1 for part in sums)])
    total = np.zeros((starts[-1] + 1, sums[0].shape[1]))
    for start, part in zip(starts, sums, strict=False):
        total[start : start + len(part)] += part
    return total


def _summarises(values: Floats, sums: Floats, counts: Floats) -> Bools:
    """Mark the rows that hold the sums, or else the means, of a group in most of their numbers.

    Some columns of a row of sums hold years, rates or means, so a third of them are enough. Values
    of 0 and 1 prove nothing, since they match by chance.
    """
    telling = np.isfinite(values) & (values != 0) & (values != 1)
    usable = telling & (counts > 1)
    summed = usable & np.isclose(values, sums, rtol=_ROUNDING, atol=0)
    averaged = usable & np.isclose(values, sums / np.maximum(counts, 1), rtol=_ROUNDING, atol=0)
    columns = telling.sum(axis=1)
    is_sum = summed.sum(axis=1) >= np.maximum(columns / 3, 1)
    return np.asarray(is_sum | (averaged.sum(axis=1) >= np.maximum(columns, 2)))


@dataclass(frozen=True, eq=False)
class Blanked(Part):
    """A part in which some rows are emptied. They have no target, so no job uses them.

    They are not removed, so that every other row keeps its position in the user's table.
    """

    inner: Part
    rows: Ints

    def load(self, names: Sequence[str]) -> Loaded:
        loaded = self.inner.load(names)
        cells = {name: self._blanked(as_series(loaded.cells[name])) for name in names}
        part = self if isinstance(loaded.part, HeldPart) else replace(self, inner=loaded.part)
        return replace(loaded, cells=cells, part=part)

    def written(self, name: str) -> pl.Series | None:
        text = self.inner.written(name)
        return None if text is None else self._blanked(text)

    def locate(self, row: int) -> str | None:
        return self.inner.locate(row)

    def _blanked(self, cells: pl.Series) -> pl.Series:
        kept = np.ones(len(cells), dtype=bool)
        kept[self.rows] = False
        return cells.zip_with(pl.Series(kept), cells.clear(len(cells)))
