"""One pass over the training rows: moments, levels and a bounded sample of every column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.keys import uniform
from honestfit.data.roles import Usable
from honestfit.data.splits.assigners import TEST
from honestfit.features.layout import GAP_LEVEL
from honestfit.features.moments import ColumnMoments
from honestfit.features.rows import Reader
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Column, Labels

MAX_LEVELS = 2_000  # of the large categories in a linear design, taken together
_BYTES_PER_LEVEL = 1_000  # for its label, its counts and its effects in every fold
_LEVELS_ALWAYS_KEPT = 250_000


def most_labels(memory: int) -> int:
    """Return how many different labels one column may have before it is left out."""
    return max(_LEVELS_ALWAYS_KEPT, memory // _BYTES_PER_LEVEL)


def sample_rows(columns: int) -> int:
    """Return the size of the sample. A table with no more training rows is held whole.

    A wide table's sample is cut to three million values, unless that leaves under 5,000 rows.
    """
    return max(5_000, min(32_768, 3_000_000 // max(columns, 1)))


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass learns of every candidate column, in a form that merges across batches."""

    number_names: list[str]
    numbers: ColumnMoments
    y_moments: ColumnMoments
    levels: dict[str, Counter[str] | None]  # each label's weight, or None past `most_labels`
    most_labels: int
    cell_sizes: Ints
    test_rows: int
    # The levels are not yet known, so each chunk has labels beside it in place of codes.
    sample: list[tuple[Chunk, dict[str, Labels]]]

    @property
    def rows(self) -> int:
        return int(self.cell_sizes.sum())

    def merge(self, later: "Survey") -> "Survey":
        self.sample.extend(later.sample)
        levels = {
            name: _merge_levels(weights, later.levels[name], self.most_labels)
            for name, weights in self.levels.items()
        }
        return Survey(
            self.number_names,
            self.numbers.merge(later.numbers),
            self.y_moments.merge(later.y_moments),
            levels,
            self.most_labels,
            self.cell_sizes + later.cell_sizes,
            self.test_rows + later.test_rows,
            self.sample,
        )

    def sampled_numbers(self, name: str) -> Floats:
        index = self.number_names.index(name)
        return np.concatenate([chunk.numbers[index] for chunk, _ in self.sample])

    def sampled_labels(self, name: str) -> list[str]:
        """Return the sample's labels in one categorical column, without the gaps."""
        parts = [labels[name] for _, labels in self.sample]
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
        number_names = [c.name for c in self.columns if c.kind != "category"]
        numbers = batch.numbers(number_names)
        if len(index) < batch.size:
            numbers = numbers.take(index, axis=1)
        labels = {c.name: batch.labels(c.name) for c in self.columns if c.kind == "category"}
        chunk = sample = replace(placed, numbers=numbers, codes=placed.codes[:0])
        if self.sample_share < 1:
            draws = uniform(self._ordinals(batch, usable, index), 0)
            sample = chunk.take(draws < self.sample_share)
        sampled = sample.row - batch.start
        return Survey(
            number_names=number_names,
            numbers=ColumnMoments.of(numbers, chunk.w),
            y_moments=ColumnMoments.of(chunk.y[None], chunk.w),
            levels={name: _level_weights(own, index, chunk.w) for name, own in labels.items()},
            most_labels=self.most_labels,
            cell_sizes=np.bincount(chunk.cell, minlength=self.cells),
            test_rows=test_rows,
            sample=[(sample, {name: _take(own, sampled) for name, own in labels.items()})],
        )

    def _ordinals(self, batch: Batch, usable: Usable, index: Ints) -> Ints:
        """Number these rows among the eligible ones, so that test rows do not change the sample."""
        assert self.reader.splits is not None
        eligible = usable.index[~usable.marked_test]
        return self.reader.splits.offsets[batch.start] + np.searchsorted(eligible, index)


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
