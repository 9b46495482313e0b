"""An audit's headline, and its advice on which model to use."""

from honestfit.phrases import as_flags
from honestfit.results.audit import AuditResult, Candidate, Recommended
from honestfit.results.scores import Difference
from honestfit.views import numbers
from honestfit.views.wording import job, names, targets
from honestfit.views.wording.candidates import find, standing

_DESCRIPTIONS = {
    "prior": "curves and interactions, shrunk to what the rows support",
    "blend": "a weighted average of the prior and more flexible models",
}
_ROUNDING = 5e-4  # a difference of R² that would print as 0, or that share of another loss


def headline(result: AuditResult) -> str:
    """Say what score to expect on new rows, with its interval."""
    best = result.recommended
    if best.loss is not None:
        return targets.loss_headline(result, best.loss)
    if best.r2 is None:
        return names.sentence(f"R² on new rows is undefined: {best.reasons.get('r2', 'no score')}")
    digits = numbers.digits_between(best.r2_low, best.r2_high)
    scale, rows = names.on_scale(result.run), names.new_rows(result.run)
    said = f"Expect R² {numbers.r2(best.r2, digits)}{scale} {'for' if scale else 'on'} {rows}"
    if best.r2_low is None or best.r2_high is None:
        return names.sentence(
            f"{said}, with no interval: {best.reasons.get('r2_low', 'undefined')}"
        )
    return f"{said} (95% interval {numbers.span(best.r2_low, best.r2_high, digits)})."


def support(result: AuditResult) -> list[str]:
    """Return the lines under the headline: other scales, the mean error, test rows and advice."""
    best, run = result.recommended, result.run
    said = other_rows(best)
    if job.alarms(result) and not said:
        said.append("That figure may mislead until each alarm above is settled.")
    if best.loss is not None:
        return [*said, *targets.loss_support(result, best.loss), advice(result)]
    said += targets.in_units(result)
    said.append(targets.probabilities(result) if run.levels else misses(result))
    if best.test is not None:
        line = f"On the {names.counted(best.test.n, 'test row')}, which played no part in any "
        line += f"choice, R² is {numbers.r2(best.test.r2, 2)}{names.on_scale(run)}"
        if best.test.original is not None:
            line += f" and {numbers.r2(best.test.original.r2, 2)} in the units of {run.target}"
        said.append(line + ".")
    return [*said, advice(result)]


def other_rows(best: Recommended) -> list[str]:
    """Give the R² under the other view of related rows, and say when that one applies."""
    if best.r2_if_independent is not None:
        return [
            "If new rows will have relatives in this table, as when a competition's test rows are "
            f"a shuffle, expect {numbers.r2(best.r2_if_independent, 2)} and add --independent."
        ]
    if (new := best.new_groups) is not None:
        estimate = numbers.estimate(new.r2, new.r2_low, new.r2_high)
        return [f"That is for a known {new.column}. For a new {new.column}, expect R² {estimate}."]
    return []


def misses(result: AuditResult) -> str:
    """Compare the returned model's mean absolute error with that of a constant."""
    model, mean = result.returned, find(result, "mean")
    units = f", in the units of {result.run.target}" if model.cv.original else ""
    miss = (model.cv.original or model.cv).mae
    said = f"Predictions miss by {numbers.amount(miss)} on average{units}"
    if mean is None or mean is model:
        return said + "."
    baseline = numbers.amount((mean.cv.original or mean.cv).mae)
    return f"{said}; always guessing {mean.label} misses by {baseline}."


def advice(result: AuditResult) -> str:
    """Say which model to use, what it is, and how it stands against the ones that matter."""
    model, best, constant = result.returned, result.recommended, targets.baseline(result)
    if model.kind == "mean" and not best.asked_for:
        return f"No model did better than guessing {constant}, so {constant} is what is returned."
    if best.r2_low is not None and not result.shows_skill and not best.asked_for:
        doubt = f"These rows do not show that {best.label}, the model returned, beats {constant}."
        return " ".join([doubt, *_better_rivals(result)])
    what = f" ({_DESCRIPTIONS[model.kind]})" if model.kind in _DESCRIPTIONS else ""
    if model.kind == "estimator":
        said = [f"That is the score of {best.label}, refitted whole in every fold."]
    elif best.asked_for:
        said = [f"That is the score of {best.label}{what}, which you asked for."]
    else:
        said = [f"Use {best.label}{what}."]
    if best.loss is None and result.shows_skill and (best.r2_low or 0.0) <= 0:
        said.append("It beat the mean on these rows, but how well it does on others is uncertain.")
    said += _against_baselines(result)
    return " ".join([*said, *(_better_rivals(result) or _simpler_model(result))])


def _margin(result: AuditResult, versus: Difference) -> str:
    scale = names.on_scale(result.run) if versus.metric == "r2" else ""
    return targets.margin(versus) + scale


def _baselines(result: AuditResult) -> list[str]:
    """Name the candidates that the advice always compares the returned model with."""
    return ["rung 1", "prior"] if result.returned.kind == "blend" else ["rung 1"]


def _against_baselines(result: AuditResult) -> list[str]:
    """Compare the returned model with plain regression, and a blend with the prior too."""
    said = []
    for baseline in filter(None, (find(result, name) for name in _baselines(result))):
        if (versus := baseline.versus_recommended) is None:
            continue
        if versus.outcome == "as good":
            said.append(f"{names.capital(baseline.label)} is as good.")
        elif versus.outcome == "undecided":
            said.append(f"Whether it beats {baseline.label} is undecided.")
        else:
            verb = "beats" if versus.outcome == "worse" else "trails"
            said.append(f"It {verb} {baseline.label} by {_margin(result, versus)}.")
    return said


def _better_rivals(result: AuditResult) -> list[str]:
    """Name the user's best formula if it scored higher, and any model that clearly did."""
    best, said = result.recommended, []
    with_rows = find(result, best.better_with_rows)
    if with_rows is not None and (versus := with_rows.versus_recommended) is not None:
        said.append(
            f"With --with-rows, the file would hold {with_rows.label} and the training rows, for "
            f"a gain of {_margin(result, versus)}."
        )
    formulas = [each for each in result.candidates if each.kind == "formula"]
    if (lead := _leader(formulas)) is not None and lead.difference > _ROUNDING * lead.unit:
        verb = "did better" if lead.outcome == "better" else "scored higher"
        said.append(
            f"Your formula {lead.name} {verb}, by {_margin(result, lead)}; --use returns it."
        )
    others = [
        each for each in result.candidates if each.kind != "formula" and each is not with_rows
    ]
    lead = _leader([each for each in others if standing(result, each) == "better"])
    if lead is not None and lead.name not in _baselines(result):
        rival = names.capital(result.candidate(lead.name).label)
        said.append(f"{rival} did better, by {_margin(result, lead)}.")
    if lead is not None and not best.asked_for and with_rows is None:
        use = as_flags("--use", [lead.name])
        said.append(f"That lead may not hold on new rows; {use} returns it all the same.")
    return said


def _leader(candidates: list[Candidate]) -> Difference | None:
    """Return the largest gain of any of these over the returned model."""
    differences = filter(None, (each.versus_recommended for each in candidates))
    return max(differences, key=lambda versus: versus.difference, default=None)


def _simpler_model(result: AuditResult) -> list[str]:
    """Name a simpler model that is as good, unless the advice already has."""
    simpler = find(result, result.recommended.simpler_tie)
    if simpler is None or simpler.name in ("rung 1", "prior") or result.recommended.asked_for:
        return []
    return [f"A simpler model is as good: {simpler.label}."]
