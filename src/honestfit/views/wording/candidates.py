"""The names of an audit's candidates, and how each stands against the returned model."""

from collections import defaultdict

from honestfit.results.audit import AuditResult, Candidate
from honestfit.results.ladder import LadderResult
from honestfit.views.elements import Verdict
from honestfit.views.wording import names, targets


def find(result: AuditResult, name: str | None) -> Candidate | None:
    """Return the candidate with this name, or None if the audit has none."""
    return next((candidate for candidate in result.candidates if candidate.name == name), None)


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
    return "use this" if result.shows_skill and not result.recommended.asked_for else "returned"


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


def comparison(result: AuditResult) -> Verdict:
    """Say whether any candidate beat or matched the returned model."""
    model = result.recommended.label
    if result.returned.kind == "formula":
        model = "your formula"
    by_standing: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in result.candidates:
        by_standing[standing(result, candidate)].append(candidate)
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
