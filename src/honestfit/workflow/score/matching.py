"""Matching the rows of a table of predictions to those of a table of true values."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from honestfit.arrays import Floats, Ints, Keys
from honestfit.errors import InputError
from honestfit.features.selection import named_like_an_id
from honestfit.phrases import as_flags
from honestfit.tables.batch import Batch
from honestfit.tables.source import Source
from honestfit.tables.writing import unescaped

_BYTES_PER_JOINED_CELL = 60  # with the copies that joining batches and sorting them make


@dataclass(frozen=True, eq=False)
class ScoredColumns:
    """The columns that one table contributes: the truth and any weights, or the predictions."""

    source: Source
    names: list[str]
    read: Callable[[Batch], Floats]  # returns them in shape (columns, rows), and holds no source


@dataclass(frozen=True, eq=False)
class SortedRows:
    """Some rows of a table, sorted by their keys."""

    keys: Keys  # the hash of a row's id, or its position if there are no ids
    positions: Ints
    values: Floats  # (columns, rows)


def matched_rows(
    truth: ScoredColumns, predictions: ScoredColumns, id_column: str | None, memory: int
) -> Iterator[tuple[SortedRows, SortedRows]]:
    """Yield rows of the two tables in the same order, and refuse an id that only one table has.

    Tables that do not fit in `memory` are matched in several passes, each over a share of the ids.
    """
    first, last = truth.source, predictions.source
    if not id_column and first.rows != last.rows:
        raise InputError(
            f"{first.name} has {first.rows:,} rows and {last.name} has {last.rows:,}. Give one "
            "prediction for each row, and --id COL to match them."
        )
    width = len(truth.names) + len(predictions.names) + 2  # with the key and the position
    shares = 1 + max(first.rows, last.rows) * width * _BYTES_PER_JOINED_CELL // memory
    for share in range(shares):
        left = _sorted_rows(truth, id_column, share, shares)
        right = _sorted_rows(predictions, id_column, share, shares)
        if id_column and not np.array_equal(left.keys, right.keys):
            _refuse_unmatched(first, last, id_column, left, right)
            _refuse_unmatched(last, first, id_column, right, left)
        yield left, right


def _sorted_rows(
    columns: ScoredColumns, id_column: str | None, share: int, shares: int
) -> SortedRows:
    """Return the rows whose key leaves the remainder `share`, and refuse a repeated id."""
    source, read = columns.source, columns.read
    name = id_column and source.find(id_column, "--id").name

    def collect(batch: Batch) -> list[tuple[Keys, Ints, Floats]]:
        positions = batch.start + np.arange(batch.size)
        keys = positions.astype(np.uint64)
        if name:
            labels = batch.labels(name)
            keys = unescaped(pl.Series([*labels.names, ""])).hash().to_numpy()[labels.codes]
        kept = keys % np.uint64(shares) == share
        return [(keys[kept], positions[kept], read(batch).compress(kept, axis=1))]

    loaded = [*columns.names, name] if name else columns.names
    pieces = source.reduce(loaded, collect, operator.add, "Matching rows")
    keys, positions, values = (np.hstack(arrays) for arrays in zip(*pieces, strict=True))
    order = np.argsort(keys)
    keys, positions = keys[order], positions[order]
    if name and len(repeats := positions[1:][keys[1:] == keys[:-1]]):
        cell = _id_at(source, name, int(repeats.min()))
        raise InputError(
            f"{cell} occurs more than once. Give --id a column that names each row once."
        )
    return SortedRows(keys, positions, values.take(order, axis=1))


def _refuse_unmatched(
    source: Source, other: Source, id_column: str, rows: SortedRows, other_rows: SortedRows
) -> None:
    if len(unmatched := rows.positions[~np.isin(rows.keys, other_rows.keys)]):
        cell = _id_at(source, id_column, int(unmatched.min()))
        raise InputError(f"{cell} is not in {other.name}. Give both files the same ids.")


def _id_at(source: Source, id_column: str, row: int) -> str:
    """Return a row's id and its place, in words for a message."""
    column = source.find(id_column, "--id").name
    batch = next(batch for batch in source.batches([column]) if row < batch.start + batch.size)
    return f"{column} {batch.original(column)[row - batch.start]} in {source.locate(row)}"


def shared_id(first: Source, last: Source, scored: list[str]) -> str | None:
    """Return the column that matches the tables' rows, or None if their positions do.

    It is a shared column that is named like an id, or else the only shared column, if its order
    differs between the tables.
    """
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
    """Return a column's labels in the first batch of rows."""
    name = source.find(name, "--id").name
    labels = next(source.batches([name])).labels(name)
    return [labels.names[code] if code >= 0 else "" for code in labels.codes.tolist()]
