"""Results paragraphs in the past tense of a paper, and the methods of a score or simulation."""

from honestfit.results.audit import AuditResult
from honestfit.results.formulas import Coefficient, FormulaFit, SimpleSlope
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.version import __version__
from honestfit.views import numbers
from honestfit.views.wording import (
    candidates,
    formulas,
    ladder,
    model_methods,
    names,
    simulation,
    targets,
)
from honestfit.views.wording.methods import DEFINITION

_MOST_EFFECTS = 6


def results(result: LadderResult) -> str:
    """Report the user's own formulas first, then the returned model, and then the rungs."""
    said = _formula_results(result)
    if isinstance(result, AuditResult):
        said += _verdict_results(result)
    said += _ladder_results(result, leads=not said)
    return " ".join(said) or "No model had a defined R² on held-out rows."


def _formula_results(result: LadderResult) -> list[str]:
    """Report each step, and then the scores and effects of the formulas that no step extends."""
    scale, said = names.on_scale(result.run), []
    if result.steps:
        base = result.steps[0]
        said.append(f"The base model had an R²{scale} of {numbers.r2(base.r2)} (n = {base.n:,}).")
        said += [_step(result, number) for number in range(1, len(result.steps))]
    earlier = {step.formula for step in result.steps[:-1]}
    for fit in result.formulas:
        if fit.r2 is not None and fit.train is not None and fit.formula not in earlier:
            final = result.steps and fit.formula == result.steps[-1].formula
            said.append(
                f"The {'final model' if final else f'model {fit.formula}'} had a held-out "
                f"R²{scale} of {numbers.estimate(fit.r2, fit.r2_low, fit.r2_high)}, against "
                f"{numbers.r2(fit.train.r2, 2)} in sample."
            )
            if fit.loss is not None:
                said.append(f"Its held-out error was {targets.loss_estimate(fit.loss)}.")
            said += _effects(result, fit)
    return said


def _step(result: LadderResult, number: int) -> str:
    """Report what one step added to R², with its tests."""
    step = result.steps[number]
    evidence = []
    if step.f is not None and step.p_value is not None:
        statistic = f"F({formulas.degrees(step)}) = {numbers.fixed(step.f, 2)}"
        if step.df2 is None:
            statistic = f"χ²({step.df1}) = {numbers.fixed(step.f * (step.df1 or 0), 2)}"
        evidence.append(f"{statistic}, {formulas.p_value(step.p_value)}")
    if step.p_jackknife is not None:
        evidence.append(f"jackknife {formulas.p_value(step.p_jackknife)}")
    if step.log_bf is not None:
        evidence.append(f"log Bayes factor {numbers.fixed(step.log_bf, 1)}")
    said = (
        f"Adding {formulas.added(result, number)} changed R² by {numbers.fixed(step.delta_r2, 3)}"
    )
    if evidence:
        said += f" ({'; '.join(evidence)})"
    if (gain := step.held_out) is not None:
        said += (
            f", and held-out R² by {numbers.r2_difference(gain.difference)} (95% interval "
            f"{numbers.r2_difference(gain.low)} to {numbers.r2_difference(gain.high)})"
        )
    return said + "."


def _effects(result: LadderResult, fit: FormulaFit) -> list[str]:
    """Give the coefficients that the last step added, and the simple slopes, if they are few."""
    said = []
    if result.steps and fit.formula == result.steps[-1].formula:
        before = next(f for f in result.formulas if f.formula == result.steps[-2].formula)
        known = {row.term for row in before.coefficients}
        added = [row for row in fit.coefficients if row.term not in known and row.robust_se]
        if 0 < len(added) <= _MOST_EFFECTS:
            effects = names.listed([f"{_effect(row)} for {row.term}" for row in added])
            said.append(f"The {formulas.RATIOS.get(fit.family, 'coefficient')} was {effects}.")
    slopes = fit.simple_slopes
    if len(slopes) <= _MOST_EFFECTS:
        for term in dict.fromkeys(slope.term for slope in slopes):
            effects = names.listed(
                [f"{_effect(s)} at {formulas.setting(s)}" for s in slopes if s.term == term]
            )
            measure = formulas.RATIOS.get(fit.family, "simple slope")
            said.append(f"The {measure} of {term} was {effects}.")
    return said


def _effect(effect: Coefficient | SimpleSlope) -> str:
    """Return an estimate, or its ratio if it has one, with its 95% interval."""
    shown = effect.ratio or effect
    assert shown.low is not None and shown.high is not None
    like = max(
        min(abs(shown.estimate), 3 * (shown.high - shown.low)), (shown.high - shown.low) / 20
    )
    estimate, low, high = (numbers.amount(v, like) for v in (shown.estimate, shown.low, shown.high))
    return f"{estimate} (95% interval {low} to {high})"


