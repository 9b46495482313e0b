"""Runs of verdicts and tables that the summary and the report both use."""

from collections.abc import Iterable

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views.blocks import Block, Text, Tone
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import scores as score_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import audit, job, ladder, names, scores, simulation


def texts(lines: Iterable[str], tone: Tone = "body") -> list[Block]:
    """Return a paragraph for each line that is not empty."""
    return [Text(line, tone) for line in lines if line]


def small_print(lines: Iterable[str]) -> list[Block]:
    """Join the lines into one paragraph of small print."""
    return texts([" ".join(filter(None, lines))], "aside")


def verdict(result: AuditResult) -> list[Block]:
    """Return an audit's headline and the lines that support it."""
    return [Text(audit.headline(result), "lead"), *texts(audit.support(result))]


def ladder_scores(result: LadderResult) -> list[Block]:
    """Return the tables of every rung's R² and RMSE, on both scales where there are two."""
    tables = [
        ladder_tables.scores(result, original=original) for original in ladder_tables.scales(result)
    ]
    return [*tables, *ladder_notes(result)]


def ladder_notes(result: LadderResult) -> list[Block]:
    """Return the small print on the rungs' penalties, undefined scores, rank and leverage."""
    causes = ladder.caveats(result.ladder, tuple(ladder_tables.parts(result)))
    findings = [finding.message for finding in job.about_other_rungs(result)]
    return small_print([*ladder.penalties(result.ladder), *causes, *findings])


def lesson(result: LadderResult) -> list[Block]:
    """Return the published lesson's table, with R² beside the squared correlation it reports."""
    table = ladder_tables.scores(
        result, ("rmse", "mae", "r2", "cor2"), ("train", ladder.shown_part(result))
    )
    # Without p/n and the mark on the best rung, the eight scores fit a terminal's line.
    rows = [[cell._replace(best=False) for cell in (*row[:2], *row[3:])] for row in table.rows]
    note = (
        "R² is 1 - RSS/TSS, and below 0 it is worse than guessing the mean. cor², the squared "
        "correlation, is often printed as R² but cannot go below 0, so it understates a collapse."
    )
    narrow = table._replace(columns=[*table.columns[:2], *table.columns[3:]], rows=rows)
    return [*ladder.lesson(result).blocks(), narrow, Text(note, "aside")]


def criteria(result: LadderResult) -> list[Block]:
    """Return the verdict and the table of the information criteria, if any rung was fitted."""
    if not any(rung.train for rung in result.ladder):
        return []
    notes = small_print(ladder.caveats(result.ladder, tuple(names.CRITERIA)))
    return [*ladder.criteria(result).blocks(), ladder_tables.criteria(result), *notes]


def repeats(result: LadderResult) -> list[Block]:
    """Return the heading and the table of repeated splits, if there were any."""
    if result.repeats is None or not result.repeats.rungs:
        return []
    heading = Text(ladder.repeats(result.repeats), "heading")
    return [heading, ladder_tables.repeats(result, result.repeats)]


def checks(result: LadderResult) -> list[Block]:
    """Return the warnings and notes under their heading."""
    items = job.checks(result)
    return [Text(job.checks_heading(result), "heading"), *items] if items else []


def left_out(result: LadderResult) -> list[Block]:
    """Return the notes on what was not fitted, under their heading."""
    items = job.left_out(result)
    return [Text("Left out", "heading"), *items] if items else []


def score_verdict(result: ScoreResult) -> list[Block]:
    """Return the headline, the table and the notes of scored predictions."""
    lead = Text(scores.headline(result), "lead")
    notes = texts(result.notes, "note")
    return [lead, *texts(scores.support(result)), score_tables.scores(result), *notes]


def score_gap(result: ScoreResult) -> list[Block]:
    """Return the explanation of why R² differs from the squared correlation, with its table."""
    return [*scores.gap(result[scores.best(result)]).blocks(), score_tables.anatomy(result)]


def score_comparison(result: ScoreResult) -> list[Block]:
    """Return the paired differences, if several predictions were scored."""
    if not result.differences:
        return []
    return [Text(scores.comparison(result), "heading"), score_tables.differences(result)]


def simulation_verdict(result: SimulationResult) -> list[Block]:
    """Return a simulation's headline and the lines that support it."""
    return [Text(simulation.headline(result), "lead"), *texts(simulation.support(result))]


def simulation_theory(result: SimulationResult, sizes: slice = slice(None)) -> list[Block]:
    """Return the comparison of simulated errors with their formulas, at some sizes."""
    return [*simulation.theory(result).blocks(), simulation_tables.theory(result, sizes=sizes)]


def simulation_shrinkage(result: SimulationResult) -> list[Block]:
    """Return the verdict on shrinkage, with the table of bias and variance."""
    return [*simulation.shrinkage(result).blocks(), simulation_tables.decomposition(result)]
