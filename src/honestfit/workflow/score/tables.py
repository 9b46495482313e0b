"""The `score` job on columns of one table, or of two tables matched by id."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from honestfit.arrays import Floats, Ints, Keys
from honestfit.data.metric import Metric
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.evaluate.record import MAX_BUCKETS
from honestfit.features.selection import named_like_an_id
from honestfit.options.reading import ReadOptions
from honestfit.phrases import as_flags
from honestfit.results.scores import FIGURE_ROWS, ScoreResult
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.tables.source import Source
from honestfit.tables.writing import unescaped
from honestfit.workflow.score.result import BadValue, Totals, merge_totals, score_result, totals_of
from honestfit.workflow.score.truth import level_notes, truth_target

_BYTES_PER_JOINED_CELL = 60


@dataclass(frozen=True, eq=False)
class _Part:
    totals: Totals | None
    figures: list[Floats]

    def merge(self, later: "_Part") -> "_Part":
        return _Part(merge_totals(self.totals, later.totals), self.figures + later.figures)


@dataclass(frozen=True, eq=False)
class _Summariser:
    names: list[str]
    rows: int
    centre: float
    metric: Metric

    def part(self, truth: Floats, predictions: Floats, row: Ints, their_row: Ints) -> _Part:
        """`truth` holds the true values, then any weights."""
        y, w = truth[0], truth[1] if len(truth) > 1 else None
        buckets = min(self.rows, MAX_BUCKETS)
        try:
            totals = totals_of(
                y, list(predictions), w, self.names, row, buckets, self.centre, self.metric
            )
        except BadValue as bad:
            at = their_row if bad.name in self.names else row
            raise BadValue(bad.name, int(at[bad.row]), bad.problem) from None
        shown = row % (1 + (self.rows - 1) // FIGURE_ROWS) == 0
        return _Part(totals, [np.vstack([y[shown], predictions[:, shown]])])


def score_tables(
    tables: list[Any],
    truth: str,
    pred: list[str],
    id_column: str | None,
    weights: str | None,
    predictors: int | None,
    metric: Metric,
    positive: str | None,
    reading: ReadOptions,
) -> ScoreResult:
    """Score columns. The truth and weights come from the first table, predictions from the last."""
    wanted = [[truth, *filter(None, [weights])], pred]
    sources: list[Source] = []
    for table, names in zip(
        tables, wanted if len(tables) == 2 else [[*wanted[0], *pred]], strict=True
    ):
        kinds: dict[str, Kind] = dict.fromkeys(names, "number")
        kinds |= {id_column: "category"} if id_column else {}
        only_kinds, holds_truth = bool(id_column) or len(tables) == 1, not sources
        if holds_truth:
            del kinds[truth]
        needs = Needs(kinds, only_kinds=only_kinds, target=truth if holds_truth else None)
        sources.append(open_table(table, reading, needs))
    first, last = sources[0], sources[-1]
    own = [
        first.find(name, flag).name
        for name, flag in zip(wanted[0], ("--truth", "--weights"), strict=False)
    ]
    names = list(dict.fromkeys(last.find(name, "--pred").name for name in pred))
    target = truth_target(first, own[0], positive)
    start = target.read(next(first.batches(own)))
    summariser = _Summariser(
        names, first.rows, float(np.append(start[~np.isnan(start)], 0)[0]), metric
    )
    notes = tuple(dict.fromkeys((*first.notes, *last.notes, *level_notes(target))))
    if first is last:
        if names == own[:1]:
            raise InputError(
                f"{own[0]!r} is given as both the truth and the prediction. Name another column, "
                "or add the file that holds the predictions."
            )
        id_column = None
    else:
        id_column = id_column or _shared_id(first, last, [*own, *names])

    def one_table(batch: Batch) -> _Part:
        row = batch.start + np.arange(batch.size)
        return summariser.part(_values(batch, own, target), batch.numbers(names), row, row)

    try:
        if first is last:
            total = first.reduce(
                list(dict.fromkeys([*own, *names])), one_table, _Part.merge, "Scoring"
            )
        else:
            parts = _joined(first, last, target, own, names, id_column, reading.memory_bytes)
            total = reduce(_Part.merge, (summariser.part(*part) for part in parts))
    except BadValue as bad:
        source = last if bad.name in names else first
        column = bad.name if bad.name in names else own[bad.name == "weights"]
        raise InputError(f"{column!r} in {source.locate(bad.row)} {bad.problem}") from None
    if first is not last and not id_column:
        notes += ("Rows were matched by position. If the files differ in order, add --id COL.",)
    matched, figures = id_column or "position", np.hstack(total.figures)
    return score_result(
        total.totals, metric, first.rows, own[0], names, predictors, matched, notes, figures
    )


def _values(batch: Batch, names: list[str], target: Target | None) -> Floats:
    """Return these columns as numbers. A `target` with two levels is the first of them."""
    if target is None or not target.levels:
        return batch.numbers(names)
    return np.vstack([target.read(batch), batch.numbers(names[1:])])


def _shared_id(first: Source, last: Source, scored: list[str]) -> str | None:
    """Find a column in both tables that names the rows, since position alone would ignore it."""
    known = {column.name.casefold() for column in last.columns}
    shared = [c for c in first.columns if c.name.casefold() in known and c.name not in scored]
    named = [column for column in shared if named_like_an_id(column.name)]
    if named:
        return named[0].name
    for column in shared:
        ours, theirs = (_first_labels(source, column.name) for source in (first, last))
        if ours[: len(theirs)] != theirs[: len(ours)]:
            if len(shared) == 1:
                return column.name
            raise InputError(
                f"{column.name!r} differs row by row between {first.name} and {last.name}, so they "
                "are not in the same order. Name the column that matches rows, as in "
                f"{as_flags('--id', [column.name])}."
            )
    return None


def _first_labels(source: Source, name: str) -> list[str]:
    name = source.find(name, "--id").name
    labels = next(source.batches([name])).labels(name)
    return [labels.names[code] if code >= 0 else "" for code in labels.codes.tolist()]


def _joined(
    first: Source,
    last: Source,
    target: Target,
    own: list[str],
    names: list[str],
    id_column: str | None,
    memory: int,
) -> Iterator[tuple[Floats, Floats, Ints, Ints]]:
    """Yield matched rows, in as many passes over shares of the ids as memory requires."""
    if not id_column and first.rows != last.rows:
        raise InputError(
            f"{first.name} has {first.rows:,} rows and {last.name} has {last.rows:,}. Give one "
            "prediction for each row, and --id COL to match them."
        )
    size = max(first.rows, last.rows) * (len(own) + len(names) + 2) * _BYTES_PER_JOINED_CELL
    shares = 1 + size // memory
    for share in range(shares):
        keys, row, truth = _keyed(first, own, id_column, share, shares, target)
        their_keys, their_row, predictions = _keyed(last, names, id_column, share, shares)
        if not np.array_equal(keys, their_keys):
            for source, other, rows in (
                (first, last, row[~np.isin(keys, their_keys)]),
                (last, first, their_row[~np.isin(their_keys, keys)]),
            ):
                if len(rows):
                    cell = _id_at(source, str(id_column), int(rows.min()))
                    raise InputError(
                        f"{cell} is not in {other.name}. Give both files the same ids."
                    )
        yield truth, predictions, row, their_row


def _keyed(
    source: Source,
    names: list[str],
    id_column: str | None,
    share: int,
    shares: int,
    target: Target | None = None,
) -> tuple[Keys, Ints, Floats]:
    """Return the keys, row numbers and values of one share of the ids, sorted by key."""
    column = id_column and source.find(id_column, "--id").name

    def collect(batch: Batch) -> list[tuple[Keys, Ints, Floats]]:

        row = batch.start + np.arange(batch.size)
        keys = row.astype(np.uint64)
        if column:
            labels = batch.labels(column)
            keys = unescaped(pl.Series([*labels.names, ""])).hash().to_numpy()[labels.codes]
        mine = keys % np.uint64(shares) == share
        return [(keys[mine], row[mine], _values(batch, names, target).compress(mine, axis=1))]

    parts = source.reduce([*names, *filter(None, [column])], collect, list.__add__, "Matching rows")
    keys, row, values = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    order = np.argsort(keys)
    keys, row = keys[order], row[order]
    if column and len(repeats := row[1:][keys[1:] == keys[:-1]]):
        cell = _id_at(source, column, int(repeats.min()))
        raise InputError(
            f"{cell} occurs more than once. Give --id a column that names each row once."
        )
    return keys, row, values.take(order, axis=1)


def _id_at(source: Source, id_column: str, row: int) -> str:
    column = source.find(id_column, "--id").name
    batch = next(batch for batch in source.batches([column]) if row < batch.start + batch.size)
    return f"{column} {batch.original(column)[row - batch.start]} in {source.locate(row)}"
