"""Choosing how to fit a target, from its shape and from the loss that it will be judged by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from honestfit.data.metric import MAE, R2, RMSLE, Metric
from honestfit.data.splits.folds import Fold
from honestfit.data.target import Target
from honestfit.features.rows import Rows
from honestfit.models.average import AverageModel
from honestfit.models.base import Fit, Learner
from honestfit.models.blend.learner import Blend
from honestfit.models.composition import fit_by_choice, fit_once
from honestfit.models.derived.learner import with_derived_columns
from honestfit.models.network.learner import Network
from honestfit.models.prior.learner import Prior
from honestfit.models.targets.bounds import Bounded
from honestfit.models.targets.logistic import Logistic, logistic_fits_budget
from honestfit.models.targets.mapped import Mapped
from honestfit.models.targets.score_maps import mean_map, median_map, plain_map, probability_map
from honestfit.models.targets.shapes import Shape, shapes
from honestfit.models.trees.learner import Trees
from honestfit.models.trees.objectives import ObjectiveName
from honestfit.runtime.threads import map_list

_WEIGHING_ROWS, _WEIGHING_POWER = 4000, 4


def adapted(
    learner: Learner, metric: Metric = R2, target: Target | None = None, *, quick: bool = False
) -> Learner:
    """Return the prior, trees or a blend as users get it: suited to the columns and the target."""
    if metric == RMSLE and not (target and target.is_logged):
        return Bounded(Mapped(adapted(learner, quick=quick), "log1p", plain_map, unit=1.0))
    return Bounded(with_derived_columns(ForTarget(learner, absolute=metric == MAE, quick=quick)))


@dataclass(frozen=True)
class ForTarget:
    """Fits the prior, trees or a blend in the forms that suit each fold's training targets.

    Where several forms of the prior suit, they are weighed on held-out rows, unless `quick`
    forbids inner folds. With `absolute`, the predictions are medians.
    """

    learner: Learner
    absolute: bool = False
    quick: bool = False

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        return fit_by_choice(
            folds, shapes(rows, folds, quick=self.quick), partial(self._fit_as, rows)
        )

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
        if isinstance(blend.network, Network):
            blend = replace(blend, network=replace(blend.network, objective=self._objective(shape)))
        return fit_once(blend, rows, folds)

    def _objective(self, shape: Shape) -> ObjectiveName:
        if self.absolute:
            return "absolute"
        if shape == "two levels":
            return "logistic"
        return "squared" if shape == "ordinary" else "poisson"

    def _forms(self, rows: Rows, prior: Learner, shape: Shape) -> dict[str, Learner]:
        """Return the forms by name. Where rows are too few to weigh them, the first is used."""
        forms: dict[str, Learner] = {"own scale": prior}
        if self.absolute:
            forms = {"own scale": Mapped(prior, "identity", median_map)}
            if shape in ("skewed", "heavy-tailed"):
                forms["log scale"] = Mapped(prior, "log1p", median_map)
        elif shape == "two levels":
            forms = {"own scale": Mapped(prior, "logit", probability_map)}
            if logistic_fits_budget(rows):
                forms["logistic regression"] = Logistic()
        elif shape != "ordinary":
            forms["log scale"] = Mapped(prior, "log1p", mean_map)
            if shape == "heavy-tailed" and isinstance(prior, Prior) and prior.order > 1:
                # A few large values can make products of rare levels look real.
                additive = replace(prior, order=1)
                forms["log scale without products"] = Mapped(additive, "log1p", mean_map)
        return forms

    def _fit_prior(self, rows: Rows, forms: dict[str, Learner], folds: list[Fold]) -> list[Fit]:
        """Average the forms, and describe the average by the tuning of the first."""
        first, *others = forms.values()
        if not others:
            return fit_once(first, rows, folds)
        by_fold = list(zip(*(fit_once(form, rows, folds) for form in forms.values()), strict=True))
        if self.quick:
            averages = map_list(
                lambda k: self._quick_average(rows, folds[k], by_fold[k]),
                range(len(folds)),
                "Weighing the prior's forms",
            )
        else:
            blend = Blend(first, tuple(others), None, None, None, absolute=self.absolute)
            averages = [cast(AverageModel, fit.model) for fit in fit_once(blend, rows, folds)]
        fits = []
        for average, members in zip(averages, by_fold, strict=True):
            weight_of = dict(zip(average.models, average.weights.tolist(), strict=True))
            weights = [weight_of.get(member.model, 0.0) for member in members]
            by_name = dict(zip(forms, weights, strict=True))
            fits.append(Fit(average, replace(members[0].tuning, member_weights=by_name)))
        return fits

    def _quick_average(self, rows: Rows, fold: Fold, members: Sequence[Fit]) -> AverageModel:
        """Weigh the forms without inner folds, by a power of their loss on the training rows.

        That loss flatters the more flexible form. So forms that fit about as well get about equal
        weights, and only a clearly worse one gets little.
        """
        train, models = rows.sample.only(fold.train), [member.model for member in members]
        train = train.take(slice(None, None, 1 + len(train) // _WEIGHING_ROWS))
        loss = (MAE if self.absolute else R2).loss
        losses = np.array([train.w @ loss(train.y, model.predict(train)) for model in models])
        losses = np.maximum(losses, np.finfo(np.float64).tiny)
        weights = (losses.min() / losses) ** _WEIGHING_POWER
        return AverageModel.of(models, weights / weights.sum())
