"""Verdicts on the recommended model."""

from honestfit.phrases import as_flags
from honestfit.results.audit import AuditResult, Candidate, Recommended, beat_the_mean
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import Difference
from honestfit.views import numbers
from honestfit.views.blocks import Verdict
from honestfit.views.wording import job, names, targets

_DESCRIPTIONS = {
    "prior": "curves and interactions, shrunk to what the rows support",
    "blend": "a weighted average of the prior and more flexible models",
}
_ROUNDING = 5e-4  # a difference of R² that would print as 0


def chosen(result: AuditResult) -> Candidate:
    """Return the candidate that the audit returned."""
    return result.candidate(result.recommended.name)


def find(result: AuditResult, name: str | None) -> Candidate | None:
    """Return the candidate with this name, or None if the audit has none."""
    return next((candidate for candidate in result.candidates if candidate.name == name), None)


def shows_skill(result: AuditResult) -> bool:
    """Say whether the headline's interval, or else the paired test, puts it above the mean."""
    if result.recommended.loss is not None:
        return beat_the_mean(result.recommended, result.candidates)
    low = result.recommended.r2_low
    return low is not None and (low > 0 or beat_the_mean(result.recommended, result.candidates))


def headline(result: AuditResult) -> str:
    """Say what score to expect on new rows, with its interval."""
    best = result.recommended
    if best.loss is not None:
        return targets.loss_headline(result, best.loss)
    if best.r2 is None:
        return names.sentence(f"R² on new rows is undefined: {best.reasons.get('r2', 'no score')}")
    digits = numbers.digits_between(best.r2_low, best.r2_high)
    said = f"Expect R² {numbers.r2(best.r2, digits)}{names.on_scale(result.run)}"
    said += f"{' on' if result.run.scale == 'original' else ' for'} {names.new_rows(result.run)}"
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
    model, mean = chosen(result), find(result, "mean")
    units = f", in the units of {result.run.target}" if model.cv.original else ""
    miss = (model.cv.original or model.cv).mae
    said = f"Predictions miss by {numbers.amount(miss)} on average{units}"
    if mean is None or mean is model:
        return said + "."
    baseline = numbers.amount((mean.cv.original or mean.cv).mae)
    return f"{said}; always guessing {mean.label} misses by {baseline}."


def advice(result: AuditResult) -> str:
    """Say which model to use, what it is, and how it stands against the ones that matter."""
    model, best, constant = chosen(result), result.recommended, targets.baseline(result)
    if model.kind == "mean" and not best.asked_for:
        return f"No model did better than guessing {constant}, so {constant} is what is returned."
    if best.r2_low is not None and not shows_skill(result) and not best.asked_for:
        doubt = f"These rows do not show that {best.label}, the model returned, beats {constant}."
        return " ".join([doubt, *_better_rivals(result)])
    what = f" ({_DESCRIPTIONS[model.kind]})" if model.kind in _DESCRIPTIONS else ""
    if model.kind == "estimator":
        said = [f"That is the score of {best.label}, refitted whole in every fold."]
    elif best.asked_for:
        said = [f"That is the score of {best.label}{what}, which you asked for."]
    else:
        said = [f"Use {best.label}{what}."]
    if best.loss is None and shows_skill(result) and (best.r2_low or 0.0) <= 0:
        said.append("It beat the mean on these rows, but how well it does on others is uncertain.")
    said += _against_baselines(result)
    return " ".join([*said, *(_better_rivals(result) or _simpler_model(result))])


def _margin(result: AuditResult, versus: Difference) -> str:
    scale = names.on_scale(result.run) if versus.metric == "r2" else ""
    return targets.margin(versus) + scale


def _baselines(result: AuditResult) -> list[str]:
    return ["rung 1", "prior"] if chosen(result).kind == "blend" else ["rung 1"]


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
    if (lead := _leader(formulas)) is not None and lead.difference > _ROUNDING:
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
    differences = filter(None, (each.versus_recommended for each in candidates))
    return max(differences, key=lambda versus: versus.difference, default=None)


def _simpler_model(result: AuditResult) -> list[str]:
    simpler = find(result, result.recommended.simpler_tie)
    if simpler is None or simpler.name in ("rung 1", "prior") or result.recommended.asked_for:
        return []
    return [f"A simpler model is as good: {simpler.label}."]


def label_of(result: LadderResult, name: str) -> str:
    """Return the label of a model that a paired difference names."""
    found = find(result, name) if isinstance(result, AuditResult) else None
    return name if found is None else short_label(found)


def short_label(candidate: Candidate) -> str:
    """Return a candidate's label in a form that fits a table or an axis."""
    if candidate.kind == "formula":
        return candidate.label
    label = candidate.label.removeprefix("the ")
    return label.replace("unshrunk regression with", "unshrunk").replace(" on the ", " on ")


def standing(result: AuditResult, candidate: Candidate) -> str:
    """Say in a word or two how a candidate stands against the returned model."""
    if candidate.name != result.recommended.name:
        versus = candidate.versus_recommended
        return "" if versus is None else versus.outcome
    if candidate.kind == "estimator":
        return "yours"
    if result.recommended.asked_for:
        return "returned"
    return "use this" if shows_skill(result) else "returned"


def loss(result: AuditResult, candidate: Candidate) -> float:
    """Return the held-out loss by which the candidates are ranked."""
    return candidate.cv.under(result.metric) or 0.0


def leading(result: AuditResult) -> list[Candidate]:
    """Return the baselines, the best candidate of each kind, and any that the verdict names."""
    named = {"rung 1", result.recommended.name, result.recommended.simpler_tie}
    named.update(each.name for each in result.candidates if each.kind == "formula")
    for kind in {candidate.kind for candidate in result.candidates}:
        alike = [candidate for candidate in result.candidates if candidate.kind == kind]
        named.add(min(alike, key=lambda candidate: loss(result, candidate)).name)
    return [candidate for candidate in result.candidates if candidate.name in named]


def candidates(result: AuditResult) -> Verdict:
    """Say whether any candidate beat or matched the returned model."""
    model = result.recommended.label
    if chosen(result).kind == "formula":
        model = "your formula"
    by_standing: dict[str, list[Candidate]] = {"better": [], "as good": [], "undecided": []}
    for candidate in result.candidates:
        by_standing.get(standing(result, candidate), []).append(candidate)
    if better := by_standing["better"]:
        winner = min(better, key=lambda candidate: loss(result, candidate))
        rival = f"your formula {winner.label}" if winner.kind == "formula" else winner.label
        heading = f"{rival} did better than {model}"
    elif as_good := len(by_standing["as good"]):
        heading = f"Nothing beats {model}; {_models_are(as_good)} as good"
    elif undecided := len(by_standing["undecided"]):
        heading = f"Nothing beats {model}; {_models_are(undecided)} undecided"
    else:
        heading = f"{model} did better than every other candidate"
    detail = (
        f"All are scored on the same {result.folds} folds, with tuning redone in each. "
        f"{targets.outcomes(result)} Unlike the ladder's rungs, "
        "these regressions rein in extreme values before multiplying them, so scores can differ."
    )
    return Verdict(names.capital(heading), detail)


def what_to_quote(result: AuditResult) -> str:
    """Say which of the held-out scores on the page is the one to report."""
    measure = "R²" if result.recommended.loss is None else targets.measure(result)
    allows = "" if result.recommended.asked_for else ", which allows for the choice among these"
    return f"Quote the {measure} at the top{allows}; the tables only compare models."


def _models_are(count: int) -> str:
    return "one model is" if count == 1 else f"{count} models are"
