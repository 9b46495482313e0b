"""What the summary and the report say of the user's formulas."""

from honestfit.results.audit import AuditResult
from honestfit.results.formulas import FormulaFit
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import Difference
from honestfit.views.blocks import Block, Text
from honestfit.views.sections import small_print, texts
from honestfit.views.tabulation import formulas as tables
from honestfit.views.wording import formulas, names, targets

_BRIEF_TERMS, _FULL_TERMS, _BRIEF_SLOPES = 40, 300, 8
_SIZES = (
    "std. is the coefficient when numbers are z-scores, and VIF is its variance inflation factor."
)


def in_brief(result: LadderResult) -> list[Block]:
    """Return the steps, with the last of them in detail, and every formula that is no step."""
    earlier = {step.formula for step in result.steps[:-1]}
    blocks = [*texts([formulas.complete_rows(result)], "aside"), *_steps(result)]
    for fit in result.formulas:
        if fit.formula in earlier:
            continue
        blocks += formulas.formula(result, fit).blocks()
        if result.rows.test or result.run.scale != "original":
            blocks.append(tables.scores(result, fit))
        blocks += _coefficients(result, fit, _BRIEF_TERMS, sizes=fit.family == "gaussian")
        slopes = [slope for each in fit.moderation for slope in each.slopes]
        if 0 < len(slopes) <= _BRIEF_SLOPES:
            blocks.append(tables.slopes(fit, slopes))
        blocks += _differences(result, fit, _leading(result, _beyond_steps(result, fit)))
    return blocks


def in_full(result: LadderResult) -> list[Block]:
    """Return the steps, and then every formula in detail."""
    blocks = [*texts([formulas.complete_rows(result)]), *_steps(result)]
    for fit in result.formulas:
        blocks += [*formulas.formula(result, fit).blocks(), tables.scores(result, fit)]
        blocks += _coefficients(result, fit, _FULL_TERMS, sizes=True)
        for found in fit.moderation:
            blocks += [Text(f"{formulas.moderation(found)}."), tables.slopes(fit, found.slopes)]
        blocks += _differences(result, fit, _beyond_steps(result, fit))
    outcomes = targets.outcomes(result) if isinstance(result, AuditResult) else names.OUTCOMES
    return [*blocks, *small_print([_SIZES, outcomes])] if blocks else []


def _steps(result: LadderResult) -> list[Block]:
    if not result.steps:
        return []
    notes = small_print(formulas.step_notes(result))
    return [*formulas.steps(result).blocks(), tables.steps(result), *notes]


def _coefficients(result: LadderResult, fit: FormulaFit, most: int, sizes: bool) -> list[Block]:
    notes = formulas.coefficient_notes(result, fit)
    if (hidden := len(fit.coefficients) - most) > 0:
        notes.append(f"--json also lists the other {names.counted(hidden, 'term')}.")
    return [tables.coefficients(fit, most, sizes=sizes), *small_print(notes)]


def _differences(result: LadderResult, fit: FormulaFit, shown: list[Difference]) -> list[Block]:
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
