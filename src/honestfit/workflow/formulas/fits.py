"""The user's own formulas: their fits, honest R² and coefficient tables."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.evaluate.regressions import SolvedRegression, score_regressions
from honestfit.evaluate.robust_errors import robust_errors
from honestfit.features.formula.basis import FormulaBasis, formula_basis
from honestfit.features.formula.parser import parse_formula
from honestfit.features.interactions.terms import INTERCEPT
from honestfit.models.formula.learner import FormulaLearner
from honestfit.models.linear.model import ColumnModel
from honestfit.models.linear.plan import plan
from honestfit.phrases import as_flags
from honestfit.results.ladder import Coefficient, FormulaFit
from honestfit.workflow.comparison import Comparison
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.detail import Detail, where_defined
from honestfit.workflow.ladder.rungs import regression_fields


class FormulaDetail(Detail):
    """A formula's columns are already in the user's units."""

    @cached_property
    def coef(self) -> dict[str, float]:
        model = self.predictor.model
        assert isinstance(model, ColumnModel)
        names, values = self.reported(np.append(model.intercept, model.coefficients))
        return dict(zip(names, values.tolist(), strict=True))

    def reported(self, values: Floats) -> tuple[list[str], Floats]:
        solved = self.least_squares
        assert solved is not None and isinstance(solved.basis, FormulaBasis)
        first = int(not solved.has_intercept)
        return [INTERCEPT, *solved.basis.names][first:], values[first:]


def formula_learners(job: Job) -> dict[str, FormulaLearner]:
    """Keyed by the formula's text."""
    rows, learners = job.rows, {}
    predictors = rows.encoding.layout.names

    def resolve(typed: str) -> str:
        name = job.source.find(typed, "--formula").name
        if name == job.roles.target.name:
            raise InputError(
                f"A formula cannot predict {name!r} from itself. Remove it after the ~."
            )
        if name not in predictors:
            raise InputError(
                f"A formula uses {name!r}, which is not among the predictors. Add "
                f"{as_flags('--keep', [name])}, and do not --drop it."
            )
        return name

    for text in job.options.formula:
        parsed = parse_formula(text, predictors, resolve)
        _check_response(job, text, parsed.response)
        basis = formula_basis(parsed, rows, {c.name for c in job.offered if c.logical})
        # Costed as a rung with as many columns, on at least as many rows.
        size = max(rows.n, basis.count + 2)
        if not (
            step := plan(size, [basis.count], order=1, memory=rows.memory, held=False)[0]
        ).route:
            raise InputError(f"The formula {text!r} cannot be fitted: {step.reason}")
        learners[text] = FormulaLearner(basis, parsed.intercept)
    return learners


def _check_response(job: Job, text: str, response: str | None) -> None:
    if response is None:
        return
    logged = re.fullmatch(r"log\s*\((.*)\)", response)
    name = (logged[1] if logged else response).strip().strip("`")
    if name.casefold() != job.roles.target.name.strip().casefold():
        raise InputError(
            f"The formula {text!r} predicts {response!r}, but the target is "
            f"{job.roles.target.name!r}. Put the target, or its log, before the ~."
        )
    if logged and not job.roles.target.is_logged:
        raise InputError(
            f"The formula {text!r} predicts a log. Add --transform log, so that every model is "
            "compared on that scale."
        )


def describe_formulas(
    job: Job, learners: dict[str, FormulaLearner], comparison: Comparison, rivals: list[str]
) -> tuple[FormulaFit, ...]:
    rows = job.rows
    entries = [
        SolvedRegression(learner.system(rows).solution, 0.0, learner)
        for learner in learners.values()
    ]
    assessed = score_regressions(rows, entries, job.prepared.test, job.prepared.test_rows)[0]
    others = [name for name in (*rivals, *learners) if name in comparison.names]
    fits = []
    for (text, learner), entry, found in zip(learners.items(), entries, assessed, strict=True):
        fields = regression_fields(job, entry, found, text, FormulaDetail)
        count = learner.basis.count + learner.intercept
        if not learner.intercept and (
            about_zero := rows.y_moments.squares + rows.y_moments.weight * rows.y_mean**2
        ):
            fields["r2_uncentred"] = 1 - fields["train"].rss / float(about_zero[0])
        fields["errors"], table = _coefficient_table(job, fields["detail"])
        fields["coefficients"] = tuple(map(_with_reasons, table))
        differences = (comparison.difference(text, name) for name in others if name != text)
        fits.append(
            FormulaFit(
                formula=text,
                n_coefficients=count,
                p_over_n=count / rows.n,
                differences=tuple(filter(None, differences)),
                **vars(comparison.estimate(text)),
                **fields,
            )
        )
    return tuple(fits)


def _with_reasons(row: Coefficient) -> Coefficient:
    why = "the rows cannot identify this term" if row.se is None else "it rests on one row or group"
    return replace(row, reasons={name: why for name, value in vars(row).items() if value is None})


def _coefficient_table(job: Job, detail: Detail) -> tuple[str, tuple[Coefficient, ...]]:
    solved, estimates = detail.least_squares, np.array(list(detail.coef.values()))
    assert solved is not None
    if solved.rank >= job.rows.n:
        unknown = None, None, None, None, None
        return "HC3", tuple(
            Coefficient(name, value, *unknown) for name, value in detail.coef.items()
        )
    robust = robust_errors(job.rows, solved, detail.loadings)
    defined = robust.defined & detail.identified
    reach = stdtrit(robust.degrees, 0.975) * robust.values
    p_values = 2 * stdtr(robust.degrees, -np.abs(estimates) / np.maximum(robust.values, 1e-200))
    columns = robust.values, estimates - reach, estimates + reach, p_values
    rest = (where_defined(column, defined) for column in columns)
    table = map(Coefficient, detail.coef, detail.coef.values(), detail.se.values(), *rest)
    return robust.kind, tuple(table)