def _ladder_results(result: LadderResult, leads: bool) -> list[str]:
    """Report the best rung and the highest. `leads` says that this opens the paragraph."""
    held, own = ladder.r2_by_order(result, "loo"), ladder.r2_by_order(result, "train")
    if not held:
        return []
    best, top = ladder.best_order(result, held), max(held)
    models = f"{names.shrinkage(result)} regression{'s' if len(held) > 1 else ''}"
    lead = "Held-out" if leads else f"For the {models} on all predictors, held-out"
    peak = f"highest at order {best}, at " if len(held) > 1 else ""
    said = [
        f"{lead} R²{names.on_scale(result.run)} was {peak}{numbers.r2(held[best])} "
        f"({numbers.r2(own.get(best))} in sample)."
    ]
    if top != best:
        said.append(
            f"At order {top} it was {numbers.r2(held[top])} ({numbers.r2(own.get(top))} in sample)."
        )
    if best in (tested := ladder.r2_by_order(result, "test")):
        said.append(f"On the test set, order {best} scored {numbers.r2(tested[best])}.")
    return said


def _verdict_results(result: AuditResult) -> list[str]:
    """Report the returned model's scores."""
    best, scale = result.recommended, names.on_scale(result.run)
    if best.r2 is None:
        return []
    label = model_methods.in_a_paper(best.label)
    interval = numbers.estimate(best.r2, best.r2_low, best.r2_high)
    said = [f"For {label}, the estimated out-of-sample R²{scale} was {interval}."]
    if best.loss is not None:
        loss = targets.loss_estimate(best.loss)
        said = [f"For {label}, the estimated out-of-sample error was {loss}."]
        if best.test is not None:
            tested = numbers.amount(best.test.under(best.loss.metric), best.loss.value)
            said.append(f"On the test set it was {tested}.")
        said.append(f"Its R²{scale} was {interval}.")
    if (units := best.original) is not None:
        interval = numbers.estimate(units.r2, units.r2_low, units.r2_high)
        said.append(f"In the original units it was {interval}.")
    if best.test is not None:
        said.append(f"On the test set, its R²{scale} was {numbers.r2(best.test.r2, 2)}.")
    if best.r2_if_independent is not None:
        independent = numbers.r2(best.r2_if_independent, 2)
        said.append(f"Treating related rows as independent would have given {independent}.")
    if (new := best.new_groups) is not None:
        interval = numbers.estimate(new.r2, new.r2_low, new.r2_high)
        said.append(f"That is for a known {new.column}; for a new one, R² was {interval}.")
    if best.auc is not None:
        said.append(f"Its AUC was {numbers.r2(best.auc, 2)}.")
    if best.calibration_slope is not None:
        said.append(f"Its calibration slope was {numbers.fixed(best.calibration_slope, 2)}.")
    if not result.shows_skill:
        model = label if best.asked_for else "any model"
        said.append(
            f"The data do not show that {model} predicts better than {targets.baseline(result)}."
        )
    return [*said, *_against_plain(result)]


def _against_plain(result: AuditResult) -> list[str]:
    """Compare the returned model with plain regression."""
    plain = candidates.find(result, "rung 1")
    if plain is None or (versus := plain.versus_recommended) is None:
        return []
    rival = "linear regression without interactions"
    if versus.outcome == "as good":
        return [f"{names.capital(rival)} was as good."]
    if versus.outcome == "undecided":
        return [f"It could not be told apart from {rival}."]
    verb = "beat" if versus.difference < 0 else "fell short of"
    measure = f" in R²{names.on_scale(result.run)}" if versus.metric == "r2" else ""
    return [f"It {verb} {rival} by {targets.margin(versus)}{measure}."]


def score_methods(result: ScoreResult) -> str:
    """Describe how the predictions were scored."""
    best = result[result.best]
    rows, paired = names.counted(best.n, "row"), ""
    if result.differences:
        measure = f" in {best.loss.metric.upper()}" if best.loss else ""
        paired = f" Predictions were compared by paired differences{measure}."
    return (
        f"We scored predictions of {result.truth} on {rows} with honestfit {__version__}. "
        f"{DEFINITION} Its interval treats the predictions as fixed and the rows as independent."
        + paired
    )


def score_results(result: ScoreResult) -> str:
    """Report each prediction's R², RMSE and MAE, and the interval of a loss that ranks them."""
    said = []
    for name, each in result.scores.items():
        r2 = (
            "undefined" if each.r2 is None else numbers.estimate(each.r2, each.r2_low, each.r2_high)
        )
        errors = {
            "rmse": f"RMSE {numbers.amount(each.rmse)}",
            "mae": f"MAE {numbers.amount(each.mae)}",
        }
        if each.loss is not None:
            errors[each.loss.metric] = targets.loss_estimate(each.loss)
        said.append(f"For {name}, R² was {names.listed([r2, *errors.values()])}.")
    return " ".join(said)


def simulation_methods(result: SimulationResult) -> str:
    """Describe the simulated tables and the fits to them."""
    return (
        f"We simulated {names.counted(result.runs, 'table')} of {result.rows:,} rows with Gaussian "
        f"predictors, of which {result.signals:,} carried signal, and noise of variance "
        f"{result.noise:g}. With {result.sizes[0].p:,} to {result.sizes[-1].p:,} coefficients, we "
        "fitted least squares (of minimum norm once coefficients reached rows) and ridge "
        f"regression tuned by leave-one-out, using honestfit {__version__} with seed {result.seed}."
    )


def simulation_results(result: SimulationResult) -> str:
    """Report what the simulation found."""
    return " ".join([simulation.headline(result), *simulation.support(result)])
