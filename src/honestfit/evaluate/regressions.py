"""Training, leave-one-out and test scores and criteria of Gaussian fits, in one pass each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from honestfit.arrays import Floats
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
class _Pass:
    evaluation: Evaluation  # training errors, then held-out errors where a shortcut gives them
    sums: Floats  # per entry: the three sums of `waic_terms`, then the rows of leverage one
    alone: list[list[int]]
    log_weights: float
    doubtful: list[tuple[int, Chunk]]  # entries, and their rows of leverage one or nearly

    def merge(self, later: "_Pass") -> "_Pass":
        return _Pass(
            self.evaluation.merge(later.evaluation),
            self.sums + later.sums,
            [(a + b)[:EXAMPLE_ROWS] for a, b in zip(self.alone, later.alone, strict=True)],
            self.log_weights + later.log_weights,
            self.doubtful + later.doubtful,
        )


def loo_scheme(rows: Rows) -> str:
    """Name what is left out at a time. Single groups are, only if all rows are in memory."""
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
    scheme, scorer, count = loo_scheme(rows), Scorer.of(rows, rows.n), len(entries)
    evidence = [
        best_evidence(rows, each.solution) if each.with_criteria else None for each in entries
    ]
    solved = [(entry.solution, entry.penalty) for entry in entries]
    visit = partial(_visit, solved=solved, evidence=evidence, scheme=scheme, scorer=scorer)
    seen = rows.reduce(visit, _Pass.merge, "Scoring rungs")
    if _measured_closely(rows, entries, seen.doubtful):
        seen = rows.reduce(visit, _Pass.merge, "Scoring rungs")
    models: list[Model] = [entry.solution.model(entry.penalty) for entry in entries]
    places: list[dict[str, tuple[Evaluation, int]]] = [
        {"train": (seen.evaluation, j)} for j in range(count)
    ]
    failed: dict[str, str] = {}
    if scheme == rows.splits.scheme:
        for j in range(count):
            places[j]["loo"] = seen.evaluation, count + j
    else:
        learners = {str(j): entry.learner for j, entry in enumerate(entries)}
        fits = cross_fit(rows, learners, rows.folds, final=False)
        held_out, failed = (
            scorer.run(fits.scored(rows), fits.predictions, "Scoring folds"),
            fits.failed,
        )
        for place, name in enumerate(fits.names):
            places[int(name)]["loo"] = held_out, place
    if test is not None:
        tested = Scorer.of(rows, test_rows).run_models(test, models, "Scoring test rows")
        for j in range(count):
            places[j]["test"] = tested, j
    assessed = []
    for j, entry in enumerate(entries):
        reasons = {} if test else {"test": "no holdout was asked for"}
        if str(j) in failed:
            reasons["loo"] = failed[str(j)]
        criteria = {}
        if entry.with_criteria:
            sums = seen.sums[j, :3], seen.log_weights
            criteria = criteria_of(rows, entry.solution, evidence[j], *sums, reasons)
        scores = {
            side: found.scores(place, rows.y_mean if side == "test" else None)
            for side, (found, place) in places[j].items()
        }
        points = {side: found.points(place) for side, (found, place) in places[j].items()}
        alone = int(seen.sums[j, 3]), tuple(seen.alone[j])
        assessed.append(RegressionScores(models[j], scores, points, criteria, reasons, *alone))
    return assessed, seen.evaluation


def _measured_closely(
    rows: Rows, entries: Sequence[SolvedRegression], doubtful: list[tuple[int, Chunk]]
) -> bool:
    """Recompute the leverages that are near 1, and say whether any of them was not 1 after all."""
    changed = False
    for j, entry in enumerate(entries):
        if parts := [chunk for owner, chunk in doubtful if owner == j]:
            assert isinstance(entry.solution, ColumnSolution)
            changed |= recompute_high_leverages(rows, entry.solution, Chunk.join(parts))
    return changed


def _visit(
    chunk: Chunk,
    solved: list[tuple[Solution, float]],
    evidence: list[Evidence | None],
    scheme: str,
    scorer: Scorer,
) -> _Pass:
    """Compute every regression's residuals, leave-one-out errors and WAIC terms on one chunk."""
    count, sums, alone, doubtful = len(solved), np.zeros((len(solved), 4)), [], []
    errors = np.empty((count * (1 if scheme.endswith(("folds", "forward")) else 2), len(chunk)))
    # A rung and its ridge share a solution, whose leverages are the dear part.
    wanted: dict[int, list[float]] = {}
    for (solution, penalty), optimum in zip(solved, evidence, strict=True):
        both = [penalty, optimum.penalty] if optimum and optimum.noise else [penalty]
        wanted.setdefault(id(solution), []).extend(both)
    solutions = {id(solution): solution for solution, _ in solved}
    found = {key: solutions[key].errors(chunk, np.array(wanted[key])) for key in wanted}
    for j, ((solution, penalty), optimum) in enumerate(zip(solved, evidence, strict=True)):
        rows, place = found[id(solution)], wanted[id(solution)].index
        errors[j] = rows.residual[place(penalty)]
        if scheme == "rows":
            errors[count + j] = rows.held_out[place(penalty)]
        elif len(errors) > count:
            assert not isinstance(solution, CholeskySolution)
            errors[count + j] = solution.without_units(chunk, penalty)
        if optimum and optimum.noise:
            at = place(optimum.penalty)
            sums[j, :3] = waic_terms(
                rows.residual[at], rows.one_minus_leverage[at], chunk.w, optimum.noise
            )
        one_minus_leverage = rows.one_minus_leverage[place(penalty)]
        if isinstance(solution, ColumnSolution) and one_minus_leverage.min() < leverage_resolution(
            solution
        ):
            doubtful.append((j, chunk.take(one_minus_leverage < leverage_resolution(solution))))
        leverage_one = chunk.row[one_minus_leverage == 0]
        sums[j, 3] = len(leverage_one)
        alone.append((leverage_one[:EXAMPLE_ROWS] + 1).tolist())
    log_weights = 0.0
    if (chunk.w != 1).any():
        errors /= np.sqrt(chunk.w)
        log_weights = float(np.log(chunk.w).sum())
    return _Pass(scorer.evaluate(chunk, chunk.y - errors), sums, alone, log_weights, doubtful)
