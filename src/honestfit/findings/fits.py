"""What the fits themselves reveal."""

from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.phrases import counted, listed
from honestfit.results.audit import Candidate, Recommended, beat_the_mean
from honestfit.results.findings import EXAMPLE_ROWS, Finding
from honestfit.results.scores import Scores

# Gaussian errors put 28% of their squares in the worst 5% of rows.
_WORST_SHARE, _DOMINATING = 0.05, 0.5


def fit_findings(ladder: LadderFit) -> Iterator[Finding]:
    """Report the lowest rung that is rank deficient, and the lowest with rows of leverage one."""
    for rung in ladder.rungs:
        if rung.rank is not None and rung.rank < rung.n_coefficients and rung.p_over_n < 1:
            message = (
                f"{rung.formula} has {rung.n_coefficients:,} coefficients but rank {rung.rank:,}: "
                "some terms are sums of others, or combine levels that never occur together. The "
                "fit is the one of minimum norm, and such terms have no standard error. Drop the "
                "redundant columns before reading coefficients."
            )
            yield Finding("rank_deficient", message, "warning" if rung.order == 1 else "note")
            break
    for order, assessed in ladder.assessed.items():
        if assessed.leverage_one and ladder.rungs[order - 1].p_over_n < 1:
            message = (
                f"{ladder.rungs[order - 1].formula} fits {counted(assessed.leverage_one, 'row')} "
                "perfectly, because no other row informs one of the terms. Leave-one-out predicts "
                "them without that term. Merge rare levels, or use a shrunk model."
            )
            yield Finding("leverage_one", message, "note", rows=assessed.leverage_one_rows)
            break


def _far_below(test: Scores, low: float | None) -> bool:
    """Say whether the test rows score below the interval by more than their own sampling error."""
    if test.r2 is None or low is None:
        return False
    return bool(1 - test.r2 > (1 - low) * np.exp(5 / np.sqrt(test.n)) + 0.02)


def verdict_findings(
    best: Recommended, candidates: tuple[Candidate, ...], rows: Chunk, residuals: Floats
) -> list[Finding]:
    """Return the findings on the recommended model, given its out-of-fold residuals."""
    found = []
    if best.loss is not None:
        if not beat_the_mean(best, candidates):
            message = (
                f"These rows do not show a lower {best.loss.metric.upper()} than always guessing "
                "one value. More rows, or other predictors, may."
            )
            found.append(Finding("no_better_than_mean", message, "warning"))
    elif best.r2_low is not None and best.r2_low <= 0:
        message = (
            "R² may be 0 or less, so these rows do not show that the predictors do "
            "better than always guessing the mean. More rows, or other predictors, may."
        )
        if beat_the_mean(best, candidates):
            message = (
                "The model beat the mean on these rows, but they are too few or too uneven to rule "
                "out an R² of 0 or less on new ones. Quote the interval, and collect more rows."
            )
        found.append(Finding("no_better_than_mean", message, "warning"))
    if best.test and _far_below(best.test, best.r2_low):
        message = (
            f"The test rows score R² {best.test.r2:.2f}, well below the interval from the "
            "training rows, so they differ from them in some way. If new rows will be like the "
            "test rows, quote the test score."
        )
        found.append(Finding("test_disagrees", message, "alarm"))
    for versus in (each.versus_recommended for each in candidates if each.kind == "trees"):
        if versus and not best.asked_for and versus.low > 0 and versus.difference >= 0.005:
            message = (
                f"Boosted trees beat {best.label} by {versus.difference:.3f} of R² "
                f"({versus.low:.3f} to {versus.high:.3f}) on the same folds. If only accuracy "
                "matters, return them instead."
            )
            found.append(Finding("trees_do_better", message, "warning", fix="--use trees"))
    squares = rows.w * residuals**2
    worst = np.argsort(-squares)[: round(_WORST_SHARE * len(squares))]
    if (
        len(worst) >= 2
        and best.loss is None
        and best.auc is None  # the misses of a rare level always hold most of the error
        and (best.r2 or 0) < 0.9999
        and squares[worst].sum() > _DOMINATING * squares.sum()
    ):
        examples = tuple((rows.row[worst[:EXAMPLE_ROWS]] + 1).tolist())
        message = (
            f"{_WORST_SHARE:.0%} of the rows hold {squares[worst].sum() / squares.sum():.0%} of "
            "the squared error, so R² depends on a few rows. The worst are data rows "
            f"{listed([str(row) for row in examples[:3]])}. Check them for mistakes, and quote the "
            "mean absolute error too."
        )
        found.append(Finding("few_rows_dominate", message, "warning", rows=examples))
    return found
