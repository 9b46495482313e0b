"""Training, leave-one-out and test scores and criteria of Gaussian fits, in one pass each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.evaluate.criteria import best_evidence, criteria_of
from honestfit.evaluate.crossfit import cross_fit
from honestfit.evaluate.scoring import Evaluation, Scorer
from honestfit.features.rows import Rows, Stream
from honestfit.models.base import Learner, Model
from honestfit.models.linear.columns.high_leverage import (
    leverage_resolution,
    recompute_high_leverages,
)
from honestfit.models.linear.columns.system import ColumnSolution
from honestfit.models.linear.criteria import Evidence, waic_terms
from honestfit.models.linear.kernel.system import CholeskySolution
from honestfit.models.linear.rungs import Solution
from honestfit.results.findings import EXAMPLE_ROWS
from honestfit.results.scores import Points, Scores


@dataclass(frozen=True, eq=False)
class SolvedRegression:
    """A solved design at one penalty. `learner` repeats it on folds, where no shortcut applies."""

    solution: Solution
    penalty: float
    learner: Learner
    with_criteria: bool = True


@dataclass(frozen=True, eq=False)
class RegressionScores:
    """One regression's model, scores and criteria, and its rows of leverage one."""

    model: Model
    scores: dict[str, Scores]  # train, loo and test, where they exist
    points: dict[str, Points]
    criteria: dict[str, Any]  # fields of `Regression`
    reasons: dict[str, str]
    leverage_one: int
    leverage_one_rows: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _TrainingSummary:
    """What one pass over the training rows learns of every regression."""

    evaluation: Evaluation  # training errors, then held-out errors where a shortcut gives them
    waic: Floats  # (regressions, 3): the sums of `waic_terms`
    leverage_one: Ints  # how many such rows each regression has
    leverage_one_rows: list[list[int]]  # the first of them, counted from 1
    log_weights: float
    high_leverage: list[tuple[int, Chunk]]  # regressions, and their rows of leverage one or nearly

    def merge(self, later: "_TrainingSummary") -> "_TrainingSummary":
        examples = zip(self.leverage_one_rows, later.leverage_one_rows, strict=True)
        return _TrainingSummary(
            self.evaluation.merge(later.evaluation),
            self.waic + later.waic,
            self.leverage_one + later.leverage_one,
            [(first + second)[:EXAMPLE_ROWS] for first, second in examples],
            self.log_weights + later.log_weights,
            self.high_leverage + later.high_leverage,
        )


def loo_scheme(rows: Rows) -> str:
    """Name what is left out at a time for the leave-one-out scores.

    Single groups can be left out only if all rows are in memory. Otherwise folds take their place.
    """
    scheme = rows.splits.scheme
    if scheme == "time":
        return "forward"
    if rows.splits.by_fold is not None:
        return "given folds"
    if scheme == "rows" or rows.small:
        return scheme
    return "group folds" if scheme == "groups" else "copy folds"


def score_regressions(
    rows: Rows, entries: Sequence[SolvedRegression], test: Stream | None, test_rows: int
) -> tuple[list[RegressionScores], Evaluation]:
    """Return each regression's scores, and the evaluation of the training rows behind them."""
    scheme, scorer = loo_scheme(rows), Scorer.of(rows, rows.n)
    evidence = [
        best_evidence(rows, each.solution) if each.with_criteria else None for each in entries
    ]
    solved = [(entry.solution, entry.penalty) for entry in entries]
    shortcut = scheme if scheme == rows.splits.scheme else None
    summarise = partial(
        _summarise, solved=solved, evidence=evidence, shortcut=shortcut, scorer=scorer
    )
    seen = rows.reduce(summarise, _TrainingSummary.merge, "Scoring rungs")
    if _refine_leverages(rows, entries, seen.high_leverage):
        seen = rows.reduce(summarise, _TrainingSummary.merge, "Scoring rungs")
    models: list[Model] = [entry.solution.model(entry.penalty) for entry in entries]
    failed: dict[int, str] = {}
    if shortcut:
        held_out = {j: (seen.evaluation, len(entries) + j) for j in range(len(entries))}
    else:
        held_out, failed = _score_on_folds(rows, entries, scorer)
    tested = test and Scorer.of(rows, test_rows).run_models(test, models, "Scoring test rows")
    assessed = []
    for j, entry in enumerate(entries):
        places, reasons = {"train": (seen.evaluation, j)}, {}
        if j in held_out:
            places["loo"] = held_out[j]
        if tested:
            places["test"] = tested, j
        else:
            reasons["test"] = "no holdout was asked for"
        if j in failed:
            reasons["loo"] = failed[j]
        criteria = {}
        if entry.with_criteria:
            criteria = criteria_of(
                rows, entry.solution, evidence[j], seen.waic[j], seen.log_weights, reasons
            )
        scores = {
            part: found.scores(place, rows.y_mean if part == "test" else None)
            for part, (found, place) in places.items()
        }
        points = {part: found.points(place) for part, (found, place) in places.items()}
        leverage_one = int(seen.leverage_one[j]), tuple(seen.leverage_one_rows[j])
        assessed.append(
            RegressionScores(models[j], scores, points, criteria, reasons, *leverage_one)
        )
    return assessed, seen.evaluation


