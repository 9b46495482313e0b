"""One pass over the training rows: moments, levels and a bounded sample of every column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.keys import uniform
from honestfit.data.roles import Usable
from honestfit.data.splits.assigners import TEST
from honestfit.features.layout import GAP_LEVEL, Layout
from honestfit.features.moments import ColumnMoments
from honestfit.features.rows import Reader
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Column, Labels

MAX_LEVELS = 2_000  # of the large categories in a linear design, taken together
_BYTES_PER_LEVEL, _LEVELS_ALWAYS_KEPT = 1_000, 250_000


def most_labels(memory: int) -> int:
    """Return how many different labels one column may have before it is left out."""
    return max(_LEVELS_ALWAYS_KEPT, memory // _BYTES_PER_LEVEL)


def sample_rows(columns: int) -> int:
    """Return the size of the sample. A table with no more training rows is held whole."""
    return max(5_000, min(32_768, 3_000_000 // max(columns, 1)))


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass learns of every candidate column, in a form that merges across batches."""

    numbers: ColumnMoments
    y_moments: ColumnMoments
    levels: list[Counter[str] | None]  # weight by label; None past `most_labels`
    most_labels: int
    cell_sizes: Ints
    test_rows: int
    sample: list[tuple[Chunk, list[Labels]]]  # levels are not yet known, so chunks have no codes

    def merge(self, later: "Survey") -> "Survey":
        self.sample.extend(later.sample)
        pairs = zip(self.levels, later.levels, strict=True)
        return Survey(
            self.numbers.merge(later.numbers),
            self.y_moments.merge(later.y_moments),
            [_merge_levels(a, b, self.most_labels) for a, b in pairs],
            self.most_labels,
            self.cell_sizes + later.cell_sizes,
            self.test_rows + later.test_rows,
            self.sample,
        )

    def sampled_numbers(self, index: int) -> Floats:
        return np.concatenate([chunk.numbers[index] for chunk, _ in self.sample])

    def sampled_labels(self, index: int) -> list[str]:
        """Return the sample's labels in one categorical column, without the gaps."""
        parts = [labels[index] for _, labels in self.sample]
        return [part.names[code] for part in parts for code in part.codes.tolist() if code >= 0]


@dataclass(frozen=True, eq=False)
class Surveyor:
    """Surveys one batch. `reader` places the rows, and needs a layout only to recognise copies."""

    reader: Reader
    columns: Sequence[Column]
    cells: int
    sample_share: float
    most_labels: int

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(column.name for column in self.columns), *self.reader.names]))

    def survey(self, batch: Batch) -> Survey:
        usable = self.reader.roles.read(batch)
        keyed = self.reader.layout.read(batch).take(usable.index)
        placed = self.reader.place(batch.start, usable, keyed)
        test_rows = int(np.count_nonzero(placed.cell == TEST))
        if test_rows:
            placed = placed.take(placed.cell != TEST)
        index = placed.row - batch.start
        numbers = batch.numbers([c.name for c in self.columns if c.kind != "category"])
        if len(index) < batch.size:
            numbers = numbers.take(index, axis=1)
        labels = [batch.labels(c.name) for c in self.columns if c.kind == "category"]
        rest = list(vars(placed).values())[2:]
        chunk = Chunk(numbers, np.empty((0, len(index)), dtype=np.int64), *rest)
        sample = chunk
        if self.sample_share < 1:
            sample = chunk.take(
                uniform(self._ordinals(batch, usable, index), 0) < self.sample_share
            )
        return Survey(
            numbers=ColumnMoments.of(numbers, chunk.w),
            y_moments=ColumnMoments.of(chunk.y[None], chunk.w),
            levels=[_level_weights(column, index, chunk.w) for column in labels],
            most_labels=self.most_labels,
            cell_sizes=np.bincount(chunk.cell, minlength=self.cells),
            test_rows=test_rows,
            sample=[(sample, [_take(column, sample.row - batch.start) for column in labels])],
        )

    def _ordinals(self, batch: Batch, usable: Usable, index: Ints) -> Ints:
        assert self.reader.splits is not None
        pool = usable.index[~usable.marked_test]
        return self.reader.splits.offsets[batch.start] + np.searchsorted(pool, index)


NO_PREDICTORS = Layout((), (), ())


def _take(labels: Labels, index: Ints) -> Labels:
    """Return these rows' labels, keeping only the names that they use."""
    used, codes = np.unique(np.append(labels.codes[index], -1), return_inverse=True)
    return Labels(codes[:-1] - 1, [labels.names[code] for code in used[1:].tolist()])


def _level_weights(labels: Labels, index: Ints, w: Floats) -> Counter[str]:
    weights = np.bincount(labels.codes[index] + 1, w, minlength=len(labels.names) + 1)
    pairs = zip([GAP_LEVEL, *labels.names], weights.tolist(), strict=True)
    return Counter({name: weight for name, weight in pairs if weight})


def _merge_levels(
    earlier: Counter[str] | None, later: Counter[str] | None, most: int
) -> Counter[str] | None:
    if earlier is None or later is None:
        return None
    earlier.update(later)
    return earlier if len(earlier) <= most else None
