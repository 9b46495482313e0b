"""Lasso paths over all of a design's terms, solved on small working sets.

In each round every path solves its next few penalties on its working set, and keeps the
solutions up to the first that a term outside the set would have changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.splits.folds import Fold
from honestfit.models.lasso.solver import TOLERANCE, Problem, Solutions, solve
from honestfit.models.lasso.sums import Residuals, Sums, places, union

ALL_AT_ONCE = 256  # with no more terms than this, the working set is all of them
_STRIDE, _STRIDE_ALL_AT_ONCE = 16, 81
_SPARE, _SPARE_SHARE = 160, 0.5  # candidates in a working set, besides its active terms
_USABLE_SHARE = 0.2  # of the candidates may enter in a round
_GAP_PER_TOLERANCE = 100  # so a gap may be 1e-9 of the target's variance, at the usual slack
_LOOSER, _LOOSEST_TOLERANCE = 100, 2e-5
NO_TERMS: Ints = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Point:
    """One solution on a path, stored as the linear combination that gives its residual."""

    terms: Ints
    multiples: Floats  # of [1, terms, target]

    def over(self, terms: Ints) -> Floats:
        """Return the multiples of [1, terms, target].

        Its own terms that are not listed must be 0.
        """
        multiples, used = np.zeros(len(terms) + 2), np.flatnonzero(self.multiples[1:-1])
        multiples[places(np.searchsorted(terms, self.terms[used]))] = self.multiples[places(used)]
        return multiples

    @property
    def support(self) -> Ints:
        return self.terms.compress(self.multiples[1:-1] != 0)


@dataclass
class Path:
    """One training set's solutions so far, along a falling sequence of penalties."""

    fold: Fold
    shares: Floats  # by cell, as in `Residuals`
    target_sd: float
    working: Ints
    anchor: Point  # the latest residual whose correlations with all terms are known
    correlations: Floats
    penalties: Floats = field(default_factory=lambda: np.empty(0))
    points: list[Point] = field(default_factory=list)
    training_errors: list[float] = field(default_factory=list)
    active: list[int] = field(default_factory=list)  # how many terms each point uses
    test_errors: list[float] = field(default_factory=list)  # weighted sums of squares
    stride: int = _STRIDE  # how many penalties the next round tries
    tolerance: float = TOLERANCE
    obstacle: str | None = None  # why it can go no further

    def coefficients(self, terms: Ints) -> Floats:
        """Return the coefficients, in shape (points, terms)."""
        blocks = []
        for _, run in groupby(self.points, key=lambda point: id(point.terms)):
            points = list(run)
            picks = points[0].terms[:, None] == terms
            blocks.append(-np.array([point.multiples for point in points])[:, 1:-1] @ picks)
        return np.concatenate(blocks)


def start_paths(sums: Sums, folds: Sequence[Fold]) -> list[Path]:
    """Start each path at the intercept alone."""
    weights = sums.cell_weights
    shares = np.zeros((len(folds), len(weights)))
    for row, fold in zip(shares, folds, strict=True):
        row[list(fold.train)] = 1 / weights[list(fold.train)].sum()
    grams = sums.grams([NO_TERMS] * len(folds), [fold.train for fold in folds])
    nulls = [Problem(gram / gram[0, 0], np.empty(0), np.empty(0)) for gram in grams]
    multiples = np.array([[-null.moments[0, 1], 1] for null in nulls])
    correlations = sums.correlations(Residuals(NO_TERMS, multiples, shares))
    paths = []
    for fold, share, null, residual, own in zip(
        folds, shares, nulls, multiples, correlations, strict=True
    ):
        count = len(own) if len(own) <= ALL_AT_ONCE else _SPARE
        working, anchor = np.sort(_largest(np.abs(own), count)), Point(NO_TERMS, residual)
        paths.append(Path(fold, share, null.sd[0], working, anchor, own * (null.sd[0] > 0)))
    return paths


def advance(sums: Sums, paths: Sequence[Path]) -> None:
    """Run one round.

    Every path gains solutions, a larger working set, more slack or an obstacle.
    """
    complete = all(len(path.working) == len(path.correlations) for path in paths)
    grams = sums.grams([path.working for path in paths], [path.fold.train for path in paths])
    problems = [_problem(path, gram, complete) for path, gram in zip(paths, grams, strict=True)]
    solved = solve(problems)

    suspects = [NO_TERMS] * len(paths)
    if not complete:
        ends = sums.correlations(_pool(paths, [found.residuals[-1:] for found in solved]))
        for p, (path, found) in enumerate(zip(paths, solved, strict=True)):
            end = np.ascontiguousarray(ends[p])
            suspects[p] = _suspects(sums, path, problems[p], found, end)
            path.anchor, path.correlations = Point(path.working, found.residuals[-1]), end
    pooled = union(suspects)
    violations, errors = _measure(sums, paths, solved, pooled)

    stop = 0
    for path, found, terms in zip(paths, solved, suspects, strict=True):
        own = slice(stop, stop := stop + len(found.penalties))
        violated = violations[own, np.searchsorted(pooled, terms)]
        kept = _keep(path, found, np.asarray(violated.any(axis=1)), errors[own])
        if not complete:
            _choose_working(path, terms[violated[kept : kept + 1].any(axis=0)], stalled=not kept)