def _score_on_folds(
    rows: Rows, entries: Sequence[SolvedRegression], scorer: Scorer
) -> tuple[dict[int, tuple[Evaluation, int]], dict[int, str]]:
    """Refit on the folds. Return where each regression's scores are, or else why it failed."""
    learners = {str(j): entry.learner for j, entry in enumerate(entries)}
    fits = cross_fit(rows, learners, rows.folds, final=False)
    held_out = scorer.run(fits.scored(rows), fits.predictions, "Scoring folds")
    places = {int(name): (held_out, place) for place, name in enumerate(fits.names)}
    return places, {int(name): why for name, why in fits.failed.items()}


def _refine_leverages(
    rows: Rows, entries: Sequence[SolvedRegression], high_leverage: list[tuple[int, Chunk]]
) -> bool:
    """Recompute the leverages that are near 1, and say whether any of them was not 1 after all."""
    changed = False
    for j, entry in enumerate(entries):
        if parts := [chunk for owner, chunk in high_leverage if owner == j]:
            assert isinstance(entry.solution, ColumnSolution)
            changed |= recompute_high_leverages(rows, entry.solution, Chunk.join(parts))
    return changed


def _summarise(
    chunk: Chunk,
    solved: list[tuple[Solution, float]],
    evidence: list[Evidence | None],
    shortcut: str | None,
    scorer: Scorer,
) -> _TrainingSummary:
    """Compute every regression's residuals, leave-one-out errors and WAIC terms on one chunk.

    `shortcut` names what can be left out without refitting, if anything can.
    """
    count = len(solved)
    errors, waic = np.empty((2 * count if shortcut else count, len(chunk))), np.zeros((count, 3))
    leverage_one, high_leverage = [], []
    # A rung and its ridge share a solution, so its costly leverages are computed once for both.
    penalties: dict[int, list[float]] = {}
    for (solution, penalty), optimum in zip(solved, evidence, strict=True):
        both = [penalty, optimum.penalty] if optimum and optimum.noise else [penalty]
        penalties.setdefault(id(solution), []).extend(both)
    solutions = {id(solution): solution for solution, _ in solved}
    found = {key: solutions[key].errors(chunk, np.array(penalties[key])) for key in penalties}
    for j, ((solution, penalty), optimum) in enumerate(zip(solved, evidence, strict=True)):
        rows, place = found[id(solution)], penalties[id(solution)].index
        errors[j] = rows.residual[place(penalty)]
        if shortcut == "rows":
            errors[count + j] = rows.held_out[place(penalty)]
        elif shortcut:
            assert not isinstance(solution, CholeskySolution)
            errors[count + j] = solution.without_units(chunk, penalty)
        if optimum and optimum.noise:
            at = place(optimum.penalty)
            waic[j] = waic_terms(
                rows.residual[at], rows.one_minus_leverage[at], chunk.w, optimum.noise
            )
        one_minus_leverage = rows.one_minus_leverage[place(penalty)]
        if isinstance(solution, ColumnSolution):
            unresolved = one_minus_leverage < leverage_resolution(solution)
            if unresolved.any():
                high_leverage.append((j, chunk.take(unresolved)))
        leverage_one.append(chunk.row[one_minus_leverage == 0] + 1)
    log_weights = 0.0
    if (chunk.w != 1).any():
        errors /= np.sqrt(chunk.w)
        log_weights = float(np.log(chunk.w).sum())
    return _TrainingSummary(
        scorer.evaluate(chunk, chunk.y - errors),
        waic,
        np.array([len(each) for each in leverage_one]),
        [each[:EXAMPLE_ROWS].tolist() for each in leverage_one],
        log_weights,
        high_leverage,
    )
