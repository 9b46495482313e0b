"""The ways of fitting that an audit compares, simplest first."""

from honestfit.frozen import frozen
from honestfit.models.base import Learner
from honestfit.models.gaussian import Gaussian
from honestfit.models.lasso.learner import Lasso, lasso_cost
from honestfit.models.prior.learner import Prior, uses_kernel
from honestfit.models.trees import MOST_CELLS, MOST_ROWS, Trees, trees_fit_budget
from honestfit.phrases import listed, terms
from honestfit.workflow.comparison import worth_folds
from honestfit.workflow.job import Job
from honestfit.workflow.rungs import Climb

_LASSO_FLOPS, _LASSO_FLOPS_PER_ROW = 2e10, 2e5


@frozen
class Entrant:
    name: str
    kind: str
    label: str
    order: int | None
    learner: Learner


def entrants(job: Job, ladder: Climb) -> tuple[list[Entrant], list[str], list[str]]:
    """The field, with lines on what was fitted and on what was left out."""
    rows, left_out = job.rows, []
    field = [Entrant("mean", "mean", "the mean", 0, Gaussian(0, 0.0))]
    orders = [step.order for step in worth_folds(rows, ladder.steps)]
    for order in orders:
        label = "plain regression" if order == 1 else f"unshrunk regression with {terms(order)}"
        unshrunk = Gaussian(order, ladder.rungs[order - 1].penalty, clamp=True)
        ridge = Gaussian(order, gaps=True, clamp=True)
        field.append(Entrant(f"rung {order}", "rung", label, order, unshrunk))
        field.append(Entrant(f"ridge {order}", "ridge", f"ridge on {_on(order)}", order, ridge))
    if skipped := [str(step.order) for step in ladder.steps if step.order not in orders]:
        left_out.append(
            f"Order {listed(skipped)} as candidates: too costly to refit on every fold, so they "
            "have leave-one-out scores only."
        )
    highest = min(job.settings.order or 2, len(rows.encoding.layout.names))
    budget = max(_LASSO_FLOPS, _LASSO_FLOPS_PER_ROW * rows.n)
    if order := next((k for k in range(highest, 0, -1) if lasso_cost(rows, k) <= budget), 0):
        lasso = Lasso(order, clamp=True)
        field.append(Entrant("lasso", "lasso", f"the lasso on {_on(order)}", order, lasso))
    else:
        left_out.append("The lasso: too costly to tune on every fold.")
    prior = Prior(min(job.settings.order or Prior.order, Prior.order), kernel=uses_kernel(rows))
    field.append(Entrant("prior", "prior", "the shrunk model with curves", prior.order, prior))
    if job.settings.trees and trees_fit_budget(rows):
        field.append(Entrant("trees", "trees", "boosted trees", None, Trees()))
    elif job.settings.trees:
        left_out.append(
            f"Boosted trees: they are fitted up to {MOST_ROWS:,} rows and {MOST_CELLS:,} cells. "
            "To compare with them, audit fewer rows with --rows."
        )
    route = "kernel" if prior.kernel else "columns"
    return field, [f"The prior: on all {rows.n:,} training rows, by the {route} route."], left_out


def _on(order: int) -> str:
    return "the " * (order == 1) + terms(order)
