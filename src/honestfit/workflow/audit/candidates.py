"""The ways of fitting that an audit compares, simplest first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from honestfit.data.metric import METRICS, Metric
from honestfit.errors import InputError
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.rows import Rows
from honestfit.models.base import Learner
from honestfit.models.blend.learner import Blend
from honestfit.models.lasso.learner import Lasso, lasso_cost
from honestfit.models.linear.ridge import Ridge
from honestfit.models.prior.learner import Prior, uses_kernel
from honestfit.models.targets.adapted import adapted
from honestfit.models.targets.bounds import Bounded
from honestfit.models.targets.constant import Constant
from honestfit.models.trees.learner import Trees
from honestfit.options.commands import AuditOptions
from honestfit.phrases import listed, terms
from honestfit.workflow.comparison import worth_folds

_LASSO_FLOPS, _LASSO_FLOPS_PER_ROW = 2e10, 2e5


@dataclass(frozen=True, eq=False)
class CandidateSpec:
    """A way of fitting, with the name and the words by which a result refers to it."""

    name: str
    kind: str
    label: str
    order: int | None
    learner: Learner
    is_default: bool = False  # returned unless another candidate is clearly better
    may_be_chosen: bool = True  # or else it is returned only when --use names it
    route: str | None = None  # of the prior


def candidate_specs(
    rows: Rows, options: AuditOptions, ladder: LadderFit
) -> tuple[list[CandidateSpec], list[str], list[str]]:
    """Return the candidates, with lines on what will be fitted and on what is left out."""
    left_out = []
    metric = METRICS[options.metric]
    specs = [CandidateSpec("mean", "mean", _constant_label(rows, metric), 0, Constant(metric))]
    orders = [step.order for step in worth_folds(rows, ladder)]
    for order in orders:
        label = "plain regression" if order == 1 else f"unshrunk regression with {terms(order)}"
        unshrunk = Ridge(order, ladder.rungs[order - 1].penalty, clamp=True)
        ridge = Ridge(order, gaps=True, clamp=True)
        specs.append(CandidateSpec(f"rung {order}", "rung", label, order, unshrunk))
        specs.append(
            CandidateSpec(f"ridge {order}", "ridge", f"ridge on {_on(order)}", order, ridge)
        )
    if skipped := [str(step.order) for step in ladder.steps if step.order not in orders]:
        left_out.append(
            f"Order {listed(skipped)} as candidates: too costly to refit on every fold, so they "
            "have leave-one-out scores only."
        )
    highest = min(options.order or 2, len(rows.encoding.layout.direct_names)) or 1
    budget = max(_LASSO_FLOPS, _LASSO_FLOPS_PER_ROW * rows.n)
    if order := next((k for k in range(highest, 0, -1) if lasso_cost(rows, k) <= budget), 0):
        lasso = Lasso(order, clamp=True)
        specs.append(CandidateSpec("lasso", "lasso", f"the lasso on {_on(order)}", order, lasso))
    else:
        left_out.append("The lasso: too costly to tune on every fold.")
    specs = [replace(spec, learner=Bounded(spec.learner)) for spec in specs]
    prior = Prior(min(options.order or Prior.order, Prior.order), kernel=uses_kernel(rows))
    shrunk = adapted(prior, metric, rows.target, quick=options.quick)
    route = "kernel" if prior.kernel else "columns"
    specs.append(
        CandidateSpec(
            "prior", "prior", "the prior", prior.order, shrunk, is_default=True, route=route
        )
    )
    if options.trees and not options.quick:
        specs += _flexible_specs(Blend(prior, finishes_trees=True), rows, options)
    return specs, [f"The prior: on all {rows.n:,} training rows, by the {route} route."], left_out


def _flexible_specs(blend: Blend, rows: Rows, options: AuditOptions) -> list[CandidateSpec]:
    """Return the trees and the blend, and the blend without rows where it may be wanted."""
    specs = [CandidateSpec("trees", "trees", "boosted trees", None, Trees(), may_be_chosen=False)]
    if not options.may_keep_rows or options.use is not None:
        name = "blend without rows"
        specs.append(CandidateSpec(name, "blend", f"the {name}", None, blend.without_rows()))
    specs.append(CandidateSpec("blend", "blend", "the blend", None, blend))
    metric = METRICS[options.metric]
    return [replace(spec, learner=adapted(spec.learner, metric, rows.target)) for spec in specs]


def formula_specs(formulas: Mapping[str, Learner]) -> list[CandidateSpec]:
    """Return the user's formulas as candidates, each named by its text."""
    return [
        CandidateSpec(text, "formula", text, None, learner, may_be_chosen=False)
        for text, learner in formulas.items()
    ]


def named_spec(specs: Sequence[CandidateSpec], typed: str) -> CandidateSpec:
    """Return the candidate that --use names, by its name or by the words that the verdict uses."""

    def plain(text: str) -> str:
        return "".join(text.casefold().removeprefix("the ").split())

    exact = [spec for spec in specs if spec.name == typed]
    found = exact or [spec for spec in specs if plain(typed) in map(plain, (spec.name, spec.label))]
    if not found:
        names = listed([spec.name for spec in specs], len(specs))
        raise InputError(f"--use {typed!r} names no candidate. This audit has {names}.")
    return found[0]


def _constant_label(rows: Rows, metric: Metric) -> str:
    if not metric.is_squared_error or not rows.target.is_transformed:
        return metric.constant_name
    return "the geometric mean" if rows.target.scale == "log" else "the best constant"


def _on(order: int) -> str:
    return f"the {terms(order)}" if order == 1 else terms(order)
