"""Rows of subtotals among the rows of a table.

A subtotal is far larger than the rows that it sums, in every column at once, so a model that takes
it for data seems nearly perfect. A label such as "Total" is not enough to tell, since it may be a
brand. The rows so labelled must also add up, or be named after another level, as "East Total" is.
Rows without such a label are subtotals only if they add up.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats, Ints
from honestfit.phrases import counted
from honestfit.tables.cells import Cells, as_series, holds_numbers
from honestfit.tables.execution.runners import Runner
from honestfit.tables.inference.evidence import Evidence
from honestfit.tables.inference.sums import SHARE_THAT_ADDS_UP, rows_agree, rows_of_sums
from honestfit.tables.names import shortened
from honestfit.tables.parts import HeldPart, LoadedPart, Part, RawTable
from honestfit.tables.values.convert import is_text, tidy, to_numbers
from honestfit.tables.values.reading import Missing, Reading
from honestfit.tables.values.words import TOTAL_LABEL

_MOST_COLUMNS = 32  # of numbers, counted from the right, that are added up
_MOST_UNLABELLED_ROWS = 20_000  # a longer table is an export, and not worth another pass
_ROUNDING = 0.005  # shown numbers are often rounded, and so are their shown sums


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The rows of one part that may be totals, and the sums of the rows between them."""

    rows: Ints
    labels: list[str]
    values: Floats  # (candidates, columns)
    sums: Floats  # (candidates + 1, columns): of the rows above each, then of those below the last
    counts: Floats  # of the values in each of those sums


def without_subtotals(
    table: RawTable, rows: int, evidence: Mapping[str, Evidence], runner: Runner
) -> RawTable | None:
    """Return the table with its rows of subtotals emptied, or None if it has none.

    Rows labelled as totals are tried first. In a short file that a person may have typed, rows with
    no label are tried next, and then any rows that add up.
    """
    marks = _decimal_marks(table, evidence)
    if not marks:
        return None
    texts = [name for name, found in evidence.items() if found.filled and name not in marks]
    marks = dict(list(marks.items())[-_MOST_COLUMNS:])
    typed_by_hand = table.convention != "point" and rows <= _MOST_UNLABELLED_ROWS
    finders = []
    if labelled := [name for name, found in evidence.items() if "total" in found.traits]:
        finders.append(_CandidateFinder(labelled, marks, by_label=True))
    if typed_by_hand and all(evidence[name].filled < rows for name in texts):
        finders.append(_CandidateFinder(texts, marks, by_label=False))
    for finder in finders:
        tasks = [(partial(finder.find, part is table.parts[-1]), part) for part in table.parts]
        found = runner.reduce(tasks, operator.add, "Looking for subtotals")
        labels = [label for part in found for label in part.labels]
        spellings = (evidence[name].spellings or () for name in finder.texts)
        if labels and _are_subtotals(found, {label.lower() for label in chain(*spellings)}):
            example = f"such as {shortened(labels[0])!r}" if labels[0] else "without a label"
            kept = [name for name in finder.texts if _holds_labels(evidence[name])]
            return _emptied(table, [part.rows for part in found], example, kept)
    if typed_by_hand and len(marks) > 1:
        sums = _sums_by_part(table, marks, runner)
        if any(map(len, sums)):
            kept = [name for name in texts if _holds_labels(evidence[name])]
            return _emptied(table, sums, "found by adding up the other rows", kept)
    return None


def _emptied(table: RawTable, rows: Sequence[Ints], example: str, kept: Sequence[str]) -> RawTable:
    """Empty these rows of each part. Their labels are `kept`, since rows may be matched by them."""
    count = counted(sum(map(len, rows)), "row")
    note = f"Left out {count} of totals, {example} (--skip-footer 0 keeps them)."
    parts = [_BlankedPart(part, own, kept) for part, own in zip(table.parts, rows, strict=True)]
    return replace(table, parts=parts, notes=[*table.notes, note])


def _sums_by_part(table: RawTable, marks: Mapping[str, str], runner: Runner) -> list[Ints]:
    """Return the rows of each part that arithmetic alone shows to be totals."""
    tasks = [(partial(_load_numbers, marks), part) for part in table.parts]
    values = runner.reduce(tasks, operator.add, "Looking for subtotals")
    ends = np.cumsum([len(part) for part in values])
    return [np.flatnonzero(part) for part in np.split(rows_of_sums(np.vstack(values)), ends[:-1])]


def _load_numbers(marks: Mapping[str, str], part: Part) -> list[Floats]:
    cells = part.load(list(marks)).cells
    return [np.column_stack([_numbers(cells[name], mark) for name, mark in marks.items()])]


def _holds_labels(evidence: Evidence) -> bool:
    """Say whether under half of a column's cells could be numbers, dates or times."""
    return 2 * max(evidence.fits.values(), default=0) < evidence.filled


def _decimal_marks(table: RawTable, evidence: Mapping[str, Evidence]) -> dict[str, str]:
    """Return the mark of each column of numbers. Those without evidence are stored as numbers."""
    marks = {}
    for name in table.names:
        found = evidence.get(name)
        if found is None or 2 * found.fits["either"] > found.filled:
            marks[name] = "," if found and found.fits[","] > found.fits["."] else "."
    return marks


