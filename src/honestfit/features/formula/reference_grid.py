"""A reference grid: made-up rows with some columns at typical values, and the rest average."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.features.encoding import Encoding
from honestfit.features.formula.coding import Coding
from honestfit.features.formula.expressions import Evaluator, rows_of_gaps
from honestfit.features.formula.syntax import Name, columns_in
from honestfit.features.formula.variables import Factor, Variable
from honestfit.features.interactions.terms import level_name
from honestfit.features.rows import Rows

_MOST_LEVELS = 12


@dataclass(frozen=True)
class Setting:
    """A column held at one value."""

    column: str
    value: float  # a number, or the code of a label
    name: str  # of the column, or of the factor made from it
    shown: float | str  # the number, or the name of the level

    @property
    def words(self) -> str:
        if isinstance(self.shown, str):
            return f"{self.name} = {self.shown}"
        rounded = float(f"{self.shown:.4g}")
        return f"{self.name} = {rounded:g}"


def column_of(variable: Variable) -> str | None:
    """Return the one column that a variable reads, or None if it reads several."""
    columns = {name for expression in variable.expressions for name in columns_in(expression)}
    return columns.pop() if len(columns) == 1 else None


def has_levels(variable: Variable, encoding: Encoding) -> bool:
    """Say whether a variable is a factor, or a number that is made from a column of labels."""
    return isinstance(variable, Factor) or column_of(variable) in encoding.layout.category_names


def settings_of(coding: Coding, rows: Rows) -> list[Setting]:
    """Return typical values of a variable of one column.

    They are its commonest levels, both values of a number that has two, and otherwise the mean and
    one standard deviation to each side of it, within the range of the rows.
    """
    variable, column, encoding = coding.variable, str(column_of(coding.variable)), rows.encoding
    layout, sample = encoding.layout, Evaluator(encoding, rows.sample)
    if isinstance(variable, Factor):
        values = dict(enumerate(variable.values))
        if not isinstance(variable.expression, Name):
            # A level of I(age > 40) is reached through a middling value that belongs to it.
            positions, own = variable.positions(sample), sample.column(column)
            values = {level: _middle(own[positions == level]) for level in np.unique(positions)}
        return [
            Setting(column, float(values[level]), variable.label, variable.suffixes[level])
            for level in _commonest(values, coding.mean)
        ]
    if column in layout.category_names:
        labels = layout.levels_of(column)
        frequencies = encoding.frequencies[layout.category_names.index(column)]
        codes = _commonest(range(len(labels)), frequencies)
        return [Setting(column, code, column, level_name(labels[code])) for code in codes]
    j = layout.number_names.index(column)
    ends = encoding.low[j], encoding.high[j]
    typical = np.clip(encoding.mean[j] + encoding.sd[j] * np.array([-1, 0, 1]), *ends)
    if np.isin(sample.column(column), ends).all():
        typical = np.unique(ends)
    if layout.needs[column] == "date":
        days = typical.round()
        return [Setting(column, day, column, str(np.datetime64(int(day), "D"))) for day in days]
    return [Setting(column, value, column, value) for value in typical.tolist()]


def _commonest(levels: Iterable[int], frequencies: Floats) -> list[int]:
    return sorted(sorted(levels, key=lambda level: -frequencies[level])[:_MOST_LEVELS])


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


def made_up_rows(
    encoding: Encoding, held: Sequence[Setting], column: str, values: Sequence[float] | Floats
) -> Inputs:
    """Return a row for each of `values` of `column`, with a gap in every column not `held`."""
    layout, inputs = encoding.layout, rows_of_gaps(encoding, len(values))
    for setting in held:
        layout.values_of(inputs, layout.names.index(setting.column))[:] = setting.value
    layout.values_of(inputs, layout.names.index(column))[:] = values
    return inputs
