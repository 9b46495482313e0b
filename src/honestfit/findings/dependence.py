"""Rows that are not independent: shared subjects, and a target that drifts."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from honestfit.arrays import Floats, Ints, equal_pairs
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.prepare import Prepared
from honestfit.features.selection import names_subjects
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding, Severity

_FEWEST_SUBJECTS, _MOST_SEARCHED = 8, 12
_SHARED_SHARE, _NEARLY_COPIES, _DRIFT_SHARE = 0.25, 0.95, 0.1


def between_share(level: Ints, values: Floats) -> float:
    """Return the adjusted R² of `values` on their levels' means, which is near 0 by chance."""
    counts, centred = np.bincount(level), values - values.mean()
    spare, total = len(values) - np.count_nonzero(counts), float(centred @ centred)
    between = float(np.sum(np.bincount(level, centred) ** 2 / np.maximum(counts, 1)))
    return 1 - (1 - between / total) * (len(values) - 1) / spare if spare and total else 0.0


def as_levels(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _could_be_subjects(level: Ints) -> bool:
    return bool(_FEWEST_SUBJECTS <= level.max() + 1 <= 0.8 * len(level))


def named_subjects(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    rows, layout = ladder.training.rows(), table.rows.encoding.layout
    named = [j for j, name in enumerate(layout.names) if names_subjects(name)]
    for j in named if table.roles.group is None else ():
        if _could_be_subjects(level := as_levels(layout.values_of(rows, j))):
            name, share = layout.names[j], between_share(level, rows.y)
            message = (
                f"{name} repeats, so rows of one subject are in both training and test folds, and "
                "R² is for more rows of known subjects. To predict new ones, hold them out whole."
            )
            fix = as_flags("--group", [name])
            yield Finding(
                "maybe_grouped",
                message,
                "alarm" if share > _SHARED_SHARE else "warning",
                (name,),
                fix=fix,
            )
            break


def drift_findings(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Warn when the periods of --time explain much of what plain regression misses."""
    time = table.roles.time
    if time is None or time in table.rows.encoding.layout.names or table.rows.n < 30:
        return
    cell = ladder.training.rows().cell
    if (share := between_share(cell, ladder.training.residuals(0))) > _DRIFT_SHARE + 8 / len(cell):
        message = (
            f"{table.roles.target.name} drifts: periods of {time} explain {share:.0%} of what "
            "plain regression misses, so predictions grow worse the further ahead they are. If the "
            f"drift is a trend, use {time} as a predictor too."
        )
        yield Finding("time_order", message, "warning", (time,), fix=as_flags("--keep", [time]))


def unnamed_subjects(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Two columns whose values repeat together, on rows that plain regression misses alike.

    Age and height, say, identify a person as surely as an id does.
    """
    rows, layout, residual = (
        ladder.training.rows(),
        table.rows.encoding.layout,
        ladder.training.residuals(0),
    )
    if not table.rows.splits.independent or any(map(names_subjects, layout.names)):
        return
    if residual.std() < 1e-6 * table.rows.y_sd:
        return
    levels = {j: as_levels(layout.values_of(rows, j)) for j in layout.numeric}
    fine = sorted(
        (j for j in levels if _could_be_subjects(levels[j])), key=lambda j: -levels[j].max()
    )
    pairs = len(rows) * (len(rows) - 1) / 2

    for j, k in combinations(fine[:_MOST_SEARCHED], 2):
        joint, own = (
            as_levels(levels[j] * len(rows) + levels[k]),
            (equal_pairs(levels[j]), equal_pairs(levels[k])),
        )
        together = equal_pairs(joint) > max(5 * own[0] * own[1] / pairs, min(own) / 2, 20)
        unrelated = abs(np.corrcoef(levels[j], levels[k])[0, 1]) < 0.8
        few_each = np.bincount(joint).max() <= len(rows) / 8
        share = between_share(joint, residual) if together and unrelated and few_each else 0.0
        if share > _SHARED_SHARE:
            columns = layout.names[j], layout.names[k]
            message = (
                f"Values of {listed(columns)} repeat together in {joint.max() + 1:,} sets of rows, "
                "which plain regression misses alike, as if each were one subject or one specimen. "
                "R² is then for more rows of known subjects. To predict new ones, name them with "
                "--group."
            )
            fix = " ".join(as_flags(flag, columns[:1]) for flag in ("--group", "--keep"))
            severity: Severity = "alarm" if share > _NEARLY_COPIES else "warning"
            yield Finding("maybe_grouped", message, severity, columns, fix=fix)
            return
