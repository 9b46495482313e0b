"""Fitting and scoring the rungs."""

from dataclasses import replace
from typing import Any

from honestfit.errors import InputError
from honestfit.evaluate.criteria import CRITERIA
from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.evaluate.regressions import (
    RegressionScores,
    SolvedRegression,
    loo_scheme,
    score_regressions,
)
from honestfit.features.rows import Rows
from honestfit.models.base import Tuning
from honestfit.models.linear.columns.system import ColumnSolution
from honestfit.models.linear.kernel.routes import InaccurateError
from honestfit.models.linear.plan import RungPlan, plan
from honestfit.models.linear.ridge import Ridge
from honestfit.models.linear.rungs import solve_rungs, unshrunk_penalty
from honestfit.options.commands import AuditOptions
from honestfit.phrases import listed
from honestfit.results.ladder import LOWER_IS_BETTER, Rung, Shrunk
from honestfit.results.scores import Scores
from honestfit.runtime import progress
from honestfit.runtime.threads import map_list
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.detail import Detail

_WORTH_ANNOUNCING_FLOPS = 2e11


def plan_rungs(job: Job) -> tuple[list[RungPlan], list[str], list[str]]:
    """Return the steps to report, with lines on what will be fitted and on what will not."""
    rows, order, layout = job.rows, job.options.order, job.rows.encoding.layout
    blocks = zip(layout.names, rows.encoding.widths(), strict=True)
    widths = [width for name, width in blocks if name not in layout.indirect] or [0]
    refits = 1 if loo_scheme(rows) == rows.splits.scheme else 5
    quick = isinstance(job.options, AuditOptions) and job.options.quick
    steps = plan(
        rows.n, widths, order=order, memory=rows.memory, held=rows.small, refits=refits, quick=quick
    )
    if steps[0].route is None:
        raise InputError(f"Even the plain regression cannot be fitted: {steps[0].reason}")
    fitted = [
        f"Order {step.order}: {step.coefficients:,} coefficients, by the {step.route} route."
        for step in steps
        if step.route
    ]
    left_out = [f"Order {step.order}: {step.reason}" for step in steps if not step.route]
    if large := [name for name in layout.category_names if name in layout.indirect]:
        left_out.append(
            f"The ladder, ridge and the lasso leave out {listed(large)}: too many levels. "
            "In an audit, the prior pools them."
        )
    if order and order > len(widths):
        left_out.append(f"Orders above {len(widths)}: there are no more predictors to multiply.")
    if sum(step.flops for step in steps if step.route) > _WORTH_ANNOUNCING_FLOPS:
        for line in (*fitted, *(f"Left out. {line}" for line in left_out)):
            progress.announce(line)
    return [step for step in steps if step.route or order], fitted, left_out


def penalties_for(job: Job, steps: list[RungPlan], rows: Rows) -> dict[int, float]:
    given = job.options.penalty
    return {
        step.order: unshrunk_penalty(step.coefficients, rows.n) if given is None else float(given)
        for step in steps
        if step.route
    }


