"""Sentences that depend on the kind of target, or on the loss that was asked for."""

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import AS_GOOD_MARGIN, AS_GOOD_SHARE, Difference, LossEstimate
from honestfit.views import numbers
from honestfit.views.elements import Verdict
from honestfit.views.wording import names

_WELL_CALIBRATED = 0.9, 1.1  # slopes


def measure(result: AuditResult) -> str:
    """Name the score in which the candidates are compared."""
    loss = result.recommended.loss
    return names.scaled(result.run) if loss is None else loss.metric.upper()


def baseline(result: AuditResult) -> str:
    """Name the constant that a model must beat, such as "the mean" or "the median"."""
    return next((each.label for each in result.candidates if each.kind == "mean"), "the mean")


def outcomes(result: LadderResult) -> str:
    """Explain the words for a paired difference, in the score that the models are judged by."""
    within = str(AS_GOOD_MARGIN)
    if isinstance(result, AuditResult) and result.recommended.loss is not None:
        within = f"{AS_GOOD_SHARE:.0%} of the {measure(result)}"
    return (
        'A difference whose 95% interval holds 0 is "as good" if that interval lies within '
        f'±{within}, and "undecided" if it is wider.'
    )


def loss_estimate(loss: LossEstimate) -> str:
    """Return a loss with its name and its interval, such as "MAE 168 (95% interval 150 to 190)"."""
    return f"{_loss(loss)}{_loss_interval(loss)}"


def _loss(loss: LossEstimate) -> str:
    return f"{loss.metric.upper()} {numbers.amount(loss.value)}"


def _loss_interval(loss: LossEstimate) -> str:
    if loss.low is None or loss.high is None:
        return ""
    low, high = (numbers.amount(end, loss.value) for end in (loss.low, loss.high))
    return f" (95% interval {low} to {high})"


def margin(versus: Difference) -> str:
    """Return the size of a win, whichever side won, such as "0.11 (0.08 to 0.14)"."""
    won = versus if versus.difference > 0 else versus.reversed()
    ends = won.difference, won.low, won.high
    if won.metric != "r2":
        size, low, high = (numbers.amount(end, won.difference, 2) for end in ends)
        return f"{size} ({low} to {high}) in {won.metric.upper()}"
    # A third decimal keeps a lower end that is near 0 from reading as 0.
    digits = max(numbers.digits_between(won.low, won.high), 3 if abs(won.low) < 0.005 else 2)
    size, low, high = (numbers.r2_difference(end, digits) for end in ends)
    return f"{size} ({low} to {high})"


def loss_headline(result: AuditResult, loss: LossEstimate) -> str:
    """Say what MAE or RMSLE to expect on new rows, with its interval."""
    return f"Expect {_loss(loss)} on {names.new_rows(result.run)}{_loss_interval(loss)}."


def loss_support(result: AuditResult, loss: LossEstimate) -> list[str]:
    """Return the lines under a headline in MAE or RMSLE: the constant, R² and any test rows."""
    best, name, said = result.recommended, loss.metric.upper(), []
    if best.name != "mean":
        constant = numbers.amount(result.candidate("mean").metric, loss.value)
        said.append(f"Always guessing {baseline(result)} has {name} {constant}.")
    r2 = numbers.estimate(best.r2, best.r2_low, best.r2_high) + names.on_scale(result.run)
    said.append(f"R², which rewards predicting the mean instead, is {r2}.")
    if best.test is not None:
        said.append(
            f"On the {names.counted(best.test.n, 'test row')}, which played no part in any choice, "
            f"{name} is {numbers.amount(best.test.under(loss.metric), loss.value)}."
        )
    return said


def in_units(result: AuditResult) -> list[str]:
    """Under a transform, say what predictions are in the user's units, and how they score there."""
    best, run = result.recommended, result.run
    scores = result.returned.cv.original
    if best.original is None or scores is None:
        return []
    expected = numbers.estimate(best.original.r2, best.original.r2_low, best.original.r2_high)
    if scores.rmsle is not None:
        expected += f" and RMSLE {numbers.amount(scores.rmsle)}"
    medians = "medians, not means" if run.scale == "log" else "nearer medians than means"
    return [f"In the units of {run.target}, predictions are {medians}: expect R² {expected}."]


def probabilities(result: AuditResult) -> str:
    """For a two-level target, say what is predicted, and how well it ranks and is calibrated."""
    best, (no, yes) = result.recommended, result.run.levels
    said = (
        f"Predictions are the probability that {result.run.target} is {yes} rather than {no}, so "
        "R² is the Brier skill."
    )
    if best.auc is not None:
        said += f" AUC is {numbers.r2(best.auc, 2)}"
        if best.calibration_slope is not None:
            said += f", and the calibration slope {numbers.fixed(best.calibration_slope, 2)}"
            said += " (ideally 1)"
    return names.sentence(said)


def calibration(result: AuditResult) -> Verdict:
    """Say whether held-out predictions spread as widely as they should."""
    best = result.recommended
    slope = best.calibration_slope
    assert slope is not None
    if slope < _WELL_CALIBRATED[0]:
        heading = "Held-out predictions were more extreme than the outcomes"
    elif slope > _WELL_CALIBRATED[1]:
        heading = "Held-out predictions were more cautious than the outcomes"
    else:
        heading = "Held-out predictions spread as widely as they should"
    scale = " on the scale of log odds" if result.run.levels else names.on_scale(result.run)
    detail = (
        f"The calibration slope is {numbers.fixed(slope, 2)} and the intercept "
        f"{numbers.amount(best.calibration_intercept, figures=2)}{scale}; 1 and 0 are ideal"
    )
    if best.loss is not None:
        detail += f" for a mean, which a model fitted for {best.loss.metric.upper()} does not seek"
    return Verdict(heading, names.sentence(detail))
