"""Which criteria a fit has, their values, and why the others are undefined."""

import math
from typing import Any

from honestfit.arrays import Floats
from honestfit.features.rows import Rows
from honestfit.models.linear.criteria import (
    Evidence,
    adjusted_r2,
    deviance,
    log_bayes_factor,
    maximise_evidence,
    waic_with_error,
)
from honestfit.models.linear.kernel.system import CholeskySolution
from honestfit.models.linear.rungs import Solution
from honestfit.models.linear.spectrum import EPSILON

_WIDEST_SPECTRUM = 1e26  # the largest ratio of eigenvalues at which the evidence is still accurate
CRITERIA = ("adj_r2", "aic", "bic", "log_bf", "log_evidence", "waic")


def _is_exact(rows: Rows, solution: Solution) -> bool:
    """Say whether least squares leaves nothing but rounding error."""
    tss, level = rows.y_moments.squares[0], rows.y_moments.weight[0] * rows.y_mean**2
    return bool(solution.ols_rss <= 1e-24 * tss + (8 * EPSILON) ** 2 * level)


def best_evidence(rows: Rows, solution: Solution) -> Evidence | None:
    """Maximise the marginal likelihood of a ridge prior, or return None where it is undefined."""
    if not rows.y_sd or not solution.has_intercept:
        return None
    if isinstance(solution, CholeskySolution):
        return solution.evidence
    if solution.rank not in (None, rows.n) and _is_exact(rows, solution):
        return None
    smallest, largest = solution.spectrum.extent
    if largest > _WIDEST_SPECTRUM * smallest:
        return None
    return maximise_evidence(solution.spectrum, rows.n - 1)


def criteria_of(
    rows: Rows,
    solution: Solution,
    evidence: Evidence | None,
    waic: Floats,
    log_weights: float,
    reasons: dict[str, str],
) -> dict[str, Any]:
    """Return the criteria that are defined, and give each other one an entry in `reasons`.

    `waic` holds the sums of `waic_terms` over the rows.
    """
    n, rank, rss, tss = rows.n, solution.rank, solution.ols_rss, float(rows.y_moments.squares[0])
    values: dict[str, Any] = {"rank": rank}
    if not rows.y_sd:
        why = "the target is constant"
    elif rank is None:
        why = reasons["rank"] = "rounding hides the rank of so wide a design"
    elif rank >= n:
        why = "least squares passes through every row, leaving nothing to estimate noise from"
    elif _is_exact(rows, solution):
        values["adj_r2"], why = 1.0, "the fit is exact, so the likelihood has no maximum"
    else:
        minus_twice_log_likelihood = deviance(rss, n, log_weights)
        values["adj_r2"] = adjusted_r2(rss, tss, n, rank)
        parameters = rank + 1  # the noise variance is one too
        values["aic"] = minus_twice_log_likelihood + 2 * parameters
        values["bic"] = minus_twice_log_likelihood + math.log(n) * parameters
        why = "it is defined only for a model with an intercept"
        if solution.has_intercept:
            why = "the columns differ too much in scale to share one prior variance"
            values["log_bf"] = log_bayes_factor(rss / tss, n, rank)
    if evidence is not None:
        jacobian = log_weights - math.log(rows.y_moments.weight[0] / n)
        values["log_evidence"] = evidence.log_density + jacobian / 2
        if evidence.noise is None:
            reasons["waic"] = "the evidence is highest with no noise at all"
        else:
            fields = ("waic", "waic_se", "waic_unreliable_rows")
            values.update(zip(fields, waic_with_error(waic, n), strict=True))
    for name in CRITERIA:
        if name not in values:
            reasons.setdefault(name, why)
    return values
