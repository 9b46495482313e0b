"""The "For your paper" section: what to show, and what each button copies."""

from typing import NamedTuple

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views.blocks import Block, Table, Text
from honestfit.views.report.formats import as_csv, latex, markdown
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import formulas as formula_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import scores as score_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import job, paper, targets


class Copyable(NamedTuple):
    """Some blocks, and the text that each of their copy buttons gives."""

    blocks: list[Block]
    texts: dict[str, str]  # by the format's name


def for_ladder(result: LadderResult) -> list[Block | Copyable]:
    """Return the paragraphs and tables of a ladder or an audit, with a caution after an alarm."""
    tables = []
    for original in ladder_tables.scales(result):
        table = ladder_tables.scores(result, original=original)
        if result.run.scale != "original":
            table = _with_scale(table, "units" if original else result.run.scale)
        title = "Regressions by highest order of interaction."
        tables.append(_captioned(table, f"{title} {table.caption}".strip()))
    if isinstance(result, AuditResult):
        measure, returned = targets.measure(result), result.recommended.label
        title = f"Cross-validated {measure}, and its paired difference from {returned}."
        table = audit_tables.candidates(result, result.candidates)
        # A paper reports numbers; the last column's advice is for its author.
        tables.append(Table(table.columns[:-1], [row[:-1] for row in table.rows], title))
    tables += formula_tables.for_paper(result)
    pieces = _pieces(paper.methods(result), paper.results(result), tables)
    if not job.alarms(result):
        return [*pieces]
    caution = "An alarm stands at the top of this report. Settle it before you publish."
    return [Text(caution, "alarm"), *pieces]


def for_score(result: ScoreResult) -> list[Copyable]:
    """Return the paragraphs and tables for scored predictions."""
    tables = [_captioned(score_tables.scores(result), f"Predictions of {result.truth}")]
    if result.differences:
        tables.append(_captioned(score_tables.differences(result), "Paired differences."))
    return _pieces(paper.score_methods(result), paper.score_results(result), tables)


def for_simulation(result: SimulationResult) -> list[Copyable]:
    """Return the paragraphs and tables for a simulation."""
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
