"""Nested formulas as steps: does each block of terms add anything to the one before?"""

import math
from itertools import pairwise
from typing import Any

from scipy.special import chdtrc, fdtrc

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.evaluate.contrasts import added_directions, coordinates, directions_beyond
from honestfit.evaluate.robust_errors import Sandwich, cluster_jackknife
from honestfit.results.formulas import FormulaFit, Step
from honestfit.workflow.comparison import Comparison
from honestfit.workflow.formulas.inference import FormulaDetail
from honestfit.workflow.job import Job

# The fields of a step that compare it with the one before, and that need a reason if null.
_TESTS = ("df1", "f", "df2", "p_value", "f_classical", "p_classical")
_COMPARISONS = ("delta_r2", *_TESTS, "log_bf", "held_out")


def nested_steps(
    job: Job,
    fits: dict[str, FormulaFit],
    details: dict[str, FormulaDetail],
    comparison: Comparison,
) -> tuple[Step, ...]:
    """Return the steps of `--add`, or else all the formulas if each is nested in the next."""
    asked = bool(job.options.add)
    by_size = sorted(fits, key=lambda text: details[text].solution.rank)
    texts = job.options.formula_steps if asked else by_size
    if len(texts) < 2:
        return ()
    reasons = dict.fromkeys(_COMPARISONS, "there is no step before the first")
    steps = [Step(**_description(fits[texts[0]], details[texts[0]], None), reasons=reasons)]
    for before, text in pairwise(texts):
        added = _added(details[before], details[text])
        if added is None and asked:
            raise InputError(
                f"{text!r} does not contain {before!r}, so it is no step on top of it. Give --add "
                "only new terms, and put any offset in --formula."
            )
        if added is None:
            return ()
        fields = _description(fits[text], details[text], details[before])
        fields |= _gains(fits[before], fits[text])
        fields |= _tests(fits[before], fits[text], details[text], added)
        fields["held_out"] = comparison.difference(text, before)
        why = _why_untested(details[text], added)
        reasons = {name: why for name in _COMPARISONS if fields.get(name) is None}
        if "p_value" in fields and "df2" not in fields:
            reasons["df2"] = "f times df1 is referred to chi-squared"
        steps.append(Step(**fields, reasons=reasons))
    return tuple(steps)


def _added(smaller: FormulaDetail, larger: FormulaDetail) -> Floats | None:
    """Return the directions that a step adds, or None if the formulas are not nested."""
    offsets = [{each.label for each in detail.basis.offsets} for detail in (smaller, larger)]
    if offsets[0] != offsets[1]:
        return None
    solution, inside = larger.solution, smaller.basis.columns_within(larger.basis)
    same_intercept = smaller.solution.has_intercept == solution.has_intercept
    # If the smaller formula's columns are among the larger's, no pass over the rows is needed.
    if inside is not None and same_intercept and solution.rank == len(larger.coef):
        return directions_beyond(solution, inside)
    return added_directions(larger.solved.system.rows, solution, smaller.solution)


def _description(
    fit: FormulaFit, detail: FormulaDetail, before: FormulaDetail | None
) -> dict[str, Any]:
    assert fit.train is not None
    # The order of a product's variables depends on where each is first mentioned.
    earlier = {frozenset(labels) for labels in before.basis.labels} if before else set()
    adds = [":".join(labels) for labels in detail.basis.labels if frozenset(labels) not in earlier]
    return {"formula": fit.formula, "adds": tuple(adds), "n": fit.train.n, "r2": fit.train.r2}


def _gains(before: FormulaFit, fit: FormulaFit) -> dict[str, Any]:
    """Return the gain in R² and the log Bayes factor.

    That is the ratio of the two JZS Bayes factors where they exist, and else Schwarz's
    approximation from BIC.
    """
    assert before.train is not None and fit.train is not None
    gains: dict[str, Any] = {}
    if before.train.r2 is not None and fit.train.r2 is not None:
        gains["delta_r2"] = fit.train.r2 - before.train.r2
    if before.log_bf is not None and fit.log_bf is not None:
        gains["log_bf"] = fit.log_bf - before.log_bf
    elif before.bic is not None and fit.bic is not None:
        gains["log_bf"] = (before.bic - fit.bic) / 2
    return gains


def _tests(
    before: FormulaFit, fit: FormulaFit, detail: FormulaDetail, added: Floats
) -> dict[str, Any]:
    """Return the robust Wald test of the added directions, and the classical test."""
    count = len(added)
    tests: dict[str, Any] = {"df1": count}
    # Without an AIC the fit is exact, and what is left of y is rounding error.
    if not count or detail.robust is None or fit.aic is None:
        return tests
    if before.deviance is not None and fit.deviance is not None:
        drop = max(before.deviance - fit.deviance, 0.0)
        tests |= {"f_classical": drop / count, "p_classical": float(chdtrc(count, drop))}
    else:
        explained = added @ coordinates(detail.solution)
        f = float(explained @ explained) / count / detail.noise_variance
        degrees = detail.rows.n - detail.solution.rank
        tests |= {"f_classical": f, "p_classical": float(fdtrc(count, degrees, f))}
    if wald := detail.robust.wald(added, coordinates(detail.solution)):
        tests |= {"f": wald.f, "p_value": wald.p_value}
        if math.isfinite(wald.df2):
            tests["df2"] = int(wald.df2) if wald.df2 % 1 == 0 else wald.df2
        tests["p_jackknife"] = _jackknife_p(detail, detail.robust, added)
    return tests


def _jackknife_p(detail: FormulaDetail, robust: Sandwich, added: Floats) -> float | None:
    """Return the Wald test's p-value under the covariance from leaving out each cluster."""
    if robust.kind != "clustered":
        return None
    jackknife = cluster_jackknife(detail.solved.system.rows, detail.solution, robust)
    wald = jackknife and jackknife.wald(added, coordinates(detail.solution))
    return wald.p_value if wald else None


def _why_untested(detail: FormulaDetail, added: Floats) -> str:
    if not len(added):
        return "the step before can already fit these terms"
    if detail.robust is None or not detail.rows.y_sd:
        return "the fit is exact, which leaves no noise to test against"
    if detail.robust.kind == "clustered":
        return "there are too few groups for these terms, or a term rests on one group"
    return "a term rests on one row, or the fit is exact"
