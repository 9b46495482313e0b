"""Verdicts on what lies behind an audit's headline: shrinkage, columns and rows."""

import math

from honestfit.results.audit import AuditResult, Candidate
from honestfit.results.explanation import Importance, PairContrast
from honestfit.results.scores import Difference
from honestfit.views import numbers
from honestfit.views.elements import Verdict
from honestfit.views.wording import ladder, names

# Below this loss of R², or this share of another loss, a predictor or a pair is not worth naming.
_SLIGHT = 0.0005
# A gain in R², or a share of another loss, that is not worth doubling the rows for.
_LITTLE = 0.01


def prior(result: AuditResult) -> str:
    """Say where the prior expects the target's variance to lie, or nothing without a prior."""
    fit = next((candidate for candidate in result.candidates if candidate.order_variances), None)
    if fit is None:
        return ""
    shares = {names.terms(k): share for k, share in enumerate(fit.order_variances, 1)}
    if fit.noise_variance is not None:
        shares["noise"] = fit.noise_variance
    parts = ", ".join(f"{name} {numbers.fixed(share, 3)}" for name, share in shares.items())
    return f"The prior's variance per order, as a share of the target's: {parts}."


def usual_interval(result: AuditResult) -> str:
    """Say how the headline differs from the cross-validation score that is usually quoted."""
    best, said = result.recommended, []
    if best.optimism >= _SLIGHT and best.loss is not None:
        said.append("The headline is raised a little, because its model was chosen among several.")
    elif best.optimism >= _SLIGHT:
        said.append(
            f"The headline has {numbers.r2_difference(best.optimism)} taken off, because its model "
            "was chosen among several."
        )
    if best.usual.r2_low is not None and best.loss is None:
        usual = numbers.span(best.usual.r2_low, best.usual.r2_high)
        said.append(
            f"The usual interval, the mean of the folds ± 1.96 standard errors, would be {usual}; "
            "in simulations it often misses the truth."
        )
    return " ".join(said)


def lasso_finding(fit: Candidate) -> str:
    """Name the lasso's three largest terms, as a heading."""
    if not fit.terms:
        return "The lasso keeps no term"
    return f"The lasso leans most on {names.listed(list(fit.terms)[:3])}"


def shrinkage(result: AuditResult) -> str:
    """Say which rung ridge helps most, and by how much."""
    changes = [
        (rung.order, rung.loo.r2, rung.shrunk.loo.r2)
        for rung in result.ladder
        if rung.loo and rung.shrunk and rung.loo.r2 is not None and rung.shrunk.loo.r2 is not None
    ]
    if not changes:
        return "Ridge is tuned on held-out rows"
    order, before, after = max(changes, key=lambda change: change[2] - change[1])
    if after - before < ladder.NEGLIGIBLE:
        return "A ridge penalty changes little at any order"
    return (
        f"Ridge lifts {names.terms(order)} from R² {numbers.r2(before, 2)} to "
        f"{numbers.r2(after, 2)}{names.on_scale(result.run)}"
    )


def reliance(result: AuditResult) -> Verdict:
    """Name the predictors that matter most, and say what the strongest pair means.

    Collinear predictors are named together, since each alone looks useless.
    """
    in_sets = {column for item in result.stand_ins for column in item.columns}
    alone = [item for item in result.importance if item.columns[0] not in in_sets]
    ranked = sorted((*result.stand_ins, *alone), key=lambda item: -item.cost.value)
    loss = result.recommended.loss
    used = [item for item in ranked if item.cost.value >= _SLIGHT * (loss.value if loss else 1.0)]
    if not used:
        return Verdict("No single column matters to the predictions")
    lost = ", ".join(f"{item_name(result, item)} {cost_text(result, item)}" for item in used[:3])
    measure = f"{loss.metric.upper()} added" if loss else f"R²{names.on_scale(result.run)} lost"
    said = [f"Held-out {measure} without each: {lost}."]
    if any(item in result.stand_ins for item in used[:3]):
        said.append("Columns joined by + stand in for each other.")
    if not result.shows_skill:
        return Verdict("No column is shown to help", " ".join([*said, "These may be chance."]))
    if result.strongest_pair and result.pairs[0].low > 0:
        said.append(pair_meaning(names.in_units(result.run), result.strongest_pair))
    least = used[0].cost.value / 10
    main = [item_name(result, item) for item in used[:3] if item.cost.value >= least]
    return Verdict(f"Predictions rest most on {names.listed(main)}", " ".join(said))