def _problem(path: Path, gram: Floats, complete: bool) -> Problem:
    signs = np.zeros(len(path.working))
    if path.points:
        signs = -np.sign(path.points[-1].over(path.working)[1:-1])
    gram *= 1 / gram[0, 0]
    penalties = path.penalties[len(path.points) :]
    if complete:
        return Problem(gram, signs, penalties[:_STRIDE_ALL_AT_ONCE], tolerance=path.tolerance)
    # Once many of the candidates have entered, terms outside the set will be wanted too.
    active = np.count_nonzero(signs)
    allowance = float(active + _USABLE_SHARE * (len(signs) - active))
    return Problem(gram, signs, penalties[: path.stride], allowance, path.tolerance)


def _measure(
    sums: Sums, paths: Sequence[Path], solved: Sequence[Solutions], terms: Ints
) -> tuple[Bools, Floats]:
    """Find, for every solution, which of `terms` pass its penalty and its squared error by cell."""
    residuals = _pool(paths, [found.residuals for found in solved])
    penalties = np.concatenate([found.penalties for found in solved])[:, None]
    tolerance = np.repeat(
        [p.tolerance * p.target_sd for p in paths], [len(s.errors) for s in solved]
    )
    # No pass returns more than a value per term and path, which is what the budget allows for.
    step = max(4_096, len(paths[0].correlations) // _STRIDE)
    violations = []
    for start in range(0, max(len(terms), 1), step):
        block = terms[start : start + step]
        correlations, errors = sums.measure(residuals, block)
        norms = np.sqrt(residuals.shares @ sums.squares[:, block])
        violations.append(np.abs(correlations) > penalties + tolerance[:, None] * norms)
    return np.hstack(violations), errors


def _largest(values: Floats, count: int) -> Ints:
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]


def _pool(paths: Sequence[Path], residuals: Sequence[Floats]) -> Residuals:
    """Return each path's residuals, over the terms that any of them uses."""
    used = [np.flatnonzero(own[:, 1:-1].any(axis=0)) for own in residuals]
    terms = union([path.working[index] for path, index in zip(paths, used, strict=True)])
    counts = [len(own) for own in residuals]
    multiples, stop = np.zeros((sum(counts), len(terms) + 2)), 0
    for path, own, index in zip(paths, residuals, used, strict=True):
        rows = slice(stop, stop := stop + len(own))
        multiples[rows, places(np.searchsorted(terms, path.working[index]))] = own[:, places(index)]
    return Residuals(terms, multiples, np.repeat([path.shares for path in paths], counts, axis=0))


def _suspects(sums: Sums, path: Path, problem: Problem, found: Solutions, end: Floats) -> Ints:
    """Return the terms outside the working set whose correlation might pass one of the penalties.

    Each residual is a mix of two whose correlations are known (the anchor and the last) plus a
    small rest, and by Cauchy-Schwarz the rest adds at most ‖column‖·‖rest‖.
    """
    known = np.stack([path.anchor.over(path.working), found.residuals[-1]])[:, 1:]
    residuals, products = found.residuals[:, 1:], known @ problem.covariance
    mix = np.linalg.lstsq(products @ known.T, products @ residuals.T, rcond=1e-10)[0].T
    rest = residuals - mix @ known
    rest_sd = np.sqrt(np.abs(np.einsum("ij,ij->i", rest @ problem.covariance, rest)))
    norms = np.sqrt(path.shares @ sums.squares)
    # No correlation exceeds ‖column‖·‖residual‖, which clears most products of rare levels.
    possible = norms * np.sqrt(found.errors[0]) > found.penalties[-1]
    possible[path.working] = False
    terms = np.flatnonzero(possible)
    bounds = np.abs(mix @ np.stack([path.correlations[terms], end[terms]]))
    bounds += rest_sd[:, None] * norms[terms]
    return np.asarray(terms[(bounds > found.penalties[:, None]).any(axis=0)])


def _keep(path: Path, found: Solutions, violated: Bools, errors: Floats) -> int:
    """Add the leading solutions that are optimal over all terms, and count them."""
    failed = violated | ~(found.gaps <= _GAP_PER_TOLERANCE * path.tolerance)
    kept = int(failed.argmax()) if failed.any() else len(failed)
    if not kept and not violated[0]:
        # A fresh factorisation has failed too: some columns differ by less than their
        # cross-products can resolve, and were treated as collinear.
        path.tolerance *= _LOOSER
        if path.tolerance > _LOOSEST_TOLERANCE:
            path.obstacle = "its terms are too nearly collinear"
    # Candidates are judged at the far end of a stride, so a stride that fails misleads.
    path.stride = min(_STRIDE, kept + 1 + (0 if failed.any() else kept // 2))
    path.points += [Point(path.working, residual) for residual in found.residuals[:kept]]
    path.active += np.count_nonzero(found.residuals[:kept, 1:-1], axis=1).tolist()
    path.training_errors += found.errors[:kept].tolist()
    path.test_errors += errors[:kept, list(path.fold.test)].sum(axis=1).tolist()
    return kept


def _choose_working(path: Path, violators: Ints, *, stalled: bool) -> None:
    """Take the terms in use, then the violators, then those nearest to entering at the anchor."""
    spare = _SPARE + int(_SPARE_SHARE * len(path.anchor.support))
    if stalled:
        # A set that only grows while a path stalls cannot cycle.
        held, spare = path.working, spare // 3
    else:
        held = union([path.points[-1].support, path.anchor.support])
    scores = np.abs(path.correlations)
    scores[violators] += scores.max()
    scores[held] = -1
    path.working = union([held, _largest(scores, spare)])
