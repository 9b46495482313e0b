"""Large categories as numbers. Each level has three:

- its effect, which is the shrunk mean of what a baseline of the other predictors leaves of y;
- its context, which is the shrunk mean of that baseline, so that the differences between levels
  need not follow the slopes within them (Mundlak's device);
- its frequency, as the rounded log₂ of its rows.

A row that a model trains on must not carry its own target in its predictors, or the model would
trust them too much. So the training rows are split into parts, and each part's numbers are learned
from the other parts (cross-fitting). New rows get those learned from all the training rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import AnyInputs, Chunk, Inputs
from honestfit.data.keys import uniform
from honestfit.data.splits.folds import Fold
from honestfit.features.layout import Layout
from honestfit.features.moments import z_scores
from honestfit.features.random_effects import RandomEffects
from honestfit.features.rows import Rows
from honestfit.state import State, StateDict, require

NUMBERS: tuple[str, ...] = ("effect", "context", "frequency")
_PARTS = 5
# What `RandomEffects` needs for each row, and for each row of each category.
_BYTES_PER_ROW, _BYTES_PER_CODE = 80, 30

Table = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Pooling:
    """The fitted step that replaces some categories by numbers.

    Each table has shape (numbers, levels + 1). Its last column is 0, and serves an unseen level.
    """

    pooled: Ints  # rows of `Inputs.codes`
    tables: tuple[Table, ...]

    def __call__(self, inputs: AnyInputs) -> AnyInputs:
        numbers = np.vstack([inputs.numbers, *self.numbers(inputs.codes)])
        return replace(inputs, numbers=numbers, codes=np.delete(inputs.codes, self.pooled, axis=0))

    def numbers(self, codes: Ints) -> list[Table]:
        """Look up each pooled category's numbers, in shape (numbers, rows)."""
        pairs = zip(self.tables, self.pooled, strict=True)
        return [table.take(codes[row], axis=1) for table, row in pairs]

    def without_effects(self) -> "Pooling":
        """Return the step under which every level has the average effect."""
        kept = np.array([[number != "effect"] for number in NUMBERS])
        return replace(self, tables=tuple(table * kept for table in self.tables))

    def layout(self, before: Layout) -> Layout:
        """Return the layout of what this step returns, given that of what it takes."""
        names = [before.category_names[row] for row in self.pooled]
        after = before.without(names)
        for name in names:
            for number in NUMBERS:
                after = after.with_predictor(f"{name} ({number})")
        return after

    def state(self) -> StateDict:
        tables = [{"numbers": table} for table in self.tables]
        return {"kind": "pooling", "pooled": self.pooled, "tables": tables}

    @classmethod
    def from_state(cls, state: State) -> "Pooling":
        pooled = state.ints("pooled", None)
        parts = state.parts("tables", len(pooled))
        tables = [part.floats("numbers", len(NUMBERS), None) for part in parts]
        require(all(np.isfinite(table).all() for table in tables), "effect")
        return cls(pooled, tuple(table.astype(np.float32) for table in tables))


@dataclass(frozen=True, eq=False)
class _Parts:
    """Splits a fold's training rows into parts, keeping related rows together as the folds do."""

    train: tuple[int, ...]
    timed: bool

    def of(self, chunk: Chunk) -> Ints:
        """Return each row's part, or -1 if the fold does not train on it."""
        if not self.timed:
            part = (uniform(chunk.unit, 1) * _PARTS).astype(np.int64)
        elif len(self.train) > 2:
            part = np.searchsorted(self.train, chunk.cell) % _PARTS
        else:  # the periods are too few to serve as parts
            part = (uniform(chunk.row, 1) * _PARTS).astype(np.int64)
        return np.where(chunk.in_cells(self.train), part, -1)


@dataclass(frozen=True, eq=False)
class CrossFittedPooling:
    """One fold's step for the rows of the training table. `whole` is the step for new rows."""

    whole: Pooling
    parts: _Parts
    by_part: tuple[Pooling, ...]  # each learned without its own part

    def __call__(self, chunk: Chunk) -> Chunk:
        result, part = self.whole(chunk), self.parts.of(chunk)
        for index, pooling in enumerate(self.by_part):
            own = np.flatnonzero(part == index)
            numbers = np.vstack(pooling.numbers(chunk.codes[:, own]))
            result.numbers[len(chunk.numbers) :, own] = numbers
        return result

    @property
    def nbytes(self) -> int:
        return (1 + len(self.by_part)) * sum(table.nbytes for table in self.whole.tables)


def share_of_rows(rows: Rows, categories: int) -> float:
    """Return the share of the rows that effects can be learned from in half of the memory."""
    return min(1.0, rows.memory / 2 / (rows.n * (_BYTES_PER_ROW + _BYTES_PER_CODE * categories)))


def learn_pooling(
    rows: Rows, fold: Fold, pooled: Sequence[int], baseline: Callable[[Inputs], Floats]
) -> CrossFittedPooling:
    """Learn the levels' effects on what `baseline`, a fit of the other predictors, leaves of y."""
    parts, categories = _Parts(fold.train, rows.splits.scheme == "time"), np.array(pooled)
    share = share_of_rows(rows, len(pooled))

    def gather(chunk: Chunk) -> list[tuple[NDArray[Any], ...]]:
        chunk = chunk.take(chunk.in_cells(parts.train) & (uniform(chunk.row, 2) < share))
        codes, part = chunk.codes[categories].astype(np.int32), parts.of(chunk).astype(np.int8)
        expected = baseline(chunk)
        return [(codes, chunk.y - expected, expected, chunk.w, part)]

    pieces = rows.reduce(gather, list.__add__, "Pooling large categories")
    codes, residual, expected, w, part = (np.hstack(each) for each in zip(*pieces, strict=True))
    del pieces
    # As z-scores, the results fit in single precision whatever the target's units.
    residual, expected = z_scores(residual[None], w)[0], z_scores(expected[None], w)[0]
    sizes = [len(rows.encoding.layout.levels[row]) for row in pooled]
    model = RandomEffects(codes, sizes, residual, w)

    def learned_from(included: Bools) -> Pooling:
        # The counts are rounded, since exact ones would tell a model which level it sees. It
        # could then work out a part's targets from how its effect differs from the others'.
        scale_to_all_rows = len(included) / max(included.sum(), 1)
        counts = model.totals(np.where(included, scale_to_all_rows, 0.0))
        frequencies = [np.log2(1 + count).round() for count in counts]
        numbers = model.effects(included), model.shrunk_means(expected, included), frequencies
        tables = [np.array(table, np.float32) for table in zip(*numbers, strict=True)]
        return Pooling(categories, tuple(np.pad(table, [(0, 0), (0, 1)]) for table in tables))

    by_part = tuple(learned_from(part != index) for index in range(_PARTS))
    return CrossFittedPooling(learned_from(part >= 0), parts, by_part)