def cost_text(result: AuditResult, item: Importance) -> str:
    """Format an item's cost, with the decimals that suit its measure."""
    if item.loss_added is None or result.recommended.loss is None:
        return numbers.r2_difference(item.r2_lost)
    return numbers.amount(item.loss_added.value, result.recommended.loss.value)


def cost_name(result: AuditResult, item: Importance) -> str:
    """Name an item's measure of cost, for an axis or a column."""
    if item.loss_added is None:
        return f"held-out {names.scaled(result.run)} lost"
    return f"held-out {item.loss_added.metric.upper()} added"


def item_name(result: AuditResult, item: Importance, most: int = 4) -> str:
    """Name a predictor, a pair as `a:b`, or a collinear set as `a + b + c`."""
    if item not in result.stand_ins:
        return ":".join(item.columns)
    if len(item.columns) <= most:
        return " + ".join(item.columns)
    return " + ".join([*item.columns[: most - 1], f"{len(item.columns) - most + 1} more"])


def pair_meaning(target: str, pair: PairContrast) -> str:
    """Say how far one step in a predictor moves the prediction, at two values of another."""
    (first, larger), (second, smaller) = pair.changes.items()
    # The averages are over a sample of rows, so two figures are all that they support.
    digits = 1 - math.floor(math.log10(abs(larger)))

    def signed(change: float) -> str:
        rounded = round(change, digits)
        if not rounded:
            return "hardly at all"
        return ("+" if rounded > 0 else "") + numbers.amount(rounded, larger, 2)

    return (
        f"As {pair.column} goes from {pair.start} to {pair.end}, predicted {target} moves "
        f"{signed(larger)} if {pair.by} is {first}, but {signed(smaller)} if it is {second}."
    )


def more_rows(result: AuditResult) -> Verdict | None:
    """Say whether more rows would help, from the gain of their last doubling."""
    more = result.more_rows
    if more is None:
        return None
    step, loss, said = more.last_doubling, result.recommended.loss, []
    little = _LITTLE if loss is None else _LITTLE * loss.value
    error_left = 1 - (result.recommended.r2 or 0.0) > _SLIGHT
    # A model that does clearly worse on more rows was lucky on fewer, which shows nothing.
    if not error_left or (step is not None and step.high < little and step.difference > -little):
        heading = "More rows would add little"
    elif step is None or step.outcome != "better":
        heading = "It is unclear whether more rows would help"
    else:
        heading = "More rows would probably help"
    if step is not None:
        said.append(f"The last doubling of rows changed {_change(result, step)}.")
    # Without skill, or without any error left, a forecast of when a rung would win is noise.
    if more.next_order is not None and result.shows_skill and error_left:
        richer = f"An unshrunk fit with {names.terms(more.next_order)}"
        if more.rows_needed is None:
            said.append(f"{richer} shows no gain that more rows would unlock.")
        else:
            said.append(f"{richer} needs about {names.counted(more.rows_needed, 'row')} to win.")
    return Verdict(heading, " ".join(said)) if said else None


def _change(result: AuditResult, gain: Difference) -> str:
    """Name the score, and say how far a gain moved it. A gain lowers a loss."""
    if (loss := result.recommended.loss) is None:
        ends = f"{numbers.r2_difference(gain.low)} to {numbers.r2_difference(gain.high)}"
        size = numbers.r2_difference(gain.difference, signed=True)
        return f"R²{names.on_scale(result.run)} by {size} ({ends})"
    rise = gain.reversed()
    size, low, high = (
        numbers.amount(value, loss.value) for value in (rise.difference, rise.low, rise.high)
    )
    return f"{loss.metric.upper()} by {size} ({low} to {high})"
