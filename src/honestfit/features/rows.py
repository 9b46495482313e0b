"""The rows that a model is fitted on or scored on, as chunks of arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from honestfit.arrays import Floats, Ints, add_each_into
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.roles import Roles, Usable
from honestfit.data.splits.assigners import TEST
from honestfit.data.splits.folds import Fold, Splits
from honestfit.data.target import Target
from honestfit.features.code_cache import CodeCache
from honestfit.features.encoding import Encoding
from honestfit.features.layout import Layout
from honestfit.features.moments import ColumnMoments, learn_encoding
from honestfit.features.shared import SharedWork
from honestfit.runtime.threads import Summary
from honestfit.tables.batch import Batch
from honestfit.tables.source import Source


@dataclass(frozen=True, eq=False)
class Reader:
    """Turns a batch of a table into a chunk. It holds no rows, so it can be sent to a worker."""

    roles: Roles
    layout: Layout
    splits: Splits | None  # None for a table that holds test rows only
    cells: tuple[int, ...]  # rows of other cells are left out
    steps: tuple[Callable[[Chunk], Chunk], ...] = ()  # see `Rows.derived`
    cache: CodeCache | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.layout.names, *self.roles.names]))

    def read(self, batch: Batch) -> Chunk:
        """Return the batch's usable rows that lie in `cells`, after every step."""
        usable, inputs = self.roles.read(batch), self.layout.read(batch, self.cache)
        if len(usable.index) < batch.size:
            inputs = inputs.take(usable.index)
        chunk = self.place(batch.start, usable, inputs)
        wanted = chunk.in_cells(self.cells)
        chunk = chunk if wanted.all() else chunk.take(wanted)
        if len(chunk):
            for step in self.steps:
                chunk = step(chunk)
        return chunk

    def place(self, start: int, usable: Usable, inputs: Inputs) -> Chunk:
        """Give each usable row of the batch that begins at `start` its cell and its unit."""
        row = start + usable.index
        if self.splits is None:
            cell, unit, original = np.full(len(row), TEST), row, np.ones(len(row), dtype=bool)
        else:
            cell, unit, original = self.splits.assign(start, usable, inputs)
        return Chunk(inputs.numbers, inputs.codes, usable.y, usable.w, cell, unit, row, original)


@dataclass(frozen=True, eq=False)
class Stream:
    """Chunks that are read again on every pass, unless they are few enough to be `held`."""

    source: Source
    reader: Reader
    held: Chunk | None = None

    def reduce(
        self,
        per_chunk: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
        label: str,
    ) -> Summary:
        """Summarise the rows in one pass.

        No chunk is empty, and `merge` may reuse its first argument. Both functions may be sent to
        workers, so they must not hold any rows.
        """
        if self.held is not None:
            return per_chunk(self.held)
        read = self.reader.read

        # A summary travels in a tuple, which is empty for a batch that has none of these rows.
        def per_batch(batch: Batch) -> tuple[Summary, ...]:
            chunk = read(batch)
            return (per_chunk(chunk),) if len(chunk) else ()

        def merge_any(left: tuple[Summary, ...], right: tuple[Summary, ...]) -> tuple[Summary, ...]:
            return (merge(left[0], right[0]),) if left and right else left or right

        return self.source.reduce(self.reader.names, per_batch, merge_any, label)[0]

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rows in the table's order, for outputs that have a line per row."""
        if self.held is not None:
            return iter([self.held])
        return filter(len, map(self.reader.read, self.source.batches(self.reader.names)))


