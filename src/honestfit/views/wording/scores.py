"""Verdicts on predictions made elsewhere."""

from honestfit.results.scores import ScoreResult, Scores
from honestfit.views import numbers
from honestfit.views.elements import Verdict
from honestfit.views.wording import names, targets

# A difference between cor² and R² that would show in two decimals.
_VISIBLE = 0.005
# RMSE over MAE is 1.25 for normal errors, and grows as a few errors dominate.
_UNEVEN = 1.6


def title(result: ScoreResult) -> str:
    """Name the truth, count the rows, and say how they were matched."""
    rows = names.counted(result[result.best].n, "row")
    dropped = f" ({result.dropped:,} dropped)" if result.dropped else ""
    return f"Predictions of {result.truth}: {rows}{dropped}, matched by {result.matched_by}"


def headline(result: ScoreResult) -> str:
    """Give the best prediction's score, with its interval."""
    name = result.best
    scores = result[name]
    lead = " best, with" if len(result.scores) > 1 else ""
    if scores.loss is not None:
        return f"{name} scores{lead} {targets.loss_estimate(scores.loss)}."
    if scores.r2 is None:
        return names.sentence(f"R² is undefined: {scores.reasons.get('r2', 'no score')}")
    return f"{name} scores{lead} R² {numbers.estimate(scores.r2, scores.r2_low, scores.r2_high)}."


def support(result: ScoreResult) -> list[str]:
    """Return the lines under a headline in R²."""
    scores = result[result.best]
    if scores.loss is not None:
        return []
    said = [f"It misses by {numbers.amount(scores.mae)} on average."]
    if scores.r2 is not None and scores.r2 < 0:
        said.append("An R² below 0 is worse than always guessing the mean.")
    return said


def shortfall(scores: Scores) -> Verdict:
    """Say why R² falls short of the squared correlation."""
    if scores.r2 is None or scores.cor2 is None:
        cause = scores.reasons.get("cor2", "")
        return Verdict(
            "The squared correlation is undefined", cause and names.capital(names.sentence(cause))
        )
    spread, bias = scores.scale_gap or 0.0, scores.bias_gap or 0.0
    if spread + bias < _VISIBLE:
        return Verdict("R² and the squared correlation agree")
    side = "low" if scores.mean_error > 0 else "high"
    cause = f"run too {side}" if bias > spread else "have the wrong spread"
    return Verdict(
        f"R² falls short of the squared correlation: predictions {cause}",
        f"The squared correlation, {numbers.r2(scores.cor2)}, forgives a wrong level or spread. "
        f"R² loses {numbers.r2_difference(spread)} for the spread and "
        f"{numbers.r2_difference(bias)} for the level, which leaves {numbers.r2(scores.r2)}.",
    )


def comparison(result: ScoreResult) -> str:
    """Say whether the best prediction clearly beats the others."""
    name, others = result.best, result.against_best
    if undecided := [other.name for other in others if other.outcome == "undecided"]:
        return f"Whether {name} beats {names.listed(undecided, 3)} is undecided"
    if as_good := [other.name for other in others if other.outcome == "as good"]:
        verb = "is" if len(as_good) == 1 else "are"
        return f"{names.listed(as_good, 3)} {verb} as good as {name}"
    if len(others) == 1:
        return f"{name} beats {others[0].name} by {targets.margin(others[0])}"
    return f"{name} beats every other prediction"


def misses(scores: Scores, target: str) -> Verdict:
    """Describe the size of the errors, and whether a few large ones stand out."""
    heading = f"Predictions of {target} miss by {numbers.amount(scores.mae)} on average"
    detail = f"The root mean squared error is {numbers.amount(scores.rmse, scores.mae)}."
    if scores.rmse > _UNEVEN * scores.mae:
        heading += ", and some by far more"
        detail += " It is this far above the average miss because the misses are very uneven."
    return Verdict(heading, detail)


def residual_sum(scores: Scores) -> str:
    """Complete the sentence "Residuals …" with their mean."""
    if abs(scores.mean_error) <= 1e-7 * (scores.tss / scores.n) ** 0.5:
        return "sum to zero"
    return f"average {numbers.amount(scores.mean_error, figures=2)}"


def squares(scores: Scores, model: str, rows: str) -> Verdict:
    """Explain R² by the ratio of two sums of squares."""
    if scores.r2 is None:
        return Verdict("The target does not vary, so R² is undefined")
    share = scores.rss / scores.tss
    if share > 1:
        size = f"{numbers.amount(share)} times"
    else:
        size = "under 1% of" if share < 0.01 else f"{share:.0%} of"
    return Verdict(
        f"The squared misses of {model} come to {size} those of the mean",
        f"{names.capital(rows)}: {names.scaled(scores)} = 1 - RSS/TSS = "
        f"1 - {numbers.amount(scores.rss, figures=4)}/"
        f"{numbers.amount(scores.tss, figures=4)} = {numbers.r2(scores.r2)}.",
    )
