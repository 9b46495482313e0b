"""Verdicts on predictions made elsewhere."""

from honestfit.results.scores import ScoreResult, Scores
from honestfit.views import numbers
from honestfit.views.blocks import Verdict
from honestfit.views.wording import ladder, names

# A gap between cor² and R² that would show in two decimals.
_VISIBLE = 0.005


def best(result: ScoreResult) -> str:
    return min(result.scores, key=lambda name: result[name].mse)


def title(result: ScoreResult) -> str:
    rows = names.counted(result[best(result)].n, "row")
    dropped = f" ({result.dropped:,} dropped)" if result.dropped else ""
    return f"Predictions of {result.truth}: {rows}{dropped}, matched by {result.matched_by}"


def headline(result: ScoreResult) -> str:
    name = best(result)
    scores = result[name]
    if scores.r2 is None:
        return names.sentence(f"R² is undefined: {scores.reasons.get('r2', 'no score')}")
    lead = " best, with" if len(result.scores) > 1 else ""
    return f"{name} scores{lead} R² {numbers.estimate(scores.r2, scores.r2_low, scores.r2_high)}."


def support(result: ScoreResult) -> list[str]:
    scores = result[best(result)]
    said = [f"It misses by {numbers.amount(scores.mae)} on average."]
    if scores.r2 is not None and scores.r2 < 0:
        said.append("An R² below 0 is worse than always guessing the mean.")
    return said


def gap(scores: Scores) -> Verdict:
    """Why R² falls short of the squared correlation."""
    if scores.r2 is None or scores.cor2 is None:
        cause = scores.reasons.get("cor2", "")
        return Verdict("The squared correlation is undefined", cause and names.sentence(cause))
    spread, bias = scores.scale_gap or 0.0, scores.bias_gap or 0.0
    if spread + bias < _VISIBLE:
        return Verdict("R² and the squared correlation agree")
    side = "low" if scores.mean_error > 0 else "high"
    cause = f"run too {side}" if bias > spread else "have the wrong spread"
    return Verdict(
        f"R² falls short of the squared correlation: predictions {cause}",
        f"The squared correlation, {numbers.r2(scores.cor2)}, forgives a wrong level or spread. "
        f"R² loses {numbers.gap(spread)} for the spread and {numbers.gap(bias)} for the level, "
        f"which leaves {numbers.r2(scores.r2)}.",
    )


def comparison(result: ScoreResult) -> str:
    name = best(result)
    own = [d for d in result.differences if name in (d.name, d.against)]
    if ties := [d.against if d.name == name else d.name for d in own if d.tie]:
        return f"{name} ties with {names.listed(ties, 3)}"
    if len(own) == 1:
        other = own[0].against if own[0].name == name else own[0].name
        return f"{name} beats {other} by {ladder.margin(own[0])}"
    return f"{name} beats every other prediction"


def squares(scores: Scores, rows: str) -> Verdict:
    """R² as the ratio of two sums of squares."""
    if scores.r2 is None:
        return Verdict("The target does not vary, so R² is undefined")
    share = scores.rss / scores.tss
    if share > 1:
        size = f"{numbers.amount(share)} times"
    else:
        size = "under 1% of" if share < 0.01 else f"{share:.0%} of"
    return Verdict(
        f"On {rows}, squared misses come to {size} those of the mean",
        f"R² = 1 - RSS/TSS = 1 - {numbers.amount(scores.rss, figures=4)}/"
        f"{numbers.amount(scores.tss, figures=4)} = {numbers.r2(scores.r2)}.",
    )
