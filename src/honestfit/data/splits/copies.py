"""Telling copied rows from rows that coincide because their columns take few values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints, Keys, equal_pairs
from honestfit.data.keys import KeyCounts, row_keys, scramble

_TIMES_CHANCE = 10  # how many times more pairs of rows must be identical than chance would make
_SKETCH_ROWS = 100_000  # in a larger table, about this many are compared


@dataclass(frozen=True, eq=False)
class Copies:
    """The evidence that a table holds copied rows. `listed` is None if there are too many keys."""

    rows: int  # those that repeat an earlier row
    listed: KeyCounts | None


def whole_row_keys(numbers: Floats, codes: Ints, y: Floats) -> Keys:
    """Return a hash of each row's predictors and target together."""
    return _with_target(row_keys(numbers, codes), y)


def _with_target(predictor_keys: Keys, y: Floats) -> Keys:
    return scramble(predictor_keys ^ scramble((y + 0.0).view(np.uint64)))


@dataclass(frozen=True, eq=False)
class CopySketch:
    """Keys of a share of the rows, chosen by their predictors so that copies are kept together."""

    predictors: list[Keys]
    whole: list[Keys]
    rows: list[Ints]

    @classmethod
    def of(cls, predictor_keys: Keys, y: Floats, rows: Ints, total: int) -> "CopySketch":
        """Sketch one chunk of a table that has `total` rows."""
        kept = predictor_keys % np.uint64(_one_in(total)) == 0
        return cls(
            [predictor_keys[kept]], [_with_target(predictor_keys[kept], y[kept])], [rows[kept]]
        )

    def merge(self, later: "CopySketch") -> "CopySketch":
        return CopySketch(
            self.predictors + later.predictors, self.whole + later.whole, self.rows + later.rows
        )

    def copies(self, total: int, sample: Sequence[Floats | Ints]) -> Copies | None:
        """Return the copies, if identical rows are far more common than chance would make them.

        `sample` holds every column, target included, for some of the rows.
        """
        whole = np.concatenate(self.whole)
        identical = equal_pairs(whole)
        # If equal predictors mostly come with different targets, rows merely coincide.
        if not identical or 2 * identical < equal_pairs(np.concatenate(self.predictors)):
            return None
        size = len(sample[0])
        # The pairs expected if each column were shuffled on its own.
        chance = np.prod([equal_pairs(column) / math.comb(size, 2) for column in sample])
        one_in = _one_in(total)
        expected = chance * math.comb(total, 2) / one_in
        # Small expected counts are often exceeded tenfold by luck alone.
        if identical <= _TIMES_CHANCE * expected or (identical < 3 and expected > 0.01):
            return None
        listed = KeyCounts.of(whole, np.concatenate(self.rows)) if one_in == 1 else None
        return Copies((len(whole) - len(np.unique(whole))) * one_in, listed)


def _one_in(total: int) -> int:
    """Return k such that the sketch keeps one row in k."""
    return math.ceil(total / _SKETCH_ROWS)