@dataclass(frozen=True, eq=False)
class Rows:
    """The training rows, with their encoding, their folds and a bounded sample of them."""

    stream: Stream
    splits: Splits
    encoding: Encoding
    y_moments: ColumnMoments
    cell_sizes: Ints
    sample: Chunk  # every row if `small`, and otherwise a random share of them
    memory: int  # bytes that a fit may use
    shared: SharedWork = field(default_factory=SharedWork, init=False, repr=False)

    @cached_property
    def n(self) -> int:
        return int(self.cell_sizes.sum())

    @property
    def small(self) -> bool:
        """Whether every row is held in memory, so that `sample` is the whole table."""
        return self.stream.held is not None

    @property
    def is_earlier_part(self) -> bool:
        """Whether these are only the rows before some period, as `relearned` gives under time."""
        return len(self.stream.reader.cells) < len(self.cell_sizes)

    @property
    def target(self) -> Target:
        return self.stream.reader.roles.target

    @cached_property
    def y_mean(self) -> float:
        return float(self.y_moments.mean[0])

    @cached_property
    def y_sd(self) -> float:
        return float(self.y_moments.sd[0])

    @cached_property
    def everything(self) -> Fold:
        """The fold of the final model."""
        return Fold(tuple(np.flatnonzero(self.cell_sizes).tolist()))

    @cached_property
    def folds(self) -> list[Fold]:
        """The cross-validation folds."""
        folds = self.splits.folds(self.everything.train)
        return [fold for fold in folds if self.size(fold.train) > 1]

    def size(self, cells: Sequence[int]) -> int:
        """Return the number of rows in these cells."""
        return int(self.cell_sizes[list(cells)].sum())

    def reduce(
        self,
        per_chunk: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
        label: str,
    ) -> Summary:
        """Summarise the rows in one pass, as `Stream.reduce` does."""
        return self.stream.reduce(per_chunk, merge, label)

    def stream_of(self, cells: tuple[int, ...]) -> Stream:
        """Return the rows that lie in these cells."""
        if cells == self.stream.reader.cells:
            return self.stream
        held = self.stream.held
        reader = replace(self.stream.reader, cells=cells)
        return Stream(self.stream.source, reader, None if held is None else held.only(cells))

    def relearned(self, cells: tuple[int, ...]) -> "Rows":
        """Return only these cells, with an encoding that has seen no others."""
        sizes = np.where(np.isin(np.arange(len(self.cell_sizes)), cells), self.cell_sizes, 0)
        subset = replace(
            self, stream=self.stream_of(cells), sample=self.sample.only(cells), cell_sizes=sizes
        )
        return subset._encoded_anew(self.encoding.layout)

    def derived(self, step: Callable[[Chunk], Chunk], layout: Layout | None = None) -> "Rows":
        """Return the same rows and folds, with other predictors or another y.

        This is how one learner hands rows to another. `step` maps each chunk, whether the rows are
        held or streamed, and may be sent to a worker. `layout` describes the predictors that it
        returns, if they differ from these.
        """
        reader, sample = self.stream.reader, step(self.sample)
        reader = replace(reader, steps=(*reader.steps, step))
        stream = Stream(self.stream.source, reader, sample if self.small else None)
        derived = replace(self, stream=stream, sample=sample)
        return derived._encoded_anew(layout or self.encoding.layout)

    def _encoded_anew(self, layout: Layout) -> "Rows":
        """Learn the encoding of the predictors, and the moments of y, from these rows."""
        summarise = partial(_Totals.of, [len(levels) for levels in layout.levels])
        totals = self.reduce(summarise, _Totals.merge, "Encoding rows")
        standardize = self.encoding.standardize
        encoding = learn_encoding(layout, totals.numbers, totals.level_weights, self.n, standardize)
        return replace(self, encoding=encoding, y_moments=totals.y)


class _Totals(NamedTuple):
    """The mergeable summary from which rows are encoded anew."""

    numbers: ColumnMoments
    y: ColumnMoments
    level_weights: list[Floats]

    @classmethod
    def of(cls, level_counts: list[int], chunk: Chunk) -> "_Totals":
        weights = [
            np.asarray(np.bincount(codes + 1, chunk.w, count + 1)[1:], np.float64)
            for codes, count in zip(chunk.codes, level_counts, strict=True)
        ]
        numbers = ColumnMoments.of(chunk.numbers, chunk.w)
        return cls(numbers, ColumnMoments.of(chunk.y[None], chunk.w), weights)

    def merge(self, later: "_Totals") -> "_Totals":
        weights = add_each_into(self.level_weights, later.level_weights)
        return _Totals(self.numbers.merge(later.numbers), self.y.merge(later.y), weights)
