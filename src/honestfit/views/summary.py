"""A result on a screen or two, for the terminal and the notebook."""

from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views import formula_sections, lesson, sections
from honestfit.views.blocks import Block, Text
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.wording import audit, explanation, job, ladder, scores, simulation


def summary(result: Result) -> list[Block]:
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
            *sections.score_gap(result),
        ]
    assert isinstance(result, SimulationResult)
    return [
        Text(simulation.title(result), "title"),
        *sections.simulation_verdict(result),
        *sections.simulation_shrinkage(result),
        *sections.simulation_theory(result, slice(None, None, 6)),
    ]


def _opening(result: LadderResult) -> list[Block]:
    return [
        Text(job.title(result), "title"),
        *sections.texts([job.row_use(result)], "aside"),
        *job.alarms(result),
    ]


def _ladder(result: LadderResult) -> list[Block]:
    return [
        *formula_sections.in_brief(result),
        *ladder.flexibility(result).blocks(),
        *sections.ladder_scores(result),
        *sections.criteria(result),
        *sections.repeats(result),
    ]


def _audit(result: AuditResult) -> list[Block]:
    blocks = sections.verdict(result)
    if result.run.about:
        return [*sections.lesson(result), *lesson.criteria(result), *lesson.cures(result), *blocks]
    blocks += formula_sections.in_brief(result)
    blocks += ladder.flexibility(result).blocks()
    blocks += [ladder_tables.overview(result), *sections.ladder_notes(result)]
    blocks += sections.repeats(result)
    blocks.append(Text(audit.candidates(result).heading, "heading"))
    blocks.append(audit_tables.candidates(result, audit.leading(result), intervals=False))
    blocks += sections.small_print([audit.what_to_quote(result)])
    if result.importance:
        blocks += explanation.reliance(result).blocks()
    if more := explanation.more_rows(result):
        blocks += more.blocks()
    return blocks


def _closing(result: LadderResult) -> list[Block]:
    closing = sections.texts([job.reading(result), *result.run.about], "aside")
    return [*sections.checks(result), *sections.left_out(result), *closing]
