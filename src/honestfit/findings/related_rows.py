"""Rows that are not independent: shared subjects, relatives, and a target that drifts."""

from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.splits.relatives import Relatives
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.prepare import Prepared
from honestfit.features.relatives.named import NamedGroup
from honestfit.phrases import as_flags, listed
from honestfit.results.findings import Finding

_ALARMING_CORRELATION = 0.25  # between the errors of rows in one group
# Periods must explain this share of the residuals, and this many rows' worth more, to show a drift.
_DRIFT_SHARE, _DRIFT_BY_CHANCE = 0.1, 8
_FEWEST_ROWS = 30


def adjusted_r2_of_levels(level: Ints, values: Floats) -> float:
    """Return the adjusted R² of `values` on their levels' means, which is near 0 by chance."""
    counts, centred = np.bincount(level), values - values.mean()
    degrees, total = len(values) - np.count_nonzero(counts), float(centred @ centred)
    between = float(np.sum(np.bincount(level, centred) ** 2 / np.maximum(counts, 1)))
    return 1 - (1 - between / total) * (len(values) - 1) / degrees if degrees and total else 0.0


def related_findings(table: Prepared) -> Iterator[Finding]:
    """Report the relatives that were found, or else a column that is likely a group."""
    if table.roles.relatives is not None:
        yield _held_together(table.roles.relatives)
    elif table.relatives_across_folds is not None:
        message = (
            f"{_evidence(table.relatives_across_folds)} The folds in {table.roles.folds} divide "
            "them, so R² is only for new rows that have relatives in this table. For unrelated "
            "rows, leave out --folds."
        )
        yield Finding("related_rows", message, "warning")
    elif table.likely_group is not None:
        yield _not_held_together(table.likely_group)


def _evidence(relatives: Relatives) -> str:
    """Say in a sentence what shows that the rows are related."""
    names = listed(relatives.rule.names) if relatives.rule.names else ""
    return {
        "near-copies": "Sets of rows nearly coincide in their predictors, and share their errors.",
        "visits": f"Rows with the same {names} share their errors, as one subject's would.",
        "runs": "Rows resemble those next to them in the file, in predictors and in errors.",
        "group": f"Rows with the same {names} are alike in their predictors and in their errors.",
    }[relatives.kinship]


def _held_together(relatives: Relatives) -> Finding:
    """Report relatives that the folds kept together."""
    columns = relatives.rule.names
    message = f"{_evidence(relatives)} They were held out together, so R² is for unrelated rows."
    if relatives.kinship == "group":
        message += f" If {columns[0]} names subjects or sites, say so."
        return Finding(
            "maybe_grouped", message, "warning", columns, fix=as_flags("--group", columns)
        )
    if relatives.kinship == "runs":
        message += " If you have their times or subjects, give them to --time or --group."
    else:
        message += " If you have ids for them, give those to --group."
    return Finding("maybe_grouped" if columns else "related_rows", message, "warning", columns)


def _not_held_together(group: NamedGroup) -> Finding:
    """Report a likely group whose rows the folds divide."""
    name, evidence = group.name, "repeats"
    if group.correlation:
        evidence = f"has {group.levels:,} values, and rows that share one share their errors"
    message = (
        f"{name} {evidence}. Such rows are in both training and test folds, so R² is for more rows "
        f"of a known {name}. To predict new ones, hold them out whole."
    )
    severe = group.correlation > _ALARMING_CORRELATION
    fix = as_flags("--group", [name])
    return Finding("maybe_grouped", message, "alarm" if severe else "warning", (name,), fix=fix)


def drift_findings(table: Prepared, ladder: LadderFit) -> Iterator[Finding]:
    """Warn when the periods of --time explain much of what plain regression misses."""
    time = table.roles.time
    if (
        time is None
        or time in table.rows.encoding.layout.predictor_names
        or table.rows.n < _FEWEST_ROWS
    ):
        return
    cell = ladder.training.rows().cell
    share = adjusted_r2_of_levels(cell, ladder.training.residuals(0))
    if share > _DRIFT_SHARE + _DRIFT_BY_CHANCE / len(cell):
        message = (
            f"{table.roles.target.name} drifts: periods of {time} explain {share:.0%} of what "
            "plain regression misses, so predictions grow worse the further ahead they are. If the "
            f"drift is a trend, use {time} as a predictor too."
        )
        yield Finding("time_order", message, "warning", (time,), fix=as_flags("--keep", [time]))
