"""Sequences of verdicts and tables that the summary and the report both use."""

from collections.abc import Iterable

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views.elements import Element, Text, Tone
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import scores as score_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import audit, job, ladder, names, scores, simulation


def texts(lines: Iterable[str], tone: Tone = "body") -> list[Element]:
    """Return a paragraph for each line that is not empty."""
    return [Text(line, tone) for line in lines if line]


def small_print(lines: Iterable[str]) -> list[Element]:
    """Join the lines into one paragraph of small print."""
    return texts([" ".join(filter(None, lines))], "aside")


def verdict(result: AuditResult) -> list[Element]:
    """Return an audit's headline and the lines that support it."""
    return [Text(audit.headline(result), "lead"), *texts(audit.support(result))]


def ladder_scores(result: LadderResult) -> list[Element]:
    """Return the tables of every rung's R² and RMSE, on both scales where there are two."""
    tables = [
        ladder_tables.scores(result, original=original) for original in ladder_tables.scales(result)
    ]
    return [*tables, *ladder_notes(result)]


def ladder_notes(result: LadderResult) -> list[Element]:
    """Return the small print on the rungs' penalties, undefined scores, rank and leverage."""
    causes = ladder.caveats(result.ladder, tuple(ladder_tables.parts(result)))
    findings = [finding.message for finding in job.about_other_rungs(result)]
    return small_print([*ladder.penalties(result.ladder), *causes, *findings])


def criteria(result: LadderResult) -> list[Element]:
    """Return the verdict and the table of the information criteria, if any rung was fitted."""
    if not any(rung.train for rung in result.ladder):
        return []
    notes = small_print(ladder.caveats(result.ladder, tuple(names.CRITERIA)))
    return [*ladder.criteria(result).elements(), ladder_tables.criteria(result), *notes]


def repeats(result: LadderResult) -> list[Element]:
    """Return the heading and the table of repeated splits, if there were any."""
    if result.repeats is None or not result.repeats.rungs:
        return []
    heading = Text(ladder.repeats(result.repeats), "heading")
    return [heading, ladder_tables.repeats(result, result.repeats)]


def checks(result: LadderResult) -> list[Element]:
    """Return the warnings and notes under their heading."""
    items = job.checks(result)
    return [Text(job.checks_heading(result), "heading"), *items] if items else []


def left_out(result: LadderResult) -> list[Element]:
    """Return the notes on what was not fitted, under their heading."""
    items = job.left_out(result)
    return [Text("Left out", "heading"), *items] if items else []


def score_verdict(result: ScoreResult) -> list[Element]:
    """Return the headline, the table and the notes of scored predictions."""
    lead = Text(scores.headline(result), "lead")
    notes = texts(result.notes, "note")
    return [lead, *texts(scores.support(result)), score_tables.scores(result), *notes]


def score_shortfall(result: ScoreResult) -> list[Element]:
    """Return the explanation of why R² differs from the squared correlation, with its table."""
    return [*scores.shortfall(result[result.best]).elements(), score_tables.decomposition(result)]


def score_comparison(result: ScoreResult) -> list[Element]:
    """Return the paired differences, if several predictions were scored."""
    if not result.differences:
        return []
    return [Text(scores.comparison(result), "heading"), score_tables.differences(result)]


def simulation_verdict(result: SimulationResult) -> list[Element]:
    """Return a simulation's headline and the lines that support it."""
    return [Text(simulation.headline(result), "lead"), *texts(simulation.support(result))]


def simulation_theory(result: SimulationResult, sizes: slice = slice(None)) -> list[Element]:
    """Return the comparison of simulated errors with their formulas, at some sizes."""
    return [*simulation.theory(result).elements(), simulation_tables.theory(result, sizes=sizes)]


def simulation_shrinkage(result: SimulationResult) -> list[Element]:
    """Return the verdict on shrinkage, with the table of bias and variance."""
    return [*simulation.shrinkage(result).elements(), simulation_tables.decomposition(result)]
