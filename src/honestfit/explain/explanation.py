"""An audit's explanation of the model that it returns."""

from dataclasses import dataclass, replace

import numpy as np

from honestfit.data.chunk import Chunk
from honestfit.data.metric import Metric
from honestfit.evaluate.crossfit import CrossFits
from honestfit.explain.collinearity import PredictorRegressions
from honestfit.explain.curves import LazyCurves
from honestfit.explain.dependence import PartialDependence
from honestfit.explain.importance import ConditionalPermutation, Predictors, ranked
from honestfit.explain.pairs import along_and_by, contrast
from honestfit.explain.screening import shortlist
from honestfit.features.rows import Rows
from honestfit.models.base import Model
from honestfit.results.explanation import Curves, Importance, PairContrast

_MOST_IN_PAIRS, _MOST_PAIRS = 5, 5
_MOST_DRAWN, _MOST_PAIRS_DRAWN = 6, 1
_NEGLIGIBLE = 0.001  # a share of the target's variance that is too small to show
# Importance is to take a small share of the time that fitting took. These budgets of predictors ×
# rows set how many rows are scored. A table with too few rows uses each several times.
_SMALL_TABLE, _SMALL_BUDGET, _LARGE_BUDGET = 3000, 4_500, 30_000
_FEWEST_ROWS, _MOST_ROWS, _MOST_WITH_REPEATS = 300, 4000, 800


@dataclass(frozen=True, eq=False)
class Explanation:
    """The fields of `AuditResult` that have these names."""

    importance: tuple[Importance, ...] = ()
    stand_ins: tuple[Importance, ...] = ()
    pairs: tuple[Importance, ...] = ()
    strongest_pair: PairContrast | None = None
    curves: Curves | None = None


def explain(rows: Rows, fits: CrossFits, name: str, held_out: Chunk, metric: Metric) -> Explanation:
    """Measure what the learner called `name` depends on, using rows that its folds held out."""
    final = fits.final[name].model
    permutation = _permutation(rows, final, held_out)
    # The predictions that came with the fits are for the rows as they were.
    refits = replace(fits, fits={name: [replace(fit, held_out=None) for fit in fits.fits[name]]})
    losses = permutation.losses(lambda chunk: refits.predictions(chunk)[0], metric, rows.target)
    effective = _effective_importance(losses)
    leading = [j for j in effective if effective[j].r2_lost > _NEGLIGIBLE]
    pairs = _strong_pairs(permutation.interactions(final, leading[:_MOST_IN_PAIRS]), effective)
    dependence = PartialDependence.of(rows, fits, name)
    drawn = tuple(along_and_by(dependence, pair) for pair in list(pairs)[:_MOST_PAIRS_DRAWN])
    return Explanation(
        importance=tuple(loss for loss in losses.values() if len(loss.columns) == 1),
        stand_ins=tuple(loss for loss in losses.values() if len(loss.columns) > 1),
        pairs=tuple(pairs.values())[:_MOST_PAIRS],
        strongest_pair=contrast(dependence, *drawn[0]) if drawn else None,
        curves=LazyCurves(dependence, tuple(leading[:_MOST_DRAWN] or list(effective)[:1]), drawn),
    )


def _permutation(rows: Rows, model: Model, held_out: Chunk) -> ConditionalPermutation:
    """Choose the rows on which importance is measured, and the sets of predictors to measure."""
    layout, rng = rows.encoding.layout, np.random.default_rng(rows.splits.seed)
    budget = _SMALL_BUDGET if rows.n <= _SMALL_TABLE else _LARGE_BUDGET
    affordable = budget // len(layout.names)
    size = int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))
    chosen = held_out.take(rng.permutation(len(held_out))[:size])
    measured = shortlist(layout, model, chosen, rng)
    regression = PredictorRegressions.of(rows.encoding.standardised, chosen, measured)
    sets: list[Predictors] = [(j,) for j in measured]
    sets += [each for each in regression.collinear_sets() if set(each) & set(measured)]
    draws = max(1, min(affordable, _MOST_WITH_REPEATS) // len(chosen))
    return ConditionalPermutation.of(layout, chosen, regression, sets, rows.y_mean, draws, rng)


def _effective_importance(losses: dict[Predictors, Importance]) -> dict[int, Importance]:
    """Return each predictor's own loss or its set's, whichever is larger, leading predictors first.

    The predictors of a set share its loss when they are put in order, so that one large set does
    not push out every other predictor.
    """
    effective: dict[int, Importance] = {}
    share: dict[int, float] = {}
    for predictors, loss in losses.items():
        for j in predictors:
            if (j,) in losses:  # in a wide table, not every member of a set is measured alone
                effective.setdefault(j, loss)  # the losses come largest first
                share[j] = share.get(j, 0.0) + loss.r2_lost / len(predictors)
    return {j: effective[j] for j in sorted(effective, key=lambda j: -share[j])}


def _strong_pairs(
    interactions: dict[Predictors, Importance], effective: dict[int, Importance]
) -> dict[Predictors, Importance]:
    """Rank the interactions. Each is lost with either predictor, so cannot exceed either."""
    strong = {}
    for pair, interaction in interactions.items():
        limits = [interaction, *(effective[j] for j in pair)]
        ends = np.min([(each.r2_lost, each.low, each.high) for each in limits], axis=0)
        if ends[0] > _NEGLIGIBLE:
            strong[pair] = Importance(interaction.columns, *ends.tolist())
    return ranked(strong)
