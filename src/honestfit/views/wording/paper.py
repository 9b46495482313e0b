"""Methods and results paragraphs, in the past tense of a paper."""

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.version import __version__
from honestfit.views import numbers
from honestfit.views.wording import audit, ladder, names, scores, simulation

_DEFINITION = "R² is 1 - RSS/TSS over the pooled predictions, and can be negative."
_SCHEMES = {
    "rows": "leaving out one row at a time",
    "copies": "leaving out each row together with its copies",
    "groups": "leaving out one group at a time",
    "group folds": "cross-validation with each group kept within one fold",
    "copy folds": "cross-validation with copies of a row kept within one fold",
    "forward": "predicting later rows from earlier ones",
}
_FAMILIES = {
    "mean": "the mean",
    "rung": "the unshrunk regressions",
    "ridge": "ridge regression",
    "lasso": "the lasso",
    "prior": "a Gaussian prior with one variance for each order of interaction",
    "trees": "boosted trees",
    "estimator": "our estimator",
}


def methods(result: LadderResult) -> str:
    run, rows = result.run, result.rows
    said = [
        f"We predicted {names.target(run)} from "
        f"{names.counted(len(result.predictors), 'predictor')}, "
        f"fitting to {names.counted(rows.train, 'row')}"
        + (f" and setting {rows.test:,} aside as a test set." if rows.test else ".")
    ]
    if dropped := names.dropped(result):
        said.append(f"Of the {rows.read:,} rows read, we dropped {names.listed(dropped)}.")
    if run.weights:
        said.append(f"Fits and scores were weighted by {run.weights}.")
    if fitted := [rung for rung in result.ladder if rung.train]:
        top = fitted[-1]
        terms = "no interactions" if top.order == 1 else f"all interactions up to order {top.order}"
        said.append(
            f"We fitted {'a linear regression' if top.order == 1 else 'nested linear regressions'} "
            f"with {terms} ({names.counted(top.n_coefficients, 'coefficient')})."
        )
        said += [
            line.replace("ladder has a fixed", "fits had a ridge")
            for line in ladder.penalties(result.ladder)
        ]
        if scheme := next((rung.loo_scheme for rung in fitted if rung.loo_scheme), None):
            said.append(f"Held-out performance was measured by {_SCHEMES.get(scheme, scheme)}.")
    if run.group:
        said.append(f"Rows that shared a value of {run.group} formed a group.")
    if run.time:
        said.append(f"Rows were ordered by {run.time}.")
    if isinstance(result, AuditResult):
        said += _comparison_methods(result)
    if any(fit.coefficients for fit in result.formulas):
        said.append(
            f"Our own formulas are reported with {result.formulas[0].errors} standard errors."
        )
    said += [_DEFINITION, f"The analysis used honestfit {run.version} with seed {run.seed}."]
    return " ".join(said)


def _comparison_methods(result: AuditResult) -> list[str]:
    kinds = {candidate.kind for candidate in result.candidates}
    families = names.listed([words for kind, words in _FAMILIES.items() if kind in kinds], 9)
    folds = f"the same {result.folds} {'forward' if result.run.time else 'cross-validation'} folds"
    said = [f"We compared {families} on {folds}, repeating all tuning within each fold."]
    if audit.chosen(result).kind != "estimator":
        said.append("The reported R² is corrected for having chosen among these models.")
    return said


def results(result: LadderResult) -> str:
    scale = names.on_scale(result.run)
    said = _verdict_results(result) if isinstance(result, AuditResult) else []
    held, own = ladder.r2_by_order(result, "loo"), ladder.r2_by_order(result, "train")
    if held:
        best, top = ladder.best_order(result, held), max(held)
        lead = f"For the {names.shrinkage(result)} regressions, held-out" if said else "Held-out"
        peak = f"highest at order {best}, at " if len(held) > 1 else ""
        said.append(
            f"{lead} R²{scale} was {peak}{numbers.r2(held[best])} "
            f"({numbers.r2(own.get(best))} in sample)."
        )
        if top != best:
            said.append(
                f"At order {top} it was {numbers.r2(held[top])} "
                f"({numbers.r2(own.get(top))} in sample)."
            )
        if best in (tested := ladder.r2_by_order(result, "test")):
            said.append(f"On the test set, order {best} scored {numbers.r2(tested[best])}.")
    for fit in result.formulas:
        if fit.r2 is not None:
            interval = numbers.estimate(fit.r2, fit.r2_low, fit.r2_high)
            said.append(f"The model {fit.formula} had a held-out R²{scale} of {interval}.")
    return " ".join(said) or "No model had a defined R² on held-out rows."


def _verdict_results(result: AuditResult) -> list[str]:
    best, scale = result.recommended, names.on_scale(result.run)
    if best.r2 is None:
        return []
    interval = numbers.estimate(best.r2, best.r2_low, best.r2_high)
    said = [f"For {best.label}, the estimated out-of-sample R²{scale} was {interval}."]
    if (units := best.original) is not None:
        interval = numbers.estimate(units.r2, units.r2_low, units.r2_high)
        said.append(f"In the original units it was {interval}.")
    if best.test is not None:
        said.append(f"On the test set it was {numbers.r2(best.test.r2, 2)}{scale}.")
    if not audit.shows_skill(result):
        said.append("The data do not show that any model predicts better than the mean.")
    plain = audit.find(result, "rung 1")
    if plain is not None and (versus := plain.versus_recommended) is not None:
        if versus.outcome == "as good":
            said.append("Linear regression without interactions was as good.")
        elif versus.outcome == "undecided":
            said.append("It could not be told apart from linear regression without interactions.")
        else:
            verb = "exceeded" if versus.difference < 0 else "fell short of"
            said.append(
                f"Its R²{scale} {verb} that of linear regression without interactions by "
                f"{ladder.margin(versus)}."
            )
    return said


def score_methods(result: ScoreResult) -> str:
    rows = names.counted(result[scores.best(result)].n, "row")
    paired = " Predictions were compared by paired differences." * bool(result.differences)
    return (
        f"We scored predictions of {result.truth} on {rows} with honestfit {__version__}. "
        f"{_DEFINITION} Its interval treats the predictions as fixed and the rows as independent."
        + paired
    )


def score_results(result: ScoreResult) -> str:
    return " ".join(
        f"For {name}, R² was "
        f"{'undefined' if s.r2 is None else numbers.estimate(s.r2, s.r2_low, s.r2_high)}, RMSE "
        f"{numbers.amount(s.rmse)} and MAE {numbers.amount(s.mae)}."
        for name, s in result.scores.items()
    )


def simulation_methods(result: SimulationResult) -> str:
    return (
        f"We simulated {names.counted(result.runs, 'table')} of {result.rows:,} rows with Gaussian "
        f"predictors, of which {result.signals:,} carried signal, and noise of variance "
        f"{result.noise:g}. With {result.sizes[0].p:,} to {result.sizes[-1].p:,} coefficients, we "
        "fitted least squares (of minimum norm once coefficients reached rows) and ridge "
        f"regression tuned by leave-one-out, using honestfit {__version__} with seed {result.seed}."
    )


def simulation_results(result: SimulationResult) -> str:
    return " ".join([simulation.headline(result), *simulation.support(result)])
