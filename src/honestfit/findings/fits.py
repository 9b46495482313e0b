"""Findings that come from the fits of the rungs and of the returned model."""

from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.phrases import counted, listed
from honestfit.results.audit import Candidate, Recommended, beat_the_mean
from honestfit.results.findings import EXAMPLE_ROWS, Finding
from honestfit.results.scores import AS_GOOD_MARGIN

# Gaussian errors put 28% of their squares in the worst 5% of rows.
_WORST_SHARE, _DOMINATING = 0.05, 0.5
_EXACT_R2 = 0.9999  # past this, it does not matter which rows hold the error
_LEAST_GAIN = 0.005  # in R², or as a share of another loss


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


def verdict_findings(
    best: Recommended, candidates: tuple[Candidate, ...], rows: Chunk, residuals: Floats
) -> list[Finding]:
    """Return the findings on the recommended model, given its out-of-fold residuals."""
    return [
        *_no_skill(best, candidates),
        *_test_disagrees(best),
        *_trees_do_better(best, candidates),
        *_few_rows_dominate(best, rows, residuals),
    ]


def _no_skill(best: Recommended, candidates: tuple[Candidate, ...]) -> Iterator[Finding]:
    """Warn if the model may be no better than a constant."""
    beat = beat_the_mean(best, candidates)
    may_be_zero = best.loss is None and best.r2_low is not None and best.r2_low <= 0
    if best.loss is not None and not beat:
        message = (
            f"These rows do not show a lower {best.loss.metric.upper()} than always guessing "
            "one value. More rows, or other predictors, may."
        )
    elif may_be_zero and beat:
        message = (
            "The model beat the mean on these rows, but they are too few or too uneven to rule "
            "out an R² of 0 or less on new ones. Quote the interval, and collect more rows."
        )
    elif may_be_zero:
        message = (
            "R² may be 0 or less, so these rows do not show that the predictors do "
            "better than always guessing the mean. More rows, or other predictors, may."
        )
    else:
        return
    yield Finding("no_better_than_mean", message, "warning")


def _test_disagrees(best: Recommended) -> Iterator[Finding]:
    """Raise an alarm if the test rows score below the interval by more than their sampling error.

    On n Gaussian rows, log(1 - R²) has a standard error of at most 2/√n. The test rows are allowed
    2.5 of those, and then a difference too small to matter.
    """
    test = best.test
    if test is None or test.r2 is None or best.r2_low is None:
        return
    if 1 - test.r2 > (1 - best.r2_low) * np.exp(2.5 * 2 / np.sqrt(test.n)) + AS_GOOD_MARGIN:
        message = (
            f"The test rows score R² {test.r2:.2f}, well below the interval from the "
            "training rows, so they differ from them in some way. If new rows will be like the "
            "test rows, quote the test score."
        )
        yield Finding("test_disagrees", message, "alarm")


def _trees_do_better(best: Recommended, candidates: tuple[Candidate, ...]) -> Iterator[Finding]:
    """Warn if boosted trees clearly beat a model that the audit chose."""
    gain = next((each.versus_recommended for each in candidates if each.kind == "trees"), None)
    if gain is None or best.asked_for or gain.low <= 0:
        return
    if gain.difference < _LEAST_GAIN * gain.unit:
        return
    if best.loss is None:
        lead = f"{gain.difference:.3f} of R² ({gain.low:.3f} to {gain.high:.3f})"
    else:
        size, low, high = (end / best.loss.value for end in (gain.difference, gain.low, gain.high))
        lead = f"{size:.1%} of its {gain.metric.upper()} ({low:.1%} to {high:.1%})"
    message = (
        f"Boosted trees beat {best.label} by {lead} on the same folds. If only accuracy matters, "
        "return them instead."
    )
    yield Finding("trees_do_better", message, "warning", fix="--use trees")


def _few_rows_dominate(best: Recommended, rows: Chunk, residuals: Floats) -> Iterator[Finding]:
    """Warn if a few rows hold most of the squared error, and so decide R²."""
    # With two levels, the misses of the rarer one always hold most of the error.
    if best.loss is not None or best.auc is not None or (best.r2 or 0) >= _EXACT_R2:
        return
    squares = rows.w * residuals**2
    worst = np.argsort(-squares)[: round(_WORST_SHARE * len(squares))]
    if len(worst) >= 2 and squares[worst].sum() > _DOMINATING * squares.sum():
        examples = tuple((rows.row[worst[:EXAMPLE_ROWS]] + 1).tolist())
        message = (
            f"{_WORST_SHARE:.0%} of the rows hold {squares[worst].sum() / squares.sum():.0%} of "
            "the squared error, so R² depends on a few rows. The worst are data rows "
            f"{listed([str(row) for row in examples[:3]])}. Check them for mistakes, and quote the "
            "mean absolute error too."
        )
        yield Finding("few_rows_dominate", message, "warning", rows=examples)
