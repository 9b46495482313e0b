"""The sentences of a methods paragraph on the models that an audit compares and returns."""

import math

from honestfit.results.audit import AuditResult, Candidate
from honestfit.views.wording import candidates, names, targets

_FAMILIES = {
    "rung": "the unshrunk regressions",
    "ridge": "ridge regression",
    "lasso": "the lasso",
    "prior": 'a Bayesian model with curves and interactions ("the prior")',
    "trees": "gradient-boosted trees",
    "blend": 'a weighted average of models ("the blend")',
    "formula": "our own formulas",
    "estimator": "our estimator",
}
_PRIORS = {
    "kernel": "an additive Gaussian process, with a line and a smooth curve for each number",
    "columns": (
        "a Gaussian regression on blocks of lines, polynomials and piecewise-linear curves that "
        "were selected from the training rows"
    ),
}
_OUTLIERS = {
    "kernel": "Outlying targets could take a larger noise variance",
    "columns": "Gross errors in the target were capped",
}
_FOR_LOSS = {
    "mae": "Its score was mapped to a conditional median, which minimises MAE.",
    "rmsle": "It was fitted to the logarithm of the target, as suits RMSLE.",
}
_MEMBERS = {
    "prior": "the prior",
    "trees": "boosted trees",
    "network": "a neural network",
    "neighbours": "nearest-neighbour Gaussian processes",
    "own scale": "a fit to the target itself",
    "log scale": "a fit on a log scale that was mapped back",
    "log scale without products": "a fit on a log scale without interactions",
    "logistic regression": "a penalised logistic regression",
}


def in_a_paper(label: str) -> str:
    """Name a model as its author would, who says "our" where the terminal says "your"."""
    return "our " + label.removeprefix("your ") if label.startswith("your ") else label


def comparison(result: AuditResult) -> list[str]:
    """Say what was compared, how one model was chosen, and what that model is."""
    kinds = {candidate.kind for candidate in result.candidates}
    families = [targets.baseline(result), *(_FAMILIES[k] for k in _FAMILIES if k in kinds)]
    folds = f"the same {result.folds} {'forward' if result.run.time else 'cross-validation'} folds"
    said = [
        f"We compared {names.listed(families, len(families))} on {folds}, repeating all tuning "
        "within each fold."
    ]
    model = result.returned
    if model.kind == "estimator" or result.recommended.asked_for:
        said.append(f"We report {in_a_paper(model.label)}, which was our own choice.")
    else:
        loss = result.recommended.loss
        said.append(
            "The prior was the default, to be replaced only on paired evidence that another model "
            f"had a lower {loss.metric.upper() if loss else 'squared error'}; this gave "
            f"{model.label}. Its reported {loss.metric.upper() if loss else 'R²'} is corrected for "
            "having chosen among these models, by the bootstrap."
        )
        if "formula" in kinds:
            said.append("Our own formulas took no part in that choice.")
    return [*said, *_returned(result, model), *_bounds(result)]


def _returned(result: AuditResult, model: Candidate) -> list[str]:
    """Describe the returned model."""
    if model.kind in ("rung", "ridge", "lasso") and (model.order or 0) > 1:
        return ["Inside its products, extreme values of new rows were held to the training range."]
    said = []
    if model.kind == "blend":
        said.append(f"The blend, weighted on held-out rows, {_members(model)}.")
    prior = candidates.find(result, "prior")
    if prior is not None and model.kind in ("prior", "blend"):
        said += [*_prior(result, prior), *_derived(result, prior)]
    return said


def _prior(result: AuditResult, prior: Candidate) -> list[str]:
    """Describe the prior's form, and how it was adapted to the target."""
    route, order = prior.route or "kernel", min(prior.order or 1, len(result.predictors))
    products = f" It allowed interactions of up to {order} predictors." if order > 1 else ""
    said = [
        f"The prior was {_PRIORS[route]}.{products} Its variances were estimated by marginal "
        f"likelihood. {_OUTLIERS[route]} in fitting, and counted in full in every score."
    ]
    if route == "kernel" and result.run.scheme in ("groups", "time"):
        said.append("It had random effects for the noise that related rows share.")
    if result.recommended.loss is not None:
        said.append(_FOR_LOSS[result.recommended.loss.metric])
    elif result.run.levels:
        said.append("Its score was mapped to a probability by a logistic regression.")
    # A blend weighs the prior's forms afresh, so these weights hold only for the prior alone.
    if prior.member_weights and prior.name == result.recommended.name:
        said.append(f"It {_members(prior)}.")
    return said


def _members(model: Candidate) -> str:
    """Say which members an average holds, and with what weights."""
    used = {_MEMBERS.get(name, name): w for name, w in model.member_weights.items() if w}
    if len(used) == 1:
        return f"used only {next(iter(used))}"
    weighted = [f"{member} (weight {weight:.2f})" for member, weight in used.items()]
    return f"averaged {names.listed(weighted)}"


def _derived(result: AuditResult, prior: Candidate) -> list[str]:
    """Describe the calendar parts of dates, and the categories that were pooled."""
    kinds = {column.name: column.kind for column in result.columns}
    said = [
        f"From {column} we derived {names.listed(parts, len(parts))}."
        for column, parts in prior.derived.items()
        if kinds.get(column) == "date" and parts
    ]
    if codes := [column for column in prior.derived if kinds.get(column) == "number"]:
        said.append(f"The values of {names.listed(codes)} were also treated as category labels.")
    others = {
        column: parts for column, parts in prior.derived.items() if kinds.get(column) != "date"
    }
    if pooled := [column for column, parts in others.items() if parts != ("levels",)]:
        said.append(
            f"The many levels of {names.listed(pooled)} were represented by their partially pooled "
            "effects and frequencies, cross-fitted within the training rows."
        )
    return said


def _bounds(result: AuditResult) -> list[str]:
    """Say within what limits the predictions were kept, if any."""
    low, high = result.recommended.bounds
    if result.run.levels or math.isinf(low):
        return []
    within = f"at {low:g} or above" if math.isinf(high) else f"between {low:g} and {high:g}"
    return [f"Predictions were kept {within}."]
