"""How a variable's columns are centred and scaled before a formula is solved.

The codes are those of the rungs, so a formula with a rung's terms has that rung's evidence and its
solution of minimum norm, whatever the units of its columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.features.encoding import orthonormal_contrasts
from honestfit.features.formula.expressions import Evaluator
from honestfit.features.formula.variables import Factor, Variable, variable_from_state
from honestfit.features.moments import ColumnMoments
from honestfit.features.rows import Rows
from honestfit.state import State, StateDict


@dataclass(frozen=True, eq=False)
class Coding:
    """A variable, with the weighted mean and standard deviation of each of its columns.

    A factor has a 0/1 column for every level, so its means are the levels' frequencies.
    """

    variable: Variable
    mean: Floats
    sd: Floats
    standardize: bool  # False leaves numbers as they are

    def names(self, contrasts: bool) -> list[str]:
        """Return R's names for the columns. With `contrasts`, a factor's first level has none."""
        variable = self.variable
        if isinstance(variable, Factor) and contrasts:
            suffixes = ("",) if variable.logical else variable.suffixes[1:]
        else:
            suffixes = variable.suffixes
        return [variable.label + suffix for suffix in suffixes]

    def codes(self, evaluator: Evaluator, contrasts: bool, centred: bool) -> Floats:
        """Return the columns that are solved for, in shape (columns, rows)."""
        if isinstance(self.variable, Factor):
            table = self._level_table(contrasts, centred)
            return table.take(self.variable.positions(evaluator), axis=1)
        shift, scale = self._shift_and_scale(centred)
        codes = self.variable.columns(evaluator) - shift[:, None]
        codes *= scale[:, None]
        return codes

    def affine(self, contrasts: bool, centred: bool, per_sd: bool) -> tuple[Floats, Floats]:
        """Return the offset and the slopes in codes = offset + slopes.T @ R's columns.

        With `per_sd`, a number's columns are taken as z-scores instead.
        """
        if isinstance(self.variable, Factor):
            table = self._level_table(contrasts, centred)[:, :-1].T
            if centred:
                return table[0], table[1:] - table[0]
            return np.zeros(table.shape[1]), table[int(contrasts) :]
        shift, scale = self._shift_and_scale(centred)
        if per_sd:
            return (self.mean - shift) * scale, np.diag(self.sd * scale)
        return -shift * scale, np.diag(scale)

    def _shift_and_scale(self, centred: bool) -> tuple[Floats, Floats]:
        """Return the shift and the scale in code = (column - shift) * scale."""
        varies = self.standardize & (self.sd > 0)
        if centred and self.standardize:
            # Centring a constant leaves only rounding error, which must become exactly 0.
            return self.mean, 1 / np.where(varies, self.sd, np.inf)
        return np.zeros_like(self.mean), 1 / np.where(varies, self.sd, 1)

    def _level_table(self, contrasts: bool, centred: bool) -> Floats:
        """Return each level's codes as a column. One more column is for a level never seen."""
        if (contrasts, centred) not in self._tables:
            table = np.eye(len(self.mean))
            if centred:
                table = orthonormal_contrasts(table - self.mean[:, None])
            elif contrasts:
                table = table[1:]
            table /= np.linalg.norm(self.sd) or 1.0
            average = (table @ self.mean)[:, None]
            table = np.hstack([np.where(self.mean > 0, table, average), average])
            self._tables[contrasts, centred] = table
        return self._tables[contrasts, centred]

    @cached_property
    def _tables(self) -> dict[tuple[bool, bool], Floats]:
        return {}

    def state(self) -> StateDict:
        return {
            "variable": self.variable.state(),
            "mean": self.mean,
            "sd": self.sd,
            "standardize": self.standardize,
        }

    @classmethod
    def from_state(cls, state: State) -> "Coding":
        variable = variable_from_state(state.part("variable"))
        mean, sd = (state.floats(key, len(variable.suffixes)) for key in ("mean", "sd"))
        return cls(variable, mean, sd, state.flag("standardize"))


def learn_codings(
    variables: tuple[Variable, ...], rows: Rows, standardize: bool
) -> tuple[Coding, ...]:
    """Measure the columns of all the variables in one pass."""
    encoding = rows.encoding

    def summarise(chunk: Chunk) -> list[ColumnMoments]:
        evaluator = Evaluator(encoding, chunk)
        return [_moments(variable, evaluator, chunk.w) for variable in variables]

    moments = rows.reduce(
        summarise, lambda a, b: list(map(ColumnMoments.merge, a, b)), "Summarising terms"
    )
    return tuple(
        Coding(variable, own.mean, own.sd, standardize)
        for variable, own in zip(variables, moments, strict=True)
    )


def _moments(variable: Variable, evaluator: Evaluator, w: Floats) -> ColumnMoments:
    if not isinstance(variable, Factor):
        return ColumnMoments.of(variable.columns(evaluator), w)
    # The moments of 0/1 columns follow from the weight of each level, without forming them.
    levels = len(variable.suffixes)
    weights = np.bincount(variable.positions(evaluator) + 1, w, levels + 1)[1:]
    total = np.full(levels, weights.sum())
    shares = weights / total
    low, high = (shares == 1).astype(np.float64), (shares > 0).astype(np.float64)
    count, squares = np.full(levels, len(w)), weights * (1 - shares)
    return ColumnMoments(count, total, shares, squares, low, high)
