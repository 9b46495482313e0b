"""A result on a screen or two, for the terminal and the notebook."""

from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views import formula_sections, lesson, sections
from honestfit.views.elements import Element, Text
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.wording import candidates, explanation, job, ladder, scores, simulation


def summary(result: Result) -> list[Element]:
    """Return the paragraphs and tables that the terminal and the notebook show for a result."""
    if isinstance(result, AuditResult):
        return [*_opening(result), *_audit(result), *_closing(result)]
    if isinstance(result, LadderResult):
        return [*_opening(result), *_ladder(result), *_closing(result)]
    if isinstance(result, ScoreResult):
        return [
            Text(scores.title(result), "title"),
            *sections.score_verdict(result),
            *sections.score_comparison(result),
            *sections.score_shortfall(result),
        ]
    assert isinstance(result, SimulationResult)
    return [
        Text(simulation.title(result), "title"),
        *sections.simulation_verdict(result),
        *sections.simulation_shrinkage(result),
        *sections.simulation_theory(result, slice(None, None, 6)),
    ]


def _opening(result: LadderResult) -> list[Element]:
    return [
        Text(job.title(result), "title"),
        *sections.texts([job.row_use(result)], "aside"),
        *job.alarms(result),
    ]


def _ladder(result: LadderResult) -> list[Element]:
    return [
        *formula_sections.in_brief(result),
        *ladder.flexibility(result).elements(),
        *sections.ladder_scores(result),
        *sections.criteria(result),
        *sections.repeats(result),
    ]


def _audit(result: AuditResult) -> list[Element]:
    elements = sections.verdict(result)
    if result.run.about:
        return [*lesson.errors(result), *lesson.criteria(result), *lesson.cures(result), *elements]
    elements += formula_sections.in_brief(result)
    elements += ladder.flexibility(result).elements()
    elements += [ladder_tables.overview(result), *sections.ladder_notes(result)]
    elements += sections.repeats(result)
    elements.append(Text(candidates.comparison(result).heading, "heading"))
    elements.append(audit_tables.candidates(result, candidates.leading(result), intervals=False))
    elements += sections.small_print([candidates.what_to_quote(result)])
    if result.importance:
        elements += explanation.reliance(result).elements()
    if more := explanation.more_rows(result):
        elements += more.elements()
    return elements


def _closing(result: LadderResult) -> list[Element]:
    closing = sections.texts([job.reading(result), *result.run.about], "aside")
    return [*sections.checks(result), *sections.left_out(result), *closing]