@dataclass(frozen=True, eq=False)
class _CandidateFinder:
    """Collects the candidates of a part. It holds no rows, so it can travel to a worker."""

    texts: Sequence[str]  # the columns of text to look at
    marks: Mapping[str, str]  # the columns of numbers, with their decimal marks
    by_label: bool  # or else the candidates are the rows without text

    def find(self, is_last: bool, part: Part) -> list[_Candidates]:
        """Return the part's candidates as a list of one, so that adding lists merges parts."""
        loaded = part.load(list(dict.fromkeys([*self.texts, *self.marks])))
        labels = self._labels(loaded, is_last)
        chosen = labels.is_not_null().to_numpy()
        values = np.array([_numbers(loaded.cells[name], mark) for name, mark in self.marks.items()])
        is_term = np.isfinite(values) & ~chosen
        group, groups = np.cumsum(chosen), int(chosen.sum()) + 1
        sums, counts = (
            np.array([np.bincount(group, column, groups) for column in terms], dtype=float).T
            for terms in (np.where(is_term, values, 0), is_term)
        )
        rows = np.flatnonzero(chosen)
        return [_Candidates(rows, labels.drop_nulls().to_list(), values[:, rows].T, sums, counts)]

    def _labels(self, loaded: LoadedPart, is_last: bool) -> pl.Series:
        """Return each candidate's label, which may be "", and null for every other row."""
        labels = pl.repeat(None, loaded.size, dtype=pl.String, eager=True)
        texts = [tidy(as_series(loaded.cells[name]), Missing()) for name in self.texts]
        if self.by_label:
            for text in texts:
                labels = text.zip_with(text.str.contains(TOTAL_LABEL).fill_null(False), labels)
            return labels
        if texts:
            return labels.set(reduce(operator.and_, (text.is_null() for text in texts)), "")
        # In a table of numbers alone, only its place can mark a total.
        return labels.scatter(loaded.size - 1, "") if is_last and loaded.size else labels


def _numbers(cells: Cells, mark: str) -> Floats:
    series = as_series(cells)
    if holds_numbers(series) or is_text(series):
        return to_numbers(series, Reading(mark)).astype(np.float64)
    return np.full(len(series), np.nan)


def _are_subtotals(found: Sequence[_Candidates], levels: set[str]) -> bool:
    """Say whether the candidates of all the parts are subtotals, and not data.

    `levels` holds the lower-case labels of the columns in which the candidates were found.
    """
    values = np.vstack([part.values for part in found])
    sums = _joined_across_parts([part.sums for part in found])
    counts = _joined_across_parts([part.counts for part in found])
    # A subtotal stands below its group or above it, and a grand total covers every row.
    groups = [(sums[:-1], counts[:-1]), (sums[1:], counts[1:]), (sums.sum(0), counts.sum(0))]
    labels = pl.Series([label for part in found for label in part.labels]).str.to_lowercase()
    if not labels[0]:
        # Ordinary rows lack labels too, so every candidate must add up, over several rows.
        adds_up = [_is_sum(values, *group, fewest_terms=4) for group in groups]
        return bool(np.any(adds_up, axis=0).all())
    adds_up = [_is_sum(values, *group) | _is_mean(values, *group) for group in groups]
    # "East Total" is a subtotal without adding up, if "East" is another row's label.
    bare = labels.str.replace(r"^(sub-?)?total( for| of)?\W+|\W+(sub-?)?total:?$", "")
    named = (bare.is_in(list(levels)) & (bare != labels)) | labels.str.contains("sub-?total")
    return bool((np.any(adds_up, axis=0) | named.to_numpy()).mean() >= 0.5)


def _joined_across_parts(sums: Sequence[Floats]) -> Floats:
    """Stack the parts' sums, adding up the two halves of a group that spans parts."""
    starts = np.cumsum([0, *(len(part) - 1 for part in sums)])
    total = np.zeros((starts[-1] + 1, sums[0].shape[1]))
    for start, part in zip(starts, sums, strict=False):
        total[start : start + len(part)] += part
    return total


def _is_sum(values: Floats, sums: Floats, counts: Floats, fewest_terms: int = 2) -> Bools:
    """Mark the rows that equal their group's sums, each of which has `counts` terms."""
    sums = np.where(counts >= fewest_terms, sums, np.nan)
    return rows_agree(values, sums, _ROUNDING, SHARE_THAT_ADDS_UP, fewest=1)


def _is_mean(values: Floats, sums: Floats, counts: Floats) -> Bools:
    """Mark the rows of means. An ordinary row is often near a mean, so every column must match."""
    means = sums / np.where(counts > 1, counts, np.nan)
    return rows_agree(values, means, _ROUNDING, share=1.0, fewest=2)


@dataclass(frozen=True, eq=False)
class _BlankedPart(Part):
    """A part in which some rows are emptied. They have no target, so no job uses them.

    They are not removed, so that every other row keeps its position in the user's table.
    """

    inner: Part
    rows: Ints
    kept: Sequence[str]  # columns that are left as they are

    def load(self, names: Sequence[str]) -> LoadedPart:
        loaded = self.inner.load(names)
        cells = {name: self._blanked(name, as_series(loaded.cells[name])) for name in names}
        part = self if isinstance(loaded.part, HeldPart) else replace(self, inner=loaded.part)
        return replace(loaded, cells=cells, part=part)

    def written(self, name: str) -> pl.Series | None:
        text = self.inner.written(name)
        return None if text is None else self._blanked(name, text)

    def locate(self, row: int) -> str | None:
        return self.inner.locate(row)

    def _blanked(self, name: str, cells: pl.Series) -> pl.Series:
        shown = np.ones(len(cells), dtype=bool)
        shown[self.rows] = name in self.kept
        return cells.zip_with(pl.Series(shown), cells.clear(len(cells)))
