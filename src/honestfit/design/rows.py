"""The rows that a model is fitted on or scored on, as chunks of arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.design.chunk import Chunk, Inputs
from honestfit.design.encoding import Encoding, Layout
from honestfit.design.tally import Tally, learn_encoding
from honestfit.frozen import frozen
from honestfit.runtime.threads import Summary
from honestfit.splits.copies import whole_row_keys
from honestfit.splits.deals import TEST
from honestfit.splits.roles import Roles, Usable
from honestfit.splits.splits import Fold, Splits
from honestfit.tables.batch import Batch
from honestfit.tables.source import Source


@frozen
class Reader:
    """Turns a batch into a chunk. It holds no rows, so it can be sent to a worker."""

    roles: Roles
    layout: Layout
    splits: Splits | None  # None for a table that holds test rows only
    cells: tuple[int, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.layout.names, *self.roles.names]))

    def read(self, batch: Batch) -> Chunk:
        usable, inputs = self.roles.read(batch), self.layout.read(batch)
        if len(usable.index) < batch.size:
            inputs = inputs.take(usable.index)
        chunk = self.place(batch.start, usable, inputs)
        wanted = chunk.in_cells(self.cells)
        return chunk if wanted.all() else chunk.take(wanted)

    def place(self, start: int, usable: Usable, inputs: Inputs) -> Chunk:
        row = start + usable.index
        if self.splits is None:
            cell, unit, original = np.full(len(row), TEST), row, np.ones(len(row), dtype=bool)
        else:
            keys = None
            if self.splits.copies is not None:
                keys = whole_row_keys(inputs.numbers, inputs.codes, usable.y)
            cell, unit = self.splits.place(start, usable, keys)
            original = self.splits.originals(row, keys)
        return Chunk(inputs.numbers, inputs.codes, usable.y, usable.w, cell, unit, row, original)


@frozen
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
        """Summarise the rows in one pass. No chunk is empty, and `merge` may reuse its first
        argument. Both functions may be sent to workers, so they must not hold any rows.
        """
        if self.held is not None:
            return per_chunk(self.held)
        read = self.reader.read

        def per_batch(batch: Batch) -> tuple[Summary, ...]:
            chunk = read(batch)
            return (per_chunk(chunk),) if len(chunk) else ()

        def merge_any(left: tuple[Summary, ...], right: tuple[Summary, ...]) -> tuple[Summary, ...]:
            return (merge(left[0], right[0]),) if left and right else left or right

        return self.source.reduce(self.reader.names, per_batch, merge_any, label)[0]

    def chunks(self) -> Iterator[Chunk]:
        """The rows in the table's order, for outputs that have a line per row."""
        if self.held is not None:
            return iter([self.held])
        return filter(len, map(self.reader.read, self.source.batches(self.reader.names)))


@frozen
class Rows:
    """Training rows: their encoding, their folds and a bounded sample."""

    stream: Stream
    splits: Splits
    encoding: Encoding
    target: Tally
    cell_sizes: Ints
    sample: Chunk  # every row if `small`, and otherwise a random share of them
    memory: int  # bytes that a fit may use
    # Summaries and factorisations that several learners share.
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def n(self) -> int:
        return int(self.cell_sizes.sum())

    @property
    def small(self) -> bool:
        return self.stream.held is not None

    @property
    def log(self) -> bool:
        """Whether y is the target's log, so that a line in it is exponential growth."""
        return self.stream.reader.roles.log

    @cached_property
    def y_mean(self) -> float:
        return float(self.target.mean[0])

    @cached_property
    def y_sd(self) -> float:
        return float(self.target.sd[0])

    @cached_property
    def everything(self) -> Fold:
        """The fold of the final model."""
        return Fold(tuple(np.flatnonzero(self.cell_sizes).tolist()))

    @cached_property
    def folds(self) -> list[Fold]:
        folds = self.splits.folds(self.everything.train)
        return [fold for fold in folds if self.size(fold.train) > 1]

    def size(self, cells: Sequence[int]) -> int:
        return int(self.cell_sizes[list(cells)].sum())

    def reduce(
        self,
        per_chunk: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
        label: str,
    ) -> Summary:
        """See `Stream.reduce`."""
        return self.stream.reduce(per_chunk, merge, label)

    def stream_of(self, cells: tuple[int, ...]) -> Stream:
        if cells == self.stream.reader.cells:
            return self.stream
        held = self.stream.held
        reader = replace(self.stream.reader, cells=cells)
        return Stream(self.stream.source, reader, None if held is None else held.only(cells))

    def relearned(self, cells: tuple[int, ...]) -> "Rows":
        """Only these cells, with an encoding that has seen no others."""
        stream, layout = self.stream_of(cells), self.encoding.layout
        level_counts = [len(levels) for levels in layout.levels]

        def tally(chunk: Chunk) -> tuple[Tally, Tally, list[Floats]]:
            weights = [
                np.asarray(np.bincount(codes[codes >= 0], chunk.w[codes >= 0], count), np.float64)
                for codes, count in zip(chunk.codes, level_counts, strict=True)
            ]
            return Tally.of(chunk.numbers, chunk.w), Tally.of(chunk.y[None], chunk.w), weights

        numbers, target, weights = stream.reduce(
            tally,
            lambda a, b: (a[0].merge(b[0]), a[1].merge(b[1]), list(map(np.add, a[2], b[2]))),
            "Encoding earlier rows",
        )
        sizes = np.where(np.isin(np.arange(len(self.cell_sizes)), cells), self.cell_sizes, 0)
        standardize = self.encoding.standardize
        encoding = learn_encoding(layout, numbers, weights, int(sizes.sum()), standardize)
        sample = self.sample.only(cells)
        return Rows(stream, self.splits, encoding, target, sizes, sample, self.memory)
