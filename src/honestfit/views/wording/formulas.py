"""Verdicts on the user's formulas, their steps and their simple slopes."""

from honestfit.results.formulas import FormulaFit, Moderation, SimpleSlope, Step
from honestfit.results.ladder import LadderResult
from honestfit.views import numbers
from honestfit.views.elements import Verdict
from honestfit.views.text import shorten_apart
from honestfit.views.wording import names, targets

SIGNIFICANT = 0.05
_MOST_TERMS_NAMED = 8
RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio"}
MODELS = {"gaussian": "linear", "binomial": "logistic", "poisson": "Poisson"}
REAL_BUT_SMALL = "An effect can be real and still add little to prediction."


def formula(result: LadderResult, fit: FormulaFit) -> Verdict:
    """Say what a formula scores on new rows and on its own."""
    assert fit.train is not None
    scale, size = names.on_scale(result.run), names.counted(fit.n_coefficients, "coefficient")
    own = numbers.r2(fit.train.r2) + scale
    if fit.loss is not None:
        own = numbers.amount(fit.train.under(fit.loss.metric), fit.loss.value)
    said = [f"With {size}, it scores {own} on its own rows."]
    if fit.r2_uncentred is not None:
        said.append(
            "It has no intercept, so R would print the uncentred "
            f"{numbers.r2(fit.r2_uncentred)}, which cannot be compared with these."
        )
    if fit.r2 is None:
        cause = names.sentence(fit.reasons.get("r2", "It has no held-out R²"))
        return Verdict(fit.formula, " ".join([*said, cause]))
    if fit.loss is None:
        shown = f"R² {numbers.r2(fit.r2, numbers.digits_between(fit.r2_low, fit.r2_high))}{scale}"
        expected = f"R² {numbers.estimate(fit.r2, fit.r2_low, fit.r2_high)}{scale}"
    else:
        shown = f"{fit.loss.metric.upper()} {numbers.amount(fit.loss.value)}"
        expected = targets.loss_estimate(fit.loss)
    rows = "for" if scale and fit.loss is None else "on"
    said.insert(0, f"Expect {expected} {rows} {names.new_rows(result.run)}.")
    name = short_name(result, fit)
    if name != fit.formula:
        said.append(f"In full, it is {fit.formula}")
    if _step_number(result, fit):
        name = names.capital(name)
    return Verdict(f"{name} scores {shown} {rows} new rows", " ".join(said))


def short_name(result: LadderResult, fit: FormulaFit) -> str:
    """Name a formula in a heading or a narrow column: by its step, or by its text."""
    if number := _step_number(result, fit):
        return f"step {number}"
    texts = [each.formula for each in result.formulas]
    return shorten_apart(texts, 44)[texts.index(fit.formula)]


def _step_number(result: LadderResult, fit: FormulaFit) -> int:
    """Return how many steps lead from the base to this formula, which is 0 if it is no step."""
    texts = [step.formula for step in result.steps]
    return texts.index(fit.formula) if fit.formula in texts else 0


def complete_rows(result: LadderResult) -> str:
    """Say how many rows the formulas' gaps cost. It is empty if they cost none."""
    lost = result.rows.dropped.get("a missing predictor")
    if not lost or not result.formulas:
        return ""
    needed = result.run.complete_in
    with_gaps = [column.name for column in result.columns if column.gaps and column.name in needed]
    return (
        f"Every model here uses the {result.rows.used:,} complete rows; gaps in "
        f"{names.listed(with_gaps or needed, 4)} cost {names.counted(lost, 'row')}."
    )


def linear_predictor(result: LadderResult, fit: FormulaFit) -> str:
    """Name what the coefficients add up to."""
    if fit.family == "binomial":
        return f"the log odds of {event(result)}"
    if fit.family == "poisson":
        return f"the log of the mean of {result.run.target}"
    return names.target(result.run)


def event(result: LadderResult) -> str:
    """Name the outcome whose probability is predicted, such as "lift = yes"."""
    run = result.run
    return f"{run.target} = {run.levels[1]}" if run.levels else run.target


def coefficient_notes(result: LadderResult, fit: FormulaFit) -> list[str]:
    """Explain the scale of the coefficients, and any that have no error."""
    notes = []
    if fit.family != "gaussian" or result.run.scale != "original":
        notes.append(f"Coefficients predict {linear_predictor(result, fit)}.")
    unknown = (row for row in fit.coefficients if row.robust_se is None)
    causes = [row.reasons.get("robust_se", "the rows cannot identify this term") for row in unknown]
    if causes:
        notes.append(f"n/a: {', or '.join(dict.fromkeys(causes))}.")
    if fit.rank is not None and fit.rank < min(fit.n_coefficients, result.rows.train):
        spare = names.counted(fit.n_coefficients - fit.rank, "column")
        notes.append(f"The formula has {spare} too many: a sum of others, or 0 on every row.")
    return notes


