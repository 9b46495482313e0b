"""Columns that were removed, or that may not mean what they were read as."""

import re
from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.numeric_ids import NAMED_LIKE_A_CODE
from honestfit.features.prepare import Prepared
from honestfit.features.survey import most_labels
from honestfit.models.derived.pooling import categories_to_pool
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding

_NAMED_LIKE_TIME = re.compile(
    r"(?i)(^|[\W_])(date|time|timestamp|datetime|year|period|week)($|[\W_])"
)
_MOST_STEPS_BACK = 0.1  # as a share, which allows for a file sorted by time within each site
_FEWEST_STEPS, _FEWEST_COUNTED_ROWS = 4, 20  # fewer could be in order by chance
_MANY_LEVELS, _ROWS_PER_LEVEL = 20, 4
# A code has at most this many values, whose means explain at least this share of the residuals.
_MOST_CODES, _LEAST_SHARE = 30, 0.03


def column_findings(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Yield the findings on whole columns."""
    yield from _removed(table)
    yield from _sorted_columns(table)
    yield from _many_levels(table)
    yield from _codes(table, ladder)


def _removed(table: Prepared) -> Iterator[Finding]:
    """Report the columns that were removed before fitting, by cause."""
    if names := table.identifiers:
        message = f"Removed {listed(names)}: a value that only names its row is an identifier."
        yield Finding("id_column", message, "note", names, fix=as_flags("--keep", names))
    if names := table.constants:
        message = f"Removed {listed(names)}: the same value in every training row predicts nothing."
        yield Finding("constant_column", message, "note", names)
    if names := table.too_varied:
        message = (
            f"Removed {listed(names)}: more than {most_labels(table.rows.memory):,} different "
            "labels do not fit in the memory. Raise --memory if they may matter."
        )
        yield Finding("many_levels", message, "warning", names)


def _sorted_columns(table: Prepared) -> Iterator[Finding]:
    """Find columns that the file is sorted by: times, and counters of rows."""
    sample, layout = table.rows.sample, table.rows.encoding.layout
    steps = np.diff(sample.numbers, axis=1)
    rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    moves = rises + falls
    ordered = (np.minimum(rises, falls) <= _MOST_STEPS_BACK * moves) & (moves >= _FEWEST_STEPS)
    may_count = len(sample) >= _FEWEST_COUNTED_ROWS and len(layout.names) > 1
    declared = (table.roles.time, *table.preparation.keep)
    times = []
    for j in np.flatnonzero(ordered):
        name, is_date = layout.number_names[j], layout.kinds[layout.numeric[j]] == "date"
        if is_date or _NAMED_LIKE_TIME.search(name):
            times.append((not is_date, name, bool(rises[j] and falls[j])))
        elif may_count and name not in declared and (steps[j] == np.diff(sample.row)).all():
            message = (
                f"{name} counts the rows, so it can only reflect how the file was sorted. Drop it, "
                "or give it to --time if the rows are in time order."
            )
            yield Finding("id_column", message, "warning", (name,), fix=as_flags("--drop", [name]))
    if times and table.roles.time is None:
        yield _undeclared_time(table, *min(times))  # a date comes before a number


def _undeclared_time(table: Prepared, is_number: bool, name: str, restarts: bool) -> Finding:
    """Report rows in order of a time not given to --time. It `restarts` if it ever goes back."""
    fix = as_flags("--time", [name])
    if table.roles.group and restarts:
        message = (
            f"Each {table.roles.group} runs in order of {name}, and is held out whole, so R² is "
            "for new ones at times already seen. It says nothing of later times."
        )
        return Finding("time_order", message, "note", (name,))
    message = (
        f"The rows are in order of {name}, but {'groups' if table.roles.group else 'they'} are "
        "held out at random, so every prediction has seen the future. To predict later rows, test "
        "on later rows."
    )
    return Finding("time_order", message, "warning" if is_number else "alarm", (name,), fix=fix)


def _many_levels(table: Prepared) -> Iterator[Finding]:
    """Find the ladder's categories that have under four rows a level."""
    rows, layout = table.rows, table.rows.encoding.layout
    pooled = [layout.category_names[category] for category in categories_to_pool(rows)]
    for name, levels in zip(layout.category_names, layout.levels, strict=True):
        if name in layout.indirect or len(levels) <= max(_MANY_LEVELS, rows.n / _ROWS_PER_LEVEL):
            continue
        message = (
            f"{name} has {len(levels):,} levels in {rows.n:,} rows, too few rows each to estimate "
            "without shrinkage. "
        )
        if name in pooled:
            message += "An audit pools them. Give it to --group if it names people or sites."
            yield Finding("many_levels", message, "note", (name,))
        else:
            message += "Drop it, or give it to --group if it names people or sites."
            yield Finding(
                "many_levels", message, "warning", (name,), fix=as_flags("--drop", [name])
            )


def _codes(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Find whole numbers with few values, whose level means explain what a line did not."""
    rows, residuals = ladder.training.rows(), ladder.training.residuals(0)
    layout = table.rows.encoding.layout
    is_exact = residuals @ residuals <= 1e-12 * len(rows) * table.rows.y_sd**2
    is_whole = (np.isnan(rows.numbers) | (rows.numbers == rows.numbers.round())).all(axis=1)
    names = []
    for j in np.flatnonzero(is_whole):
        name = layout.number_names[j]
        if layout.kinds[layout.numeric[j]] == "date" or _NAMED_LIKE_TIME.search(name):
            continue
        values, level = np.unique(rows.numbers[j], return_inverse=True)
        if not 2 < len(values) <= len(rows) / _ROWS_PER_LEVEL:
            continue
        if NAMED_LIKE_A_CODE.search(name) or (not is_exact and _lacks_fit(level, residuals)):
            names.append(name)
    if names:
        message = (
            f"{listed(names)} may be codes rather than amounts: whole numbers with few values, "
            "which a straight line does not suit. If so, read them as categories."
        )
        fix = as_flags("--categorical", names)
        yield Finding("maybe_categorical", message, "note", tuple(names), fix=fix)


def _lacks_fit(level: Ints, residuals: Floats) -> bool:
    """Say whether the residuals' means at each level differ by more than chance or a smooth curve.

    By chance, n times the share that they explain is about χ², with two degrees of freedom fewer
    than there are levels. It must pass that mean by four standard deviations, and by 10 more.
    """
    counts = np.bincount(level)
    if len(counts) > _MOST_CODES:
        return False
    means = np.bincount(level, residuals) / np.sqrt(counts)
    if len(counts) > 5:  # enough to tell a cubic from a code
        cubic = np.vander(np.linspace(-1, 1, len(counts)), 4) * np.sqrt(counts)[:, None]
        means -= cubic @ np.linalg.lstsq(cubic, means)[0]
    degrees = len(counts) - 2
    by_chance = (degrees + 4 * np.sqrt(2 * degrees) + 10) / len(level)
    return bool(means @ means / (residuals @ residuals) > max(_LEAST_SHARE, by_chance))
