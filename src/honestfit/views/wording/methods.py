"""A paper's methods paragraph, built from what the run did."""

from honestfit.results.audit import AuditResult
from honestfit.results.formulas import FormulaFit
from honestfit.results.ladder import ColumnReading, LadderResult
from honestfit.views.wording import formulas, ladder, model_methods, names

DEFINITION = "R² is 1 - RSS/TSS over the pooled predictions, and can be negative."
_MOST_COLUMNS = 12
_SCHEMES = {
    "rows": "leaving out one row at a time",
    "copies": "leaving out each row together with its copies",
    "groups": "leaving out one group at a time",
    "group folds": "cross-validation with each group kept within one fold",
    "copy folds": "cross-validation with copies of a row kept within one fold",
    "given folds": "cross-validation on folds that we specified",
    "forward": "predicting later rows from earlier ones",
}
_HOLDOUTS = {
    "test file": "from a separate table",
    "split column": "marked beforehand",
    "random": "drawn at random",
    "latest": "the latest",
}
_REMOVED = {
    "dropped": "We left out {}.",
    "identifier": "Identifiers were removed ({}).",
    "constant": "Constant columns were removed ({}).",
}
_RELATIVES = {
    "near-copies": "were near-copies of each other",
    "visits": "appeared to be repeated measures",
    "runs": "ran in correlated sequences",
    "group": "shared a group",
}


def methods_paragraph(result: LadderResult) -> str:
    """Describe the rows, the columns, the models, and how they were scored."""
    said = [*_rows(result), *_columns(result), *_units(result), *_formulas(result)]
    said += _ladder(result)
    if isinstance(result, AuditResult):
        said += model_methods.comparison(result)
    said += _intervals(result)
    said.append(f"The analysis used honestfit {result.run.version} with seed {result.run.seed}.")
    return " ".join(said)


def _rows(result: LadderResult) -> list[str]:
    """Say what was modelled, on which rows, and which rows were dropped."""
    run, rows = result.run, result.rows
    target = f"the probability of {formulas.event(result)}" if run.levels else names.target(run)
    said = [f"We modelled {target} on {names.counted(rows.train, 'row')}."]
    if rows.test:
        source = _HOLDOUTS.get(run.holdout or "", "set aside")
        said.append(f"Another {rows.test:,} rows ({source}) formed a test set.")
    causes = [
        f"{count:,} {'at random' if cause == '--rows' else f'with {cause}'}"
        for cause, count in rows.dropped.items()
        if count
    ]
    if causes:
        said.append(f"Of the {rows.read:,} rows read, we dropped {names.listed(causes, 9)}.")
    if run.weights:
        said.append(f"Fits and scores were weighted by {names.given(run.weights)}.")
    return said


def _columns(result: LadderResult) -> list[str]:
    """Say which columns were left out, and how gaps were treated."""
    said = []
    for role, sentence in _REMOVED.items():
        if removed := [column.name for column in result.columns if column.role == role]:
            said.append(sentence.format(names.listed(removed, _MOST_COLUMNS)))
    incomplete = [column for column in result.columns if column.role == "predictor" and column.gaps]
    if required := [column for column in incomplete if column.name in result.run.complete_in]:
        said.append(f"All models used only rows that were complete in {_with_gaps(required)}.")
    filled = [column for column in incomplete if column.name not in result.run.complete_in]
    if numbers := [column for column in filled if column.kind != "category"]:
        scope = "In the other regressions" if result.formulas else "In the regressions"
        said.append(
            f"{scope}, missing values of {_with_gaps(numbers)} were replaced by the training mean."
        )
        if isinstance(result, AuditResult):
            said.append(
                "Ridge, the lasso and the prior also had an indicator of each missing value."
            )
    if labels := [column for column in filled if column.kind == "category"]:
        said.append(f"Missing labels of {_with_gaps(labels)} formed a level of their own.")
    return said


def _with_gaps(columns: list[ColumnReading]) -> str:
    return names.listed([f"{c.name} ({c.gaps:,} missing)" for c in columns], _MOST_COLUMNS)


def _units(result: LadderResult) -> list[str]:
    """Say which rows were kept together when any were held out."""
    run, said = result.run, []
    if run.group:
        said.append(f"Rows that shared a value of {names.given(run.group)} formed a group.")
    if run.relatives:
        columns = run.relatives.columns
        marks = f" (marked by {names.listed(columns)})" if columns else ""
        groups = f"{run.relatives.sets:,} groups" if run.relatives.sets else "groups"
        said.append(
            f"Some rows {_RELATIVES[run.relatives.kind]}{marks}; they were identified from the "
            f"data, and formed {groups}."
        )
    if run.time:
        said.append(
            f"Held-out rows were predicted only from earlier ones, by {names.given(run.time)}."
        )
    elif run.folds:
        said.append(f"The cross-validation folds were given by {names.given(run.folds)}.")
    elif run.scheme == "groups":
        said.append("Groups were held out whole.")
    elif run.scheme == "copies":
        said.append("Identical rows were held out together.")
    return said