def added(result: LadderResult, number: int) -> str:
    """Return the terms that a step adds: as they were typed, if that was after the step before."""
    step, before = result.steps[number], result.steps[number - 1]
    start = f"{before.formula.rstrip()} + "
    if step.formula.startswith(start):
        return step.formula.removeprefix(start)
    if len(step.adds) > _MOST_TERMS_NAMED:
        return f"{step.adds[0]} and {len(step.adds) - 1:,} more terms"
    return " + ".join(step.adds) or "nothing"


def last(result: LadderResult) -> FormulaFit:
    """Return the last step, or else the last formula."""
    text = result.steps[-1].formula if result.steps else result.formulas[-1].formula
    return next(fit for fit in result.formulas if fit.formula == text)


def steps(result: LadderResult) -> Verdict:
    """Say which steps pass their test, and which predict better."""
    later = result.steps[1:]
    passed = sum(_passes(step) for step in later)
    better = sum(step.held_out is not None and step.held_out.outcome == "better" for step in later)
    if len(later) == 1:
        heading = _one_step(later[0])
    elif passed == better == len(later):
        heading = "Every step passes the test and clearly predicts better"
    else:
        passing = f"{passed} pass" if passed > 1 else f"{passed or 'none'} passes"
        predicting = "predict" if better > 1 else "predicts"
        heading = f"Of {len(later)} steps, {passing} the test and "
        heading += f"{better or 'none'} clearly {predicting} better"
    detail = (
        f"Each step is compared with the one above it, on the same {later[0].n:,} rows. F and p "
        f"are a Wald test with {last(result).errors} errors."
    )
    return Verdict(heading, detail)


def _passes(step: Step) -> bool:
    """Say whether the Wald test rejects, and the cluster jackknife too if there is one."""
    return _wald_rejects(step) and (step.p_jackknife or 0.0) < SIGNIFICANT


def _wald_rejects(step: Step) -> bool:
    return step.p_value is not None and step.p_value < SIGNIFICANT


def _one_step(step: Step) -> str:
    """Say in a heading what a lone step's test and held-out rows show."""
    if step.p_value is None:
        tested = "The added terms cannot be tested"
    elif _passes(step):
        tested = f"The added terms matter ({p_value(step.p_value)})"
    elif step.p_jackknife is not None and _wald_rejects(step):
        tested = f"The added terms show no clear effect (jackknife {p_value(step.p_jackknife)})"
    else:
        tested = f"The added terms show no clear effect ({p_value(step.p_value)})"
    if step.held_out is None:
        return tested
    outcomes = {
        "better": "predictions improve",
        "worse": "predictions get worse",
        "as good": "predictions hardly change",
        "undecided": "any gain on new rows is undecided",
    }
    return f"{tested}; {outcomes[step.held_out.outcome]}"


def step_notes(result: LadderResult) -> list[str]:
    """Explain a test that disagrees with the held-out rows, and any that is missing."""
    later, notes = result.steps[1:], []
    if any(_passes(s) and s.held_out and s.held_out.outcome != "better" for s in later):
        notes.append(REAL_BUT_SMALL)
    for number, step in enumerate(later, 1):
        if step.p_jackknife is not None and _wald_rejects(step) and not _passes(step):
            notes.append(
                f"Step {number} fails the jackknife over groups "
                f"({p_value(step.p_jackknife)}), which is the safer test with few groups."
            )
    causes = dict.fromkeys(step.reasons["f"] for step in later if "f" in step.reasons)
    return [*notes, *(f"n/a: {cause}." for cause in causes)]


def p_value(value: float) -> str:
    """Format a p-value for a sentence, as "p = 0.012" or "p < 0.001"."""
    shown = numbers.p_value(value)
    return f"p < {shown[1:]}" if shown.startswith("<") else f"p = {shown}"


def degrees(step: Step) -> str:
    """Return a test's degrees of freedom, such as "2, 197"."""
    if step.df2 is None:
        return numbers.MISSING if step.f is None else f"{step.df1}, inf"
    return f"{step.df1}, {step.df2:.{0 if step.df2 % 1 == 0 else 1}f}"


def setting(slope: SimpleSlope) -> str:
    """Say where a slope's moderators are held, such as "age = 41.2, sex = female"."""
    return ", ".join(
        f"{name} = {value if isinstance(value, str) else numbers.amount(value).removesuffix('.00')}"
        for name, value in slope.at.items()
    )


def moderation(found: Moderation) -> str:
    """Give the range of a product's simple slopes."""
    estimates = [slope.estimate for slope in found.slopes]
    low, high = numbers.amount(min(estimates)), numbers.amount(max(estimates))
    moderators = names.listed(list(found.slopes[0].at))
    terms = {slope.term for slope in found.slopes}
    effect = terms.pop() if len(terms) == 1 else found.column
    return f"The estimated effect of {effect} runs from {low} to {high} across {moderators}"
