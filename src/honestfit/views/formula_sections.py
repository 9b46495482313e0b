"""What the summary and the report say of the user's formulas."""

from honestfit.results.audit import AuditResult
from honestfit.results.formulas import FormulaFit
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import Difference
from honestfit.views.elements import Element, Text
from honestfit.views.sections import small_print, texts
from honestfit.views.tabulation import formulas as tables
from honestfit.views.wording import formulas, names, targets

_BRIEF_TERMS, _FULL_TERMS, _BRIEF_SLOPES = 40, 300, 8
_SIZES = (
    "std. is the coefficient when numbers are z-scores, and VIF is its variance inflation factor."
)


def in_brief(result: LadderResult) -> list[Element]:
    """Return the steps, with the last of them in detail, and every formula that is no step."""
    earlier = {step.formula for step in result.steps[:-1]}
    elements = [*texts([formulas.complete_rows(result)], "aside"), *_steps(result)]
    for fit in result.formulas:
        if fit.formula in earlier:
            continue
        elements += formulas.formula(result, fit).elements()
        if result.rows.test or result.run.scale != "original":
            elements.append(tables.scores(result, fit))
        elements += _coefficients(result, fit, _BRIEF_TERMS, sizes=fit.family == "gaussian")
        slopes = fit.simple_slopes
        if 0 < len(slopes) <= _BRIEF_SLOPES:
            elements.append(tables.slopes(fit, slopes))
        elements += _differences(result, fit, _leading(result, _beyond_steps(result, fit)))
    return elements


def in_full(result: LadderResult) -> list[Element]:
    """Return the steps, and then every formula in detail."""
    elements = [*texts([formulas.complete_rows(result)]), *_steps(result)]
    for fit in result.formulas:
        elements += [*formulas.formula(result, fit).elements(), tables.scores(result, fit)]
        elements += _coefficients(result, fit, _FULL_TERMS, sizes=True)
        for found in fit.moderation:
            elements += [Text(f"{formulas.moderation(found)}."), tables.slopes(fit, found.slopes)]
        elements += _differences(result, fit, _beyond_steps(result, fit))
    return [*elements, *small_print([_SIZES, targets.outcomes(result)])] if elements else []


def _steps(result: LadderResult) -> list[Element]:
    if not result.steps:
        return []
    notes = small_print(formulas.step_notes(result))
    return [*formulas.steps(result).elements(), tables.steps(result), *notes]


def _coefficients(result: LadderResult, fit: FormulaFit, most: int, sizes: bool) -> list[Element]:
    notes = formulas.coefficient_notes(result, fit)
    if (hidden := len(fit.coefficients) - most) > 0:
        notes.append(f"--json also lists the other {names.counted(hidden, 'term')}.")
    return [tables.coefficients(fit, most, sizes=sizes), *small_print(notes)]


def _differences(result: LadderResult, fit: FormulaFit, shown: list[Difference]) -> list[Element]:
    return [tables.differences(result, fit, shown)] if shown else []


def _beyond_steps(result: LadderResult, fit: FormulaFit) -> list[Difference]:
    """Leave out the comparisons between steps, which have their own table."""
    steps = {step.formula for step in result.steps}
    return [each for each in fit.differences if not {each.name, each.against} <= steps]


def _leading(result: LadderResult, differences: list[Difference]) -> list[Difference]:
    """Keep plain regression, the strongest rival, the returned model and the other formulas."""
    named = {"rung 1", *(fit.formula for fit in result.formulas)}
    if isinstance(result, AuditResult):
        named.add(result.recommended.name)
    strongest = min(differences, key=lambda each: each.difference, default=None)
    return [each for each in differences if each.against in named or each is strongest]
