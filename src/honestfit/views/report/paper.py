"""The "For your paper" section: what to show, and what each button copies."""

from typing import NamedTuple

from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.views.elements import Element, Table, Text
from honestfit.views.report.formats import as_csv, latex, markdown
from honestfit.views.tabulation import audit as audit_tables
from honestfit.views.tabulation import formulas as formula_tables
from honestfit.views.tabulation import ladder as ladder_tables
from honestfit.views.tabulation import scores as score_tables
from honestfit.views.tabulation import simulation as simulation_tables
from honestfit.views.wording import job, paper, targets
from honestfit.views.wording.methods import methods_paragraph


class Copyable(NamedTuple):
    """Some elements, and the text that each of their copy buttons gives."""

    elements: list[Element]
    texts: dict[str, str]  # by the format's name


def for_ladder(result: LadderResult) -> list[Element | Copyable]:
    """Return the paragraphs and tables of a ladder or an audit, with a caution after an alarm."""
    tables = []
    for original in ladder_tables.scales(result):
        table = ladder_tables.scores(result, original=original)
        if result.run.scale != "original":
            table = _with_scale(table, "units" if original else result.run.scale)
        title = "Regressions by highest order of interaction."
        tables.append(table.captioned(f"{title} {table.caption}".strip()))
    if isinstance(result, AuditResult):
        measure, returned = targets.measure(result), result.recommended.label
        title = f"Cross-validated {measure}, and its paired difference from {returned}."
        table = audit_tables.candidates(result, result.candidates)
        tables.append(table.without_verdicts().captioned(title))
    tables += formula_tables.for_paper(result)
    copyables = _copyables(methods_paragraph(result), paper.results(result), tables)
    if not job.alarms(result):
        return [*copyables]
    caution = "An alarm stands at the top of this report. Settle it before you publish."
    return [Text(caution, "alarm"), *copyables]


def for_score(result: ScoreResult) -> list[Copyable]:
    """Return the paragraphs and tables for scored predictions."""
    tables = [score_tables.scores(result).captioned(f"Predictions of {result.truth}")]
    if result.differences:
        tables.append(score_tables.differences(result).captioned("Paired differences."))
    return _copyables(paper.score_methods(result), paper.score_results(result), tables)


def for_simulation(result: SimulationResult) -> list[Copyable]:
    """Return the paragraphs and tables for a simulation."""
    tables = [
        simulation_tables.theory(result).captioned("Mean squared error of least squares."),
        simulation_tables.decomposition(result).captioned("Bias and variance on new rows."),
    ]
    return _copyables(paper.simulation_methods(result), paper.simulation_results(result), tables)


def _with_scale(table: Table, scale: str) -> Table:
    """Name the scale in the title of each score, since a CSV file has no caption to hold it."""
    columns = [
        column._replace(title=f"{column.title} ({scale})") if column.group else column
        for column in table.columns
    ]
    return table._replace(columns=columns)


def _copyables(methods: str, results: str, tables: list[Table]) -> list[Copyable]:
    """Return the two paragraphs as one item to copy, and then each table as another."""
    prose: list[Element] = [
        Text("Methods", "heading"),
        Text(methods),
        Text("Results", "heading"),
        Text(results),
    ]
    return [_copyable(prose), *(_copyable([table], CSV=as_csv(table)) for table in tables)]


def _copyable(elements: list[Element], **more: str) -> Copyable:
    writers = {"Markdown": markdown, "LaTeX": latex}
    texts = {name: "\n\n".join(map(write, elements)) + "\n" for name, write in writers.items()}
    return Copyable(elements, texts | more)