def fit_ladder(
    job: Job, steps: list[RungPlan], fitted: list[str], left_out: list[str], *, shrink: bool
) -> LadderFit:
    """Solve and score the planned rungs. With `shrink`, each also gets its tuned ridge."""
    rows = job.rows
    penalties = penalties_for(job, steps, rows)
    reasons = {step.order: step.reason for step in steps if not step.route}
    entries: dict[int, SolvedRegression] = {}
    share = shrink or bool(job.options.formula)
    for order, solution in solve_rungs(rows, penalties, share=share).items():
        if isinstance(solution, InaccurateError):
            reasons[order] = str(solution)
            left_out = [*left_out, f"Order {order}: {solution}"]
        else:
            entries[order] = SolvedRegression(
                solution, penalties[order], Ridge(order, penalties[order])
            )
    if not entries:
        raise InputError(f"Even the plain regression cannot be fitted. {reasons[1]}")
    ridges = _tune_ridges(rows, list(entries)) if shrink else {}
    everything = [*entries.values(), *(entry for entry, _ in ridges.values())]
    found, training = score_regressions(rows, everything, job.prepared.test, job.prepared.test_rows)
    assessed = dict(zip(entries, found, strict=False))
    shrunk = {
        order: _shrunk(ridge.scores, tuning)
        for (order, (_, tuning)), ridge in zip(ridges.items(), found[len(entries) :], strict=True)
    }
    rungs = []
    for step in steps:
        order = step.order
        formula = f"{job.roles.target.name} ~ ." + (f"^{order}" if order > 1 else "")
        fields: dict[str, Any] = {"reasons": unfitted(reasons.get(order, ""))}
        if order in entries:
            entry = entries[order]
            fields = regression_fields(job, entry, assessed[order], formula, Detail)
            fields["route"] = "columns" if isinstance(entry.solution, ColumnSolution) else "kernel"
        size = {"n_coefficients": step.coefficients, "p_over_n": step.coefficients / rows.n}
        rungs.append(Rung(order=order, formula=formula, shrunk=shrunk.get(order), **size, **fields))  # type: ignore[arg-type]
    done = [step for step in steps if step.order in entries]
    return LadderFit(done, tuple(rungs), assessed, training, fitted, left_out)


def unfitted(reason: str) -> dict[str, str]:
    return dict.fromkeys(
        ("rank", "penalty", "train", "loo", "test", "loo_scheme", *CRITERIA), reason
    )


def regression_fields(
    job: Job, entry: SolvedRegression, assessed: RegressionScores, name: str, detail: type[Detail]
) -> dict[str, Any]:
    solution = entry.solution
    exact = solution if isinstance(solution, ColumnSolution) and not entry.penalty else None
    return {
        "penalty": entry.penalty,
        "loo_scheme": loo_scheme(job.rows),
        "reasons": assessed.reasons,
        "points": assessed.points,
        "detail": detail(job.rows, job.fitted_model(name, assessed.model), exact),
        **assessed.scores,
        **assessed.criteria,
    }


def _tune_ridges(rows: Rows, orders: list[int]) -> dict[int, tuple[SolvedRegression, Tuning]]:
    def tune(order: int) -> tuple[SolvedRegression, Tuning] | None:
        learner = Ridge(order, gaps=True)
        try:
            tuning = learner.fit(rows, [rows.everything])[0].tuning
        except InaccurateError:
            return None
        penalty = tuning.penalty or 0.0
        fixed = replace(learner, penalty=penalty)
        return SolvedRegression(
            learner.system(rows).solution, penalty, fixed, with_criteria=False
        ), tuning

    parallel = rows.small and rows.splits.independent
    tuned = map_list(tune, orders[::-1], "Tuning ridge", parallel=parallel)[::-1]
    return {order: found for order, found in zip(orders, tuned, strict=True) if found}


def _shrunk(scores: dict[str, Scores], tuning: Tuning) -> Shrunk | None:
    assert tuning.penalty is not None and tuning.penalties is not None and tuning.errors is not None
    if "loo" not in scores:
        return None
    sides = scores["train"], scores["loo"], scores.get("test")
    return Shrunk(tuning.penalty, *sides, tuning.penalties, tuning.errors)


def picks(rungs: tuple[Rung, ...]) -> dict[str, int | None]:
    """Return the order that each criterion prefers, or the lowest of those that tie to rounding."""
    chosen = {}
    for name in ("train", "loo", "test", *CRITERIA):
        losses = {}
        for rung in rungs:
            if isinstance(value := getattr(rung, name), Scores):
                losses[rung.order] = None if value.r2 is None else -value.r2
            elif value is not None:
                losses[rung.order] = value if name in LOWER_IS_BETTER else -value
        rounded = {order: round(loss, 10) for order, loss in losses.items() if loss is not None}
        chosen[name] = min(rounded, key=rounded.__getitem__, default=None)
    return chosen
