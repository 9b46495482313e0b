"""Findings that depend on the kind of target, or on the loss that was asked for."""

from collections.abc import Iterator

import numpy as np

from honestfit.features.rows import Rows
from honestfit.phrases import counted
from honestfit.results.findings import EXAMPLE_ROWS, Finding

# Below this many rows of a level, and this share, its rows and not the table's size set the error.
_FEW_ROWS, _SMALL_SHARE = 50, 0.2


def rare_level(rows: Rows) -> Iterator[Finding]:
    """Report a two-level target that has few rows of one level."""
    target, sample = rows.target, rows.sample
    if not target.levels:
        return
    rarer = int(sample.y.mean() < 0.5)
    places = np.flatnonzero(sample.y == rarer)
    count = round(len(places) * rows.n / len(sample))
    if count < min(_FEW_ROWS, _SMALL_SHARE * rows.n):
        about = "" if rows.small else "about "
        message = (
            f"{target.name} is {target.levels[rarer]} in only {about}{counted(count, 'row')}, and "
            "every score rests on those. Quote the interval, and collect more such rows."
        )
        examples = tuple((sample.row[places[:EXAMPLE_ROWS]] + 1).tolist())
        yield Finding("rare_level", message, "warning", (target.name,), examples)
