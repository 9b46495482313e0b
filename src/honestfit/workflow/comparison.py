"""Ways of fitting, scored on the same folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from honestfit.arrays import skewness
from honestfit.data.metric import R2, Metric
from honestfit.evaluate.crossfit import CrossFits, cross_fit
from honestfit.evaluate.intervals import difference, headline, tail_weight
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.evaluate.scoring import Evaluation, Scorer
from honestfit.features.rows import Rows
from honestfit.features.survey import sample_rows
from honestfit.models.base import Learner
from honestfit.models.cross_products import cell_grams_fit
from honestfit.models.linear.plan import RungPlan
from honestfit.results.audit import Estimate
from honestfit.results.scores import Difference, LossEstimate, Scores
from honestfit.workflow.job import Job

# Flops for refitting one rung on every fold; more for tall tables, where a pass costs as much.
_FOLD_FLOPS, _FOLD_FLOPS_PER_ROW = 3e10, 2e5
_SHARE_FOR_WORSE_RUNGS = 0.15


def worth_folds(rows: Rows, ladder: LadderFit) -> list[RungPlan]:
    """Return the rungs that are cheap enough to refit on every fold. The lowest always is.

    A rung above the one that leave-one-out prefers, shrunk or not, will not be returned, so it is
    refitted only if that costs little.
    """
    errors = {
        rung.order: min(each.loo.mse for each in (rung, rung.shrunk) if each and each.loo)
        for rung in ladder.rungs
        if rung.loo
    }
    steps, best_order = ladder.steps, min(errors, key=errors.__getitem__, default=1)

    def flops(step: RungPlan) -> float:
        refits = 1 if rows.splits.independent else 3
        if step.route == "kernel":
            return refits * 9.0 * rows.n**3
        passes = 20.0 if rows.small else 1.0
        return passes * rows.n * step.coefficients**2 + refits * 100.0 * step.coefficients**3

    def fits(step: RungPlan) -> bool:
        budget = max(_FOLD_FLOPS, _FOLD_FLOPS_PER_ROW * rows.n)
        if step.order > best_order:
            budget *= _SHARE_FOR_WORSE_RUNGS
        roomy = step.route == "kernel" or cell_grams_fit(rows, step.coefficients - 1)
        return flops(step) <= budget and roomy

    return [steps[0], *filter(fits, steps[1:])]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several learners' fits, and their scores out of fold, in training and on test rows."""

    rows: Rows
    fits: CrossFits
    held_out: Evaluation
    training: Evaluation
    test: Evaluation | None

    @property
    def names(self) -> list[str]:
        return self.fits.names

    @cached_property
    def tails(self) -> float:
        return tail_weight(self.rows.encoding.standardised.number_codes(self.rows.sample))

    def scores(self, name: str) -> tuple[Scores, Scores, Scores | None]:
        """Return a learner's scores out of fold, on the training rows, and on the test rows."""
        j = self.names.index(name)
        test = self.test.scores(j, self.rows.y_mean) if self.test else None
        return self.held_out.scores(j), self.training.scores(j), test

    def estimate(self, name: str, shift: float = 0.0, *, original: bool = False) -> Estimate:
        """Return the R² to expect of a learner's final model, less `shift` for having chosen it."""
        j, scheme = self.names.index(name), self.rows.splits.scheme
        held_out, training = (
            (side.original if original and side.original else side.record)
            for side in (self.held_out, self.training)
        )
        y = self.rows.sample.y
        skew = skewness(self.rows.target.to_units(y) if original else y)
        mse = training.moments.scores(j).mse
        return headline(held_out, j, mse, self.tails, skew, shift, scheme)

    def loss(self, name: str) -> LossEstimate | None:
        """Return a learner's held-out MAE or RMSLE, if learners are compared by one of those."""
        if self.held_out.metric.is_squared_error:
            return None
        return self.held_out.unit_losses.estimate(self.names.index(name))

    def gain(self, name: str, against: str) -> Difference | None:
        """Return the paired difference in the metric by which the learners are compared."""
        if self.held_out.metric.is_squared_error:
            return self.difference(name, against)
        place = self.names.index
        return self.held_out.unit_losses.difference(place(name), place(against), self.names)

    def difference(self, name: str, against: str) -> Difference | None:
        place = self.names.index
        return difference(self.held_out.record, place(name), place(against), self.names)


def compare(job: Job, learners: Mapping[str, Learner], metric: Metric = R2) -> Comparison:
    """Fit every learner on every fold and on all rows, and score them all."""
    rows, prepared = job.rows, job.prepared
    fits = cross_fit(rows, learners, rows.folds)
    kept = rows.n if rows.small else sample_rows(len(rows.encoding.layout.names))
    scorer = Scorer.of(rows, rows.n, kept).with_intervals(rows, metric)
    held_out = scorer.run(fits.scored(rows), fits.predictions, "Scoring folds")
    models = [fit.model for fit in fits.final.values()]
    plain = replace(Scorer.of(rows, 1, 0), metric=metric)
    training = plain.run_models(rows.stream, models, "Scoring training rows")
    test = plain.run_models(prepared.test, models, "Scoring test rows") if prepared.test else None
    return Comparison(rows, fits, held_out, training, test)