def _formulas(result: LadderResult) -> list[str]:
    """Describe the user's formulas, their errors, their steps and their simple slopes."""
    if not result.formulas:
        return []
    fit = formulas.last(result)
    kind = f"{formulas.MODELS[fit.family]} regression"
    how = "least squares" if fit.family == "gaussian" else "maximum likelihood"
    steps = [step.formula for step in result.steps]
    said = []
    if steps:
        added = "; then ".join(formulas.added(result, k) for k in range(1, len(steps)))
        said.append(f"We fitted the {kind} {steps[0]} by {how}, and added in turn: {added}.")
    if others := [each.formula for each in result.formulas if each.formula not in steps]:
        plural = "s" if len(others) > 1 else ""
        said.append(f"We fitted the {kind}{plural} {'; '.join(others)} by {how}.")
    said.append(_errors(result, fit))
    if steps:
        said.append(_step_tests(result, fit))
    if any(each.moderation for each in result.formulas):
        said.append(
            "Simple slopes were taken at each level of a categorical or binary moderator, or at "
            "the mean ± 1 SD of a continuous one, with other columns at their means."
        )
    return said


def _errors(result: LadderResult, fit: FormulaFit) -> str:
    if fit.clusters is None:
        return "Standard errors, intervals and p-values used the HC3 sandwich estimator."
    run = result.run
    unit = {
        "time": f"runs of {names.given(run.time or 'time')}",
        "copies": "sets of identical rows",
    }.get(run.scheme)
    return (
        f"Standard errors were clustered (CR1) on {fit.clusters:,} {unit or 'groups'}, and "
        f"referred to t with {fit.clusters - 1:,} degrees of freedom."
    )


def _step_tests(result: LadderResult, fit: FormulaFit) -> str:
    said = "Each step was compared with the one before by a Wald test with that covariance"
    if fit.clusters and any((step.df1 or 0) > 1 for step in result.steps):
        said += " (on 2(G - 1)/(q + 1) denominator degrees of freedom, for G clusters and q terms)"
    if any(step.p_jackknife is not None for step in result.steps):
        said += ", by the same test with the cluster jackknife"
    exact = all(each.log_bf is not None for each in result.formulas)
    factor = "a Jeffreys-Zellner-Siow Bayes factor" if exact else "a Bayes factor from BIC"
    return f"{said}, by {factor}, and by the change in cross-validated R²."


def _ladder(result: LadderResult) -> list[str]:
    """Describe the rungs, and how their held-out R² was measured."""
    fitted = [rung for rung in result.ladder if rung.train]
    if not fitted:
        return []
    top, lead = fitted[-1], "For comparison, we" if result.formulas else "We"
    predictors = names.counted(len(result.predictors), "predictor")
    models = f"a linear regression on {predictors} without interactions"
    if top.order > 1:
        models = f"nested linear regressions on {predictors}, with all interactions up to order "
        models += str(top.order)
    said = [f"{lead} fitted {models} ({names.counted(top.n_coefficients, 'coefficient')})."]
    said += ladder.penalties(result.ladder, "The fits had a ridge")
    if scheme := next((rung.loo_scheme for rung in fitted if rung.loo_scheme), None):
        owner = "Their" if top.order > 1 else "Its"
        said.append(f"{owner} held-out R² was measured by {_SCHEMES.get(scheme, scheme)}.")
    return said


def _intervals(result: LadderResult) -> list[str]:
    """Define the scores, and say where their intervals come from."""
    said = [DEFINITION]
    if result.run.levels:
        said.append("For predicted probabilities it is the Brier skill score.")
    if not result.formulas and not isinstance(result, AuditResult):
        return said
    units = {"rows": "rows", "time": "runs of time", "copies": "distinct rows"}
    unit = units.get(result.run.scheme, "groups")
    said.append(
        f"Its 95% intervals came from the pooled out-of-fold errors of {result.run.n_folds} folds, "
        f"as t intervals for log(RSS/TSS) by the delta method over {unit}, widened by empirical "
        "terms for the variability of the fitted model and for heavy tails."
    )
    if isinstance(result, AuditResult) and (loss := result.recommended.loss) is not None:
        name = loss.metric.upper()
        return [
            f"{name} was pooled over the out-of-fold predictions, and its 95% intervals were t "
            f"intervals for its logarithm over {unit}. Models were compared by paired differences "
            f"in {name}.",
            *said,
        ]
    return [*said, "Models were compared by paired differences."]
