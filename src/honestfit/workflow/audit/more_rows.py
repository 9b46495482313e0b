"""Would more rows help the returned model, and how many would the next rung need?"""

from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.evaluate.crossfit import CrossFits, cross_fit
from honestfit.evaluate.intervals import difference
from honestfit.evaluate.scoring import Evaluation, Scorer
from honestfit.features.rows import Rows
from honestfit.results.audit import LearningPoint, MoreRows
from honestfit.results.ladder import Rung
from honestfit.results.scores import Difference
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.comparison import Comparison
from honestfit.workflow.ladder.rungs import picks

_FEWEST_ROWS = 8
_FEWEST_RESIDUAL_DF = 10  # with no more, a rung's own residuals say nothing of its noise
_CLEAR_LEAD = 0.7  # over √rows: half the relative standard error of a variance
_F_ERRORS, _F_ERRORS_IF_BEATEN = 2.5, 0.5  # how far F must exceed 1, in standard errors
_LEAST_FALL = 0.01  # the share of the noise that the following rung must remove
_MOST_INFLATION = 20  # of a over p
_MULTIPLES_TRIED = np.geomspace(1.05, 1e4, 400)  # of the rows that there are


def more_rows(comparison: Comparison, winner: CandidateSpec, rungs: tuple[Rung, ...]) -> MoreRows:
    """Return the learning curve, and the rows that the rung above the best one would need."""
    curve, doubling = _learning_curve(comparison, winner)
    best = picks(rungs)["loo"]
    if best is None or best == len(rungs):
        return MoreRows(curve, doubling, None, None)
    least_rss, needed = comparison.scores(winner.name)[0].rss, None
    if comparison.rows.splits.scheme != "time" and rungs[best - 1].aic is not None:
        needed = _rows_needed(rungs[best - 1], rungs[best], comparison.rows.n, least_rss)
    return MoreRows(curve, doubling, best + 1, needed)


def _smaller_folds(rows: Rows) -> list[list[Fold]]:
    """For each of a few training sizes, return folds that test the same rows as the full folds."""
    cells = rows.everything.train
    if rows.splits.scheme == "time":
        return []
    # Halved between folds, since one of the user's own folds may span several cells.
    tests = [fold.test for fold in rows.splits.folds(cells)]
    first = tuple(cell for test in tests[: len(tests) // 2] for cell in test)
    second = tuple(cell for cell in cells if cell not in first)
    sizes = sorted({1, max(1, len(first) // 2), len(first)})
    pairs = [[Fold(first[:size], second), Fold(second[:size], first)] for size in sizes]
    pairs = [pair for pair in pairs if set(pair) != set(rows.folds)]  # as with two of the user's
    return [pair for pair in pairs if all(rows.size(f.train) >= _FEWEST_ROWS for f in pair)]


def _learning_curve(
    comparison: Comparison, winner: CandidateSpec
) -> tuple[tuple[LearningPoint, ...], Difference | None]:
    rows, name = comparison.rows, winner.name
    pairs = _smaller_folds(rows)
    folds = [fold for pair in pairs for fold in pair]
    if not folds or (found := cross_fit(rows, {name: winner.learner}, folds, final=False)).failed:
        return (), None
    stages = [
        CrossFits(pair, {name: found.fits[name][2 * index : 2 * index + 2]}, {}, {})
        for index, pair in enumerate(pairs)
    ]
    stages.append(comparison.fits.only(name))

    def predictions(chunk: Chunk) -> Floats:
        return np.vstack([stage.predictions(chunk) for stage in stages])

    scorer = Scorer.of(rows, 1, 0).with_intervals(rows, comparison.held_out.metric)
    scored = scorer.run(stages[-1].scored(rows), predictions, "Scoring fewer rows")
    sizes = [round(float(np.mean([rows.size(f.train) for f in stage.folds]))) for stage in stages]
    return _curve_and_doubling(scored, sizes)


def _curve_and_doubling(
    scored: Evaluation, sizes: list[int]
) -> tuple[tuple[LearningPoint, ...], Difference | None]:
    """Return the score at each training size, and the gain of the last size over the one before."""
    curve = [LearningPoint(size, scored.scores(j).r2 or 0.0) for j, size in enumerate(sizes)]
    names, last = [f"{size:,} rows" for size in sizes], len(sizes) - 1
    if scored.metric.is_squared_error:
        return tuple(curve), difference(scored.record, last, last - 1, names)
    losses = scored.unit_losses
    curve = [replace(point, loss=losses.score(j)) for j, point in enumerate(curve)]
    return tuple(curve), losses.difference(last, last - 1, names)


def _rows_needed(best: Rung, following: Rung, rows: int, least_rss: float) -> int | None:
    """Find the n at which the two rungs' expected errors, σ²(1 + a/(n - p)), would cross.

    σ² is the noise that a rung leaves with unlimited rows. For Gaussian predictors a is about p;
    we take the larger value that leave-one-out shows. `least_rss` is the returned model's.
    """
    if not (best.train and best.loo and best.rank and best.rank < rows - 1 and following.loo):
        return None
    noise = best.train.rss / (rows - best.rank)
    found = _following_noise(best.train.rss, best.rank, following, rows, least_rss)
    if found is None or not 0 < found[1] < noise * (1 - _LEAST_FALL):
        return None
    rank, next_noise = found

    def expected(rung: Rung, size: int, level: float, n: Floats) -> Floats:
        seen = (rung.loo.rss / rows / level - 1) * (rows - size) if rung.loo else 0
        return np.asarray(level * (1 + np.clip(seen, size, _MOST_INFLATION * size) / (n - size)))

    sizes = max(rows, rank) * _MULTIPLES_TRIED
    wins = expected(following, rank, next_noise, sizes) < expected(best, best.rank, noise, sizes)
    return int(float(f"{sizes[np.argmax(wins)]:.2g}")) if wins.any() else None


def _following_noise(
    best_rss: float, best_rank: int, following: Rung, rows: int, least_rss: float
) -> tuple[int, float] | None:
    """Return the following rung's rank and σ², or None if it shows no sign of adding."""
    is_beaten = least_rss / rows < best_rss / (rows - best_rank) * (1 - _CLEAR_LEAD / np.sqrt(rows))
    rank = following.rank or following.n_coefficients
    if not following.train or rows - rank <= _FEWEST_RESIDUAL_DF:
        # It interpolates, so the best that any model does stands in for its noise.
        return (following.n_coefficients, least_rss / rows) if is_beaten else None
    noise, added = following.train.rss / (rows - rank), max(rank - best_rank, 1)
    # An F test: is there anything left to find? Less is asked if another model has found it.
    standard_errors = _F_ERRORS_IF_BEATEN if is_beaten else _F_ERRORS
    critical = 1 + standard_errors * np.sqrt(2 / added + 2 / (rows - rank))
    return (rank, noise) if (best_rss - following.train.rss) / added > critical * noise else None
