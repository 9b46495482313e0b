"""Choosing how to fit a target, from its shape and from the loss that it will be judged by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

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

_OWN_SCALE = "own scale"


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

    Where several forms of the prior suit, they are weighed on held-out rows. With `quick`,
    only one is fitted. With `absolute`, the predictions are medians.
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
        forms: dict[str, Learner] = {}
        if shape == "two levels" and not self.absolute:
            forms[_OWN_SCALE] = Mapped(prior, "logit", probability_map)
            if not self.quick and logistic_fits_budget(rows):
                forms["logistic regression"] = Logistic()
            return forms
        if shape != "log scale":
            forms[_OWN_SCALE] = Mapped(prior, "identity", median_map) if self.absolute else prior
        if shape in ("log scale", "heavy-tailed"):
            forms["log scale"] = Mapped(prior, "log1p", median_map if self.absolute else mean_map)
        has_products = isinstance(prior, Prior) and prior.order > 1
        if shape == "heavy-tailed" and has_products and not self.absolute:
            # A few large values can make products of rare levels look real.
            additive = replace(cast(Prior, prior), order=1)
            forms["log scale without products"] = Mapped(additive, "log1p", mean_map)
        return forms

    def _fit_prior(self, rows: Rows, forms: dict[str, Learner], folds: list[Fold]) -> list[Fit]:
        """Average the forms, and describe the average by the tuning of the first."""
        first, *others = forms.values()
        if not others:
            weights = {} if _OWN_SCALE in forms else dict.fromkeys(forms, 1.0)
            return [_with_weights(fit, weights) for fit in fit_once(first, rows, folds)]
        blend = Blend(first, tuple(others), None, None, None, absolute=self.absolute)
        averages = [cast(AverageModel, fit.model) for fit in fit_once(blend, rows, folds)]
        by_form = [fit_once(form, rows, folds) for form in forms.values()]
        fits = []
        for k, average in enumerate(averages):
            members = [own[k] for own in by_form]
            weight_of = dict(zip(average.models, average.weights.tolist(), strict=True))
            shares = [weight_of.get(member.model, 0.0) for member in members]
            weights = dict(zip(forms, shares, strict=True))
            fits.append(_with_weights(Fit(average, members[0].tuning), weights))
        return fits


def _with_weights(fit: Fit, weights: dict[str, float]) -> Fit:
    return replace(fit, tuning=replace(fit.tuning, member_weights=weights))
