"""A learner for each of the user's formulas, refusing those that cannot be fitted."""

from dataclasses import replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.errors import InputError
from honestfit.features.formula.learning import formula_basis
from honestfit.models.formula.families import FAMILIES, GAUSSIAN, Family
from honestfit.models.formula.learner import DIVERGING, FormulaLearner
from honestfit.models.formula.model import FormulaModel
from honestfit.models.linear.plan import plan
from honestfit.phrases import listed
from honestfit.workflow.formulas.opening import parse_formulas
from honestfit.workflow.job import Job

_NEEDS = {
    "binomial": "two levels, or shares from 0 to 1 with the trials as --weights",
    "poisson": "counts or amounts of 0 or more",
}


def formula_learners(job: Job) -> dict[str, FormulaLearner]:
    """Return the learners, keyed by the formula's text. Each step of `--add` is a formula."""
    if not job.options.formula:
        return {}
    rows, family = job.rows, FAMILIES[job.options.family]
    logical = {column.name for column in job.offered if column.logical}
    # A generalised linear model's search needs columns of one size.
    standardize = job.options.standardize or family is not GAUSSIAN
    _check_target(job, family)
    learners = {}
    for text, formula in parse_formulas(job.prepared, job.options.formula_texts).items():
        basis = formula_basis(formula, rows, logical, standardize)
        if job.prepared.test is not None:
            basis.check_all(job.prepared.test)
        # Costed as a rung with as many columns, on at least as many rows.
        size = max(rows.n, basis.count + 2)
        cost = plan(size, [basis.count], order=1, memory=rows.memory, held=False)[0]
        if not cost.route:
            raise InputError(f"The formula {text!r} cannot be fitted: {cost.reason}")
        learners[text] = FormulaLearner(basis, formula.intercept, family)
        if family is not GAUSSIAN:
            _check_separation(job, text, learners[text])
    return learners


def _check_target(job: Job, family: Family) -> None:
    low, high = float(job.rows.y_moments.low[0]), float(job.rows.y_moments.high[0])
    if family is not GAUSSIAN and not family.low <= low < high <= family.high:
        raise InputError(
            f"--family {family.name} needs {_NEEDS[family.name]}, not all the same, but "
            f"{job.roles.target.name!r} runs from {low:g} to {high:g}. Correct it, or leave out "
            "--family."
        )


def _check_separation(job: Job, text: str, learner: FormulaLearner) -> None:
    """Refuse a fit whose coefficients grow without end, and name the terms that grow fastest."""
    solved = learner.solved(job.rows)
    direction = solved.diverging
    if direction is None:
        return
    if not _moves_only_certain_rows(job, solved.model, direction):
        raise InputError(
            f"The fit of {text!r} does not converge. Check that any offset is on the scale of the "
            "link, as in offset(log(years)), and that no term all but decides the target, which is "
            "separation."
        )
    sizes = np.abs(learner.basis.in_user_units(direction, per_sd=True))[1:]
    leading = [j for j in np.argsort(-sizes) if sizes[j] >= 0.1 * sizes.max()]
    names = learner.basis.names
    outcome = "always 0" if learner.family.name == "poisson" else "certain"
    raise InputError(
        f"The formula {text!r} has separation: in rows picked out by "
        f"{listed([names[j] for j in leading], 4)}, {job.roles.target.name!r} is {outcome}, so the "
        "coefficients grow without end and have no estimate. Remove that term, or merge its rare "
        "levels with others."
    )


def _moves_only_certain_rows(job: Job, model: FormulaModel, direction: Floats) -> bool:
    """Say whether the rows that a diverging fit moves are all nearing a certain outcome."""
    change, family = replace(model, coefficients=direction), model.family
    tolerance = job.rows.y_mean / 2

    def holds(chunk: Chunk) -> bool:
        at_an_end = np.isin(chunk.y, [family.low, family.high])
        certain = at_an_end & (np.abs(chunk.y - model.predict(chunk)) < tolerance)
        return bool(np.all(certain | (np.abs(change.terms(chunk)) < DIVERGING)))

    return bool(job.rows.reduce(holds, min, "Checking for separation"))
