"""Columns that were removed, or that may not mean what they were read as."""

import re
from collections.abc import Iterator

import numpy as np

from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.numeric_ids import NAMED_LIKE_A_CODE
from honestfit.features.prepare import Prepared
from honestfit.features.survey import most_labels
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding

_NAMED_LIKE_TIME = re.compile(
    r"(?i)(^|[\W_])(date|time|timestamp|datetime|year|period|week)($|[\W_])"
)
_MOST_CODES = 30


def column_findings(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Yield the findings on whole columns."""
    yield from _removed(table)
    yield from _sorted_columns(table)

    yield from _many_levels(table)
    yield from _codes(table, ladder)


def _removed(table: Prepared) -> Iterator[Finding]:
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
    # A few steps back allow for a file sorted by time within each site.
    ordered = (np.minimum(rises, falls) <= 0.1 * (rises + falls)) & (rises + falls >= 4)
    times = []
    for j in np.flatnonzero(ordered):
        name, is_date = layout.number_names[j], layout.kinds[layout.numeric[j]] == "date"
        if is_date or _NAMED_LIKE_TIME.search(name):
            times.append((not is_date, name, bool(rises[j] and falls[j])))
        elif (
            len(sample) >= 20 and len(layout.names) > 1 and (steps[j] == np.diff(sample.row)).all()
        ):
            message = (
                f"{name} counts the rows, so it can only reflect how the file was sorted. Drop it, "
                "or give it to --time if the rows are in time order."
            )
            if name not in (table.roles.time, *table.preparation.keep):
                yield Finding(
                    "id_column", message, "warning", (name,), fix=as_flags("--drop", [name])
                )
    if times and table.roles.time is None:
        yield _undeclared_time(table, *min(times))


def _undeclared_time(table: Prepared, doubtful: bool, name: str, restarts: bool) -> Finding:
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
    return Finding("time_order", message, "warning" if doubtful else "alarm", (name,), fix=fix)


def _many_levels(table: Prepared) -> Iterator[Finding]:
    """Find the ladder's categories that have under four rows a level."""
    layout = table.rows.encoding.layout
    for name, levels in zip(layout.category_names, layout.levels, strict=True):
        if name not in layout.indirect and len(levels) > max(20, table.rows.n / 4):
            message = (
                f"{name} has {len(levels):,} levels in {table.rows.n:,} rows, too few rows each to "
                "estimate without shrinkage. Drop it, or give it to --group if it names people or "
                "sites."
            )
            yield Finding(
                "many_levels", message, "warning", (name,), fix=as_flags("--drop", [name])
            )


def _codes(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Find whole numbers with few values, whose level means explain what a line did not."""
    rows, residual = ladder.training.rows(), ladder.training.residuals(0)
    layout, total = table.rows.encoding.layout, float(residual @ residual)
    noisy = total > 1e-12 * len(rows) * table.rows.y_sd**2
    names = []
    for j in np.flatnonzero(
        (np.isnan(rows.numbers) | (rows.numbers == rows.numbers.round())).all(axis=1)
    ):
        name = layout.number_names[j]
        _, level, counts = np.unique(rows.numbers[j], return_inverse=True, return_counts=True)
        if layout.kinds[layout.numeric[j]] == "date" or not 2 < len(counts) <= len(rows) / 4:
            continue
        means = np.bincount(level, residual) / np.sqrt(counts)
        if len(counts) > 5:  # a smooth bend is a curve, not a code
            bends = np.vander(np.linspace(-1, 1, len(counts)), 4) * np.sqrt(counts)[:, None]
            means -= bends @ np.linalg.lstsq(bends, means)[0]
        share = means @ means / total if noisy else 0
        extra = len(counts) - 2
        by_chance = (extra + 4 * np.sqrt(2 * extra) + 10) / len(rows)
        jumps = len(counts) <= _MOST_CODES and share > max(0.03, by_chance)
        if (jumps or NAMED_LIKE_A_CODE.search(name)) and not _NAMED_LIKE_TIME.search(name):
            names.append(name)
    if names:
        message = (
            f"{listed(names)} may be codes rather than amounts: whole numbers with few values, "
            "which a straight line does not suit. If so, read them as categories."
        )
        fix = as_flags("--categorical", names)
        yield Finding("maybe_categorical", message, "note", tuple(names), fix=fix)
