"""A lone value that lies far beyond all the others, as a slip of the keyboard gives."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.explain.grid import labels
from honestfit.features.prepare import Prepared
from honestfit.phrases import as_flags
from honestfit.results.findings import Finding

_FAR = 10  # ranges of the other values
_FEWEST_ROWS, _FEWEST_OTHER_VALUES = 20, 5
# No value can lie more than √n standard deviations from the mean, and a lone one comes near that.
_SHARE_OF_GREATEST_DISTANCE = 0.8

# A column's two lowest and two highest values in ascending order, and the rows that hold them.
_Ends = tuple[Floats, Ints]


def extreme_findings(table: Prepared) -> Iterator[Finding]:
    """Raise an alarm for each number, the target included, that has one such value."""
    rows = table.rows
    low, mean, high, sd = (
        np.append(getattr(rows.encoding, name), getattr(rows.y_moments, name))
        for name in ("low", "mean", "high", "sd")
    )
    distance = np.maximum(high - mean, mean - low)
    suspects = [
        j
        for j in np.flatnonzero(
            distance > _SHARE_OF_GREATEST_DISTANCE * np.sqrt(rows.n) * sd
        ).tolist()
        if _has_many_values(_column(rows.sample, j))
    ]
    if rows.n < _FEWEST_ROWS or not suspects:
        return
    # A sample would seldom hold the one row, so it is looked for in the whole table.
    ends = rows.reduce(partial(_ends_of, suspects), _merge, "Checking extreme values")
    for j, (values, places) in zip(suspects, ends, strict=True):
        lowest, second, next_highest, highest = values
        if highest - next_highest > _FAR * (next_highest - lowest):
            yield _finding(table, j, np.array([highest, lowest, next_highest]), int(places[-1]))
        elif second - lowest > _FAR * (highest - second):
            yield _finding(table, j, np.array([lowest, second, highest]), int(places[0]))


def _column(chunk: Chunk, j: int) -> Floats:
    """Return the j-th number. The target comes after the last predictor."""
    return chunk.y if j == len(chunk.numbers) else np.asarray(chunk.numbers[j])


def _has_many_values(values: Floats) -> bool:
    """Say whether a column is more than an indicator or a count that is rarely above 0."""
    return len(np.unique(values[~np.isnan(values)])) > _FEWEST_OTHER_VALUES


def _ends_of(columns: list[int], chunk: Chunk) -> list[_Ends]:
    return [_ends(_column(chunk, j), chunk.row) for j in columns]


def _merge(earlier: list[_Ends], later: list[_Ends]) -> list[_Ends]:
    pairs = zip(earlier, later, strict=True)
    return [_ends(np.append(a[0], b[0]), np.append(a[1], b[1])) for a, b in pairs]


def _ends(values: Floats, rows: Ints) -> _Ends:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]  # gaps sort last
    kept = np.delete(order, slice(2, -2))
    return values[kept], rows[kept]


def _finding(table: Prepared, j: int, values: Floats, row: int) -> Finding:
    """Write the alarm. `values` holds the extreme one, and the least and greatest of the rest."""
    layout, target = table.rows.encoding.layout, table.roles.target
    is_target = j == len(layout.numeric)
    name = target.name if is_target else layout.number_names[j]
    if not is_target and layout.kinds[layout.numeric[j]] == "date":
        # --na matches a date as the file spells it, which is no longer known.
        (extreme, low, high), fix = labels(layout, layout.numeric[j], values), None
    else:
        values = target.to_units(values) if is_target else values
        extreme, low, high = (f"{value:g}" for value in values)
        fix = as_flags("--na", [f"{name}={values[0]:.12g}"])
    message = (
        f"{name} is {extreme} in {table.source.locate(row)}, while all other rows lie between "
        f"{low} and {high}. That one cell can decide every score. Correct it if it is a mistake."
    )
    return Finding("extreme_value", message, "alarm", (name,), (row + 1,), fix)
