"""The "For your paper" section: what to show, and what each button copies."""

from typing import NamedTuple

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views.blocks import Block, Table, Text
from honestfit.views.report.formats import as_csv, latex, markdown
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import scores as score_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import job, paper


class Copyable(NamedTuple):
    blocks: list[Block]
    texts: dict[str, str]  # by the format's name


def for_ladder(result: LadderResult) -> list[Block | Copyable]:
    tables = []
    for original in ladder_tables.scales(result):
        table = ladder_tables.scores(result, original=original)
        if result.run.scale != "original":
            table = _with_scale(table, "units" if original else result.run.scale)
        title = "Regressions by highest order of interaction."
        tables.append(_captioned(table, f"{title} {table.caption}".strip()))
    if isinstance(result, AuditResult):
        title = f"Cross-validated R², and its paired difference from {result.recommended.label}."
        table = audit_tables.candidates(result, result.candidates)
        # A paper reports numbers; the last column's advice is for its author.
        tables.append(Table(table.columns[:-1], [row[:-1] for row in table.rows], title))
    for fit in result.formulas:
        if fit.coefficients:
            tables.append(
                _captioned(ladder_tables.coefficients(fit), f"Coefficients of {fit.formula}")
            )
    caution = [
        Text("An alarm stands at the top of this report. Settle it before you publish.", "alarm")
    ]
    pieces = _pieces(paper.methods(result), paper.results(result), tables)
    return [*caution * bool(job.alarms(result)), *pieces]


def for_score(result: ScoreResult) -> list[Copyable]:
    tables = [_captioned(score_tables.scores(result), f"Predictions of {result.truth}")]
    if result.differences:
        tables.append(_captioned(score_tables.differences(result), "Paired differences in R²."))
    return _pieces(paper.score_methods(result), paper.score_results(result), tables)


def for_simulation(result: SimulationResult) -> list[Copyable]:
    tables = [
        _captioned(simulation_tables.theory(result), "Mean squared error of least squares."),
        _captioned(simulation_tables.decomposition(result), "Bias and variance on new rows."),
    ]
    return _pieces(paper.simulation_methods(result), paper.simulation_results(result), tables)


def _with_scale(table: Table, scale: str) -> Table:
    """Name the scale in the title of each score, since a CSV file has no caption to hold it."""
    columns = [
        column._replace(title=f"{column.title} ({scale})") if column.group else column
        for column in table.columns
    ]
    return table._replace(columns=columns)


def _captioned(table: Table, caption: str) -> Table:
    return table._replace(caption=caption)


def _pieces(methods: str, results: str, tables: list[Table]) -> list[Copyable]:
    prose: list[Block] = [
        Text("Methods", "heading"),
        Text(methods),
        Text("Results", "heading"),
        Text(results),
    ]
    return [_copyable(prose), *(_copyable([table], CSV=as_csv(table)) for table in tables)]


def _copyable(blocks: list[Block], **more: str) -> Copyable:
    writers = {"Markdown": markdown, "LaTeX": latex}
    texts = {name: "\n\n".join(map(write, blocks)) + "\n" for name, write in writers.items()}
    return Copyable(blocks, texts | more)
