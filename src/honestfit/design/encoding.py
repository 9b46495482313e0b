"""What is learned once from the training predictors, and replayed on any rows."""

from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.design.chunk import Inputs
from honestfit.frozen import frozen
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind, Labels
from honestfit.tables.levels import gap_position, match_levels
from honestfit.tables.source import Source

# Standard deviations that clamping always allows: a small table's range is often passed by
# ordinary rows, and folds that share an encoding cannot see what clamping those would cost.
ORDINARY_SPREAD = 3.5
_MOST_TABULATED_LEVELS = 200
GAP_LEVEL = ""  # no label is blank, so this cannot clash


def in_heavy_tail(deviations: Floats, rows: int) -> Bools:
    """Whether they are half a standard deviation past the largest that Gaussian rows reach."""
    return np.asarray(np.abs(deviations) > np.sqrt(2 * np.log(rows)) + 0.5)


@frozen
class Layout:
    """The predictors in the table's order, and the levels of each categorical one."""

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[str, ...], ...]

    @cached_property
    def numeric(self) -> list[int]:
        """The predictor that each row of `Inputs.numbers` holds."""
        return [j for j, kind in enumerate(self.kinds) if kind != "category"]

    @cached_property
    def categorical(self) -> list[int]:
        """The predictor that each row of `Inputs.codes` holds."""
        return [j for j, kind in enumerate(self.kinds) if kind == "category"]

    @cached_property
    def number_names(self) -> list[str]:
        return [self.names[j] for j in self.numeric]

    @cached_property
    def category_names(self) -> list[str]:
        return [self.names[j] for j in self.categorical]

    def values_of(self, inputs: Inputs, predictor: int) -> Floats | Ints:
        """A view of one predictor's numbers or level codes."""
        if self.kinds[predictor] == "category":
            return np.asarray(inputs.codes[self.categorical.index(predictor)])
        return np.asarray(inputs.numbers[self.numeric.index(predictor)])

    @property
    def needs(self) -> dict[str, Kind]:
        return dict(zip(self.names, self.kinds, strict=True))

    def as_named_in(self, source: Source) -> "Layout":
        """The same predictors, spelled as another table spells them."""
        names = tuple(source.find(name, "the model needs it").name for name in self.names)
        return self if names == self.names else replace(self, names=names)

    def read(self, batch: Batch) -> Inputs:
        labels = [batch.labels(name) for name in self.category_names]
        return self.code(batch.numbers(self.number_names), labels)

    def code(self, numbers: Floats, labels: list[Labels]) -> Inputs:
        codes = np.empty((len(labels), numbers.shape[1]), dtype=np.int64)
        for row, seen, levels in zip(codes, labels, self.levels, strict=True):
            row[:] = np.append(match_levels(levels, seen.names), gap_position(levels))[seen.codes]
        return Inputs(numbers, codes)


@frozen
class Encoding:
    """Arrays have one entry per numeric predictor; tuples, one per categorical predictor."""

    layout: Layout
    standardize: bool
    mean: Floats
    sd: Floats  # 0 for a constant
    low: Floats
    high: Floats
    has_gaps: Bools
    frequencies: tuple[Floats, ...]
    level_sd: tuple[float, ...]  # the root of the indicators' summed variances

    @property
    def standardised(self) -> "Encoding":
        return self if self.standardize else replace(self, standardize=True)

    @property
    def reach(self) -> float:
        """The most standard deviations that any number lies from 0."""
        varies = self.sd > 0
        return float((np.maximum(-self.low, self.high)[varies] / self.sd[varies]).max(initial=0))

    @cached_property
    def shift(self) -> Floats:
        return self.mean if self.standardize else np.zeros_like(self.mean)

    @cached_property
    def factor(self) -> Floats:
        """A number's code is (value - shift) * factor."""
        if not self.standardize:
            return np.ones_like(self.sd)
        factor: Floats = 1 / np.where(self.sd > 0, self.sd, np.inf)
        return factor

    def number_codes(self, inputs: Inputs, *, clamp: bool = False) -> Floats:
        """Shape (numeric predictors, rows). A gap is the training mean."""
        values = inputs.numbers
        if np.isnan(values).any():
            values = np.where(np.isnan(values), self.mean[:, None], values)
        if clamp:
            low = np.minimum(self.low, self.mean - ORDINARY_SPREAD * self.sd)
            high = np.maximum(self.high, self.mean + ORDINARY_SPREAD * self.sd)
            values = np.clip(values, low[:, None], high[:, None])
        codes = values - self.shift[:, None]
        codes *= self.factor[:, None]
        return codes

    def level_codes(self, category: int, codes: Ints, *, contrasts: bool = True) -> Floats:
        """Shape (L, rows), or (L - 1, rows) with the same dot products. Unseen levels are 0."""
        if len(self.frequencies[category]) > _MOST_TABULATED_LEVELS:
            return self._level_codes(category, codes, contrasts)
        if (table := self._level_tables.get((category, contrasts))) is None:
            levels = np.append(np.arange(len(self.frequencies[category])), -1)
            table = self._level_tables[category, contrasts] = self._level_codes(
                category, levels, contrasts
            )
        return table.take(codes, axis=1)

    @cached_property
    def _level_tables(self) -> dict[tuple[int, bool], Floats]:
        return {}

    def _level_codes(self, category: int, codes: Ints, contrasts: bool) -> Floats:
        frequencies = self.frequencies[category]
        seen = (codes >= 0) & (frequencies[codes] > 0)
        block = np.multiply.outer(-frequencies, seen)
        block[codes[seen], np.flatnonzero(seen)] += 1
        block /= self.level_sd[category] or np.inf
        if contrasts:
            # Codes sum to zero, so this reflection leaves nothing in the last coordinate.
            return np.asarray(block[:-1] - block[-1] / (np.sqrt(len(block)) + 1))
        return block

    def gap_codes(self, inputs: Inputs) -> Floats:
        """A 0/1 row for each number that had gaps in training."""
        return np.isnan(inputs.numbers[self.has_gaps]).astype(np.float64)

    def widths(self, *, contrasts: bool = True) -> list[int]:
        """Columns in each predictor's block."""
        widths = [1] * len(self.layout.names)
        for j, levels in zip(self.layout.categorical, self.layout.levels, strict=True):
            widths[j] = len(levels) - contrasts
        return widths

    def blocks(self, *, contrasts: bool = True) -> list[slice]:
        """Where each predictor is in `codes`."""
        edges = accumulate(self.widths(contrasts=contrasts), initial=0)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def codes(self, inputs: Inputs, *, contrasts: bool = True, clamp: bool = False) -> Floats:
        """Every predictor's block, stacked in the table's order: (sum of widths, rows)."""
        numbers = self.number_codes(inputs, clamp=clamp)
        if not self.layout.categorical:
            return numbers
        blocks = self.blocks(contrasts=contrasts)
        codes = np.empty((blocks[-1].stop, len(inputs)))
        codes[[blocks[j].start for j in self.layout.numeric]] = numbers
        for category, j in enumerate(self.layout.categorical):
            level = inputs.codes[category]
            codes[blocks[j]] = self.level_codes(category, level, contrasts=contrasts)
        return codes

    def outside_range(self, inputs: Inputs) -> Bools:
        """Shape (numeric predictors, rows)."""
        return (inputs.numbers < self.low[:, None]) | (inputs.numbers > self.high[:, None])
