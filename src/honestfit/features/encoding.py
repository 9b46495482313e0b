"""What is learned once from the training predictors, and replayed on any rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress, pairwise

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.features.layout import GAP_LEVEL, Layout
from honestfit.state import State, StateDict

# Standard deviations that clamping always allows: a small table's range is often passed by
# ordinary rows, and folds that share an encoding cannot see what clamping those would cost.
_CLAMP_SDS = 3.5
_MOST_TABULATED_LEVELS = 200  # a table of every level's codes grows as the square of their number


def orthonormal_contrasts(codes: Floats) -> Floats:
    """Turn L codes that sum to zero into L - 1 that have the same dot products.

    A Householder reflection takes the constant direction to the last axis, which is then dropped.
    """
    return np.asarray(codes[:-1] - codes[-1] / (np.sqrt(len(codes)) + 1))


@dataclass(frozen=True, eq=False)
class Encoding:
    """How predictors become numeric codes: numbers are standardised, categories become contrasts.

    Arrays have one entry per numeric predictor, and tuples have one per categorical predictor.
    """

    layout: Layout
    standardize: bool
    mean: Floats
    sd: Floats  # 0 for a constant
    low: Floats
    high: Floats
    has_gaps: Bools
    frequencies: tuple[Floats, ...]  # each level's share of the weight
    level_sd: tuple[float, ...]  # the root of the indicators' summed variances
    clamp_sds: float = _CLAMP_SDS

    @property
    def standardised(self) -> "Encoding":
        """The same encoding, with numbers as z-scores whatever the user asked for."""
        return self if self.standardize else replace(self, standardize=True)

    @property
    def reach(self) -> float:
        """The most standard deviations that any number lies from 0."""
        varies = self.sd > 0
        return float((np.maximum(-self.low, self.high)[varies] / self.sd[varies]).max(initial=0))

    @property
    def names_with_gaps(self) -> set[str]:
        """The predictors that have a gap in some training row."""
        layout = self.layout
        labelled = [GAP_LEVEL in levels for levels in layout.levels]
        numbers = compress(layout.number_names, self.has_gaps)
        return {*numbers, *compress(layout.category_names, labelled)}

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
        """Return codes of shape (numeric predictors, rows), with a gap as the training mean.

        With `clamp`, values are held to the training range, or to `clamp_sds` standard deviations
        if that is wider.
        """
        values = inputs.numbers
        if np.isnan(values).any():
            values = np.where(np.isnan(values), self.mean[:, None], values)
        if clamp:
            low = np.minimum(self.low, self.mean - self.clamp_sds * self.sd)
            high = np.maximum(self.high, self.mean + self.clamp_sds * self.sd)
            values = np.clip(values, low[:, None], high[:, None])
        codes = values - self.shift[:, None]
        codes *= self.factor[:, None]
        return codes

    def level_codes(self, category: int, codes: Ints, *, contrasts: bool = True) -> Floats:
        """Return a category's indicators minus their frequencies, scaled to a total variance of 1.

        The shape is (L, rows) for L levels. With `contrasts` it is (L - 1, rows), with the same dot
        products between rows. An unseen level is all 0, which is the average level.
        """
        if len(self.frequencies[category]) > _MOST_TABULATED_LEVELS:
            return self._level_codes(category, codes, contrasts)
        tables, key = self._level_tables, (category, contrasts)
        if key not in tables:
            levels_then_unseen = np.append(np.arange(len(self.frequencies[category])), -1)
            tables[key] = self._level_codes(category, levels_then_unseen, contrasts)
        return tables[key].take(codes, axis=1)

    @cached_property
    def _level_tables(self) -> dict[tuple[int, bool], Floats]:
        return {}

    def _level_codes(self, category: int, codes: Ints, contrasts: bool) -> Floats:
        frequencies = self.frequencies[category]
        seen = (codes >= 0) & (frequencies[codes] > 0)
        block = np.multiply.outer(-frequencies, seen)
        block[codes[seen], np.flatnonzero(seen)] += 1
        block /= self.level_sd[category] or np.inf
        return orthonormal_contrasts(block) if contrasts else block

    def gap_codes(self, inputs: Inputs) -> Floats:
        """Return a 0/1 row for each number that had gaps in training."""
        return np.isnan(inputs.numbers[self.has_gaps]).astype(np.float64)

    def widths(self, *, contrasts: bool = True) -> list[int]:
        """Return the number of columns in each predictor's block: 0 for an indirect one."""
        widths = [1] * len(self.layout.names)
        for j, levels in zip(self.layout.categorical, self.layout.levels, strict=True):
            widths[j] = len(levels) - 1 if contrasts else len(levels)
        for name in self.layout.indirect:
            widths[self.layout.names.index(name)] = 0
        return widths

    @cached_property
    def _is_direct(self) -> Bools:
        """For each number, whether a linear design has a column for it."""
        return np.array([n not in self.layout.indirect for n in self.layout.number_names], bool)

    def blocks(self, *, contrasts: bool = True) -> list[slice]:
        """Return where each predictor lies in `codes`."""
        edges = accumulate(self.widths(contrasts=contrasts), initial=0)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def codes(self, inputs: Inputs, *, contrasts: bool = True, clamp: bool = False) -> Floats:
        """Return every predictor's block in the table's order, of shape (sum of widths, rows)."""
        numbers = self.number_codes(inputs, clamp=clamp)
        if self.layout.indirect:
            numbers = numbers[self._is_direct]
        if not self.layout.categorical:
            return numbers
        blocks = self.blocks(contrasts=contrasts)
        codes = np.empty((blocks[-1].stop, len(inputs)))
        direct_numbers = compress(self.layout.numeric, self._is_direct)
        codes[[blocks[j].start for j in direct_numbers]] = numbers
        for category, j in enumerate(self.layout.categorical):
            if self.layout.names[j] not in self.layout.indirect:
                level = inputs.codes[category]
                codes[blocks[j]] = self.level_codes(category, level, contrasts=contrasts)
        return codes

    def outside_range(self, inputs: Inputs) -> Bools:
        """Mark the values outside the training range, in shape (numeric predictors, rows)."""
        outside = (inputs.numbers < self.low[:, None]) | (inputs.numbers > self.high[:, None])
        outside[~self._is_direct] = False  # a later date has the same calendar
        return outside

    def extreme_rows(self) -> Inputs:
        """Return two made-up rows: the lowest numbers and first levels, then the opposite."""
        codes = np.array([[0, len(levels) - 1] for levels in self.layout.levels], dtype=np.int64)
        return Inputs(np.column_stack([self.low, self.high]), codes.reshape(-1, 2))

    def state(self) -> StateDict:
        pairs = zip(self.frequencies, self.level_sd, strict=True)
        return {
            "layout": self.layout.state(),
            "standardize": self.standardize,
            "mean": self.mean,
            "sd": self.sd,
            "low": self.low,
            "high": self.high,
            "has_gaps": self.has_gaps,
            "categories": [{"frequencies": frequencies, "sd": sd} for frequencies, sd in pairs],
            "clamp_sds": self.clamp_sds,
        }

    @classmethod
    def from_state(cls, state: State) -> "Encoding":
        layout = Layout.from_state(state.part("layout"))
        count, categories = len(layout.numeric), state.parts("categories", len(layout.levels))
        pairs = zip(categories, layout.levels, strict=True)
        return cls(
            layout=layout,
            standardize=state.flag("standardize"),
            mean=state.floats("mean", count),
            sd=state.floats("sd", count),
            low=state.floats("low", count),
            high=state.floats("high", count),
            has_gaps=state.bools("has_gaps", count),
            frequencies=tuple(part.floats("frequencies", len(levels)) for part, levels in pairs),
            level_sd=tuple(part.number("sd") for part in categories),
            clamp_sds=state.number("clamp_sds"),
        )
