"""Choosing how to fit a target, from its shape and from the loss that it will be judged by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from honestfit.arrays import skewness
from honestfit.data.metric import MAE, R2, RMSLE, Metric
from honestfit.data.splits.folds import Fold
from honestfit.data.target import Target
from honestfit.features.rows import Rows
from honestfit.models.average import AverageModel
from honestfit.models.base import Fit, Learner
from honestfit.models.blend.learner import Blend
from honestfit.models.composition import fit_once
from honestfit.models.derived.learner import with_derived_columns
from honestfit.models.prior.learner import Prior
from honestfit.models.targets.bounds import Bounded, learned_bounds
from honestfit.models.targets.logistic import Logistic, logistic_fits_budget
from honestfit.models.targets.mapped import Mapped, fit_by_choice
from honestfit.models.targets.score_maps import mean_map, median_map, plain_map, probability_map
from honestfit.models.trees.learner import Trees
from honestfit.models.trees.objectives import ObjectiveName

Shape = Literal["ordinary", "skewed", "two levels"]

_LEAST_SKEWNESS = 1.0  # under this a log scale is not worth its fits


def adapted(learner: Learner, metric: Metric = R2, target: Target | None = None) -> Learner:
    """Return the prior, trees or a blend as users get it: suited to the columns and the target."""
    if metric == RMSLE and not (target and target.is_logged):
        return Bounded(Mapped(adapted(learner), "log1p", plain_map, unit=1.0))
    return Bounded(with_derived_columns(ForTarget(learner, absolute=metric == MAE)))


@dataclass(frozen=True)
class ForTarget:
    """Fits the prior, trees or a blend in the forms that suit each fold's training targets.

    Where several forms of the prior suit, they are weighed on held-out rows. With `absolute`, the
    predictions are medians.
    """

    learner: Learner
    absolute: bool = False

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        return fit_by_choice(folds, shapes(rows, folds), partial(self._fit_as, rows))

    def _fit_as(self, rows: Rows, shape: Shape, folds: list[Fold]) -> list[Fit]:
        learner = self.learner
        if isinstance(learner, Trees):
            return fit_once(replace(learner, objective=self._objective(shape)), rows, folds)
        if not isinstance(learner, Blend):
            return self._fit_prior(rows, self._forms(rows, learner, shape), folds)
        first, *others = self._forms(rows, learner.prior, shape).values()
        blend = replace(learner, prior=first, variants=tuple(others), absolute=self.absolute)
        if isinstance(blend.trees, Trees):
            blend = replace(blend, trees=replace(blend.trees, objective=self._objective(shape)))
        return fit_once(blend, rows, folds)

    def _objective(self, shape: Shape) -> ObjectiveName:
        if self.absolute:
            return "absolute"
        if shape == "two levels":
            return "logistic"
        return "poisson" if shape == "skewed" else "squared"

    def _forms(self, rows: Rows, prior: Learner, shape: Shape) -> dict[str, Learner]:
        """Return the forms by name. Where rows are too few to weigh them, the first is used."""
        forms: dict[str, Learner] = {"own scale": prior}
        if self.absolute:
            forms = {"own scale": Mapped(prior, "identity", median_map)}
            if shape == "skewed":
                forms["log scale"] = Mapped(prior, "log1p", median_map)
        elif shape == "two levels":
            forms = {"own scale": Mapped(prior, "logit", probability_map)}
            if logistic_fits_budget(rows):
                forms["logistic regression"] = Logistic()
        elif shape == "skewed":
            forms["log scale"] = Mapped(prior, "log1p", mean_map)
            if isinstance(prior, Prior) and prior.order > 1:
                # A few large values can make products of rare levels look real.
                additive = replace(prior, order=1)
                forms["log scale without products"] = Mapped(additive, "log1p", mean_map)
        return forms

    def _fit_prior(self, rows: Rows, forms: dict[str, Learner], folds: list[Fold]) -> list[Fit]:
        """Average the forms, and describe the average by the tuning of the first."""
        first, *others = forms.values()
        if not others:
            return fit_once(first, rows, folds)
        blend = Blend(first, tuple(others), None, None, None, absolute=self.absolute)
        averages = fit_once(blend, rows, folds)
        by_fold = zip(*(fit_once(form, rows, folds) for form in forms.values()), strict=True)
        fits = []
        for average, members in zip(averages, by_fold, strict=True):
            assert isinstance(average.model, AverageModel)
            weight_of = dict(zip(average.model.models, average.model.weights.tolist(), strict=True))
            weights = (weight_of.get(member.model, 0.0) for member in members)
            tuning = replace(
                members[0].tuning, member_weights=dict(zip(forms, weights, strict=True))
            )
            fits.append(Fit(average.model, tuning))
        return fits


def shapes(rows: Rows, folds: Sequence[Fold]) -> list[Shape]:
    """Say of each fold whether its targets are 0 and 1, or skewed away from a floor at 0."""
    found: list[Shape] = []
    for fold, bounds in zip(folds, learned_bounds(rows, folds), strict=True):
        y = rows.sample.y[rows.sample.in_cells(fold.train)]
        if bounds == (0, 1) and np.isin(y, bounds).all():
            found.append("two levels")
        elif bounds[0] == 0 and skewness(y) > _LEAST_SKEWNESS:
            found.append("skewed")
        else:
            found.append("ordinary")
    return found
