"""Rows that are not independent: shared subjects, and a target that drifts."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from honestfit.arrays import Floats, Ints, equal_pairs
from honestfit.design.predictors import names_subjects
from honestfit.phrases import listed, options
from honestfit.results.findings import Finding, Severity
from honestfit.workflow.job import Job
from honestfit.workflow.rungs import Climb

_FEWEST_SUBJECTS, _MOST_SEARCHED = 8, 12
_SHARED_SHARE, _NEARLY_COPIES, _DRIFT_SHARE = 0.25, 0.95, 0.1


def between_share(level: Ints, values: Floats) -> float:
    """The share of variance between levels, beyond what chance gives."""
    counts, centred = np.bincount(level), values - values.mean()
    spare, total = len(values) - np.count_nonzero(counts), float(centred @ centred)
    between = float(np.sum(np.bincount(level, centred) ** 2 / np.maximum(counts, 1)))
    return 1 - (1 - between / total) * (len(values) - 1) / spare if spare and total else 0.0


def as_levels(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _could_be_subjects(level: Ints) -> bool:
    return bool(_FEWEST_SUBJECTS <= level.max() + 1 <= 0.8 * len(level))


def named_subjects(job: Job, ladder: Climb) -> Iterator[Finding]:
    rows, layout = ladder.training.rows(), job.rows.encoding.layout
    named = [j for j, name in enumerate(layout.names) if names_subjects(name)]
    for j in named if job.roles.group is None else ():
        if _could_be_subjects(level := as_levels(layout.values_of(rows, j))):
            name, share = layout.names[j], between_share(level, rows.y)
            message = (
                f"{name} repeats, so rows of one subject are in both training and test folds, and "
                "R² is for more rows of known subjects. To predict new ones, hold them out whole."
            )
            fix = options("--group", [name])
            yield Finding(
                "maybe_grouped",
                message,
                "alarm" if share > _SHARED_SHARE else "warning",
                (name,),
                fix=fix,
            )
            break


def drift_findings(job: Job, ladder: Climb) -> Iterator[Finding]:
    time = job.roles.time
    if time is None or time in job.rows.encoding.layout.names or job.rows.n < 30:
        return
    cell = ladder.training.rows().cell
    if (share := between_share(cell, ladder.training.errors(0))) > _DRIFT_SHARE + 8 / len(cell):
        message = (
            f"{job.roles.target} drifts: periods of {time} explain {share:.0%} of what plain "
            "regression misses, so predictions grow worse the further ahead they are. If the "
            f"drift is a trend, use {time} as a predictor too."
        )
        yield Finding("time_order", message, "warning", (time,), fix=options("--keep", [time]))


def unnamed_subjects(job: Job, ladder: Climb) -> Iterator[Finding]:
    """Two columns whose values repeat together, on rows that plain regression misses alike.

    Age and height, say, identify a person as surely as an id does.
    """
    rows, layout, residual = (
        ladder.training.rows(),
        job.rows.encoding.layout,
        ladder.training.errors(0),
    )
    if not job.rows.splits.independent or any(map(names_subjects, layout.names)):
        return
    if residual.std() < 1e-6 * job.rows.y_sd:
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
            fix = " ".join(options(flag, columns[:1]) for flag in ("--group", "--keep"))
            severity: Severity = "alarm" if share > _NEARLY_COPIES else "warning"
            yield Finding("maybe_grouped", message, severity, columns, fix=fix)
            return
