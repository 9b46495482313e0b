"""Paragraphs and tables as Markdown, LaTeX and CSV."""

import csv
import io
import re

from honestfit.tables.writing import safe_cell
from honestfit.views.elements import Cell, Column, Element, Table
from honestfit.views.report.latex_text import as_latex
from honestfit.views.text import one_line

# Marks that start emphasis, links, HTML, maths or citations, and what would autolink.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>|$~^&#@]|:(?=//)|(?<=www)\.")


def markdown(element: Element) -> str:
    """Write a paragraph, a heading or a pipe table, with users' text escaped."""
    if not isinstance(element, Table):
        text = _markdown(element.text)
        return f"## {text}" if element.tone == "heading" else text
    lines = [
        [_markdown(_title(column)) for column in element.columns],
        ["---:" if column.numeric else ":---" for column in element.columns],
        *([_markdown(cell.text) for cell in row] for row in element.rows),
    ]
    caption = f"Table: {_markdown(element.caption)}\n\n" if element.caption else ""
    return caption + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex(element: Element) -> str:
    """Write a paragraph, a heading or a table as LaTeX that needs no packages."""
    if not isinstance(element, Table):
        text = as_latex(element.text)
        return rf"\subsection*{{{text}}}" if element.tone == "heading" else text
    groups = [rf"\multicolumn{{{n}}}{{c}}{{{as_latex(group)}}}" for group, n in element.spans()]
    head = [groups] if any(column.group for column in element.columns) else []
    head.append([as_latex(column.title) for column in element.columns])
    alignment = "".join("r" if column.numeric else "l" for column in element.columns)
    return "\n".join(
        [
            r"\begin{table}",
            r"\small\setlength{\tabcolsep}{4pt}",
            *([rf"\caption{{{as_latex(element.caption)}}}"] if element.caption else []),
            r"\makebox[\linewidth]{%",  # a wide table takes from both margins
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\hline",
            *(" & ".join(line) + r" \\" for line in head),
            r"\hline",
            *(" & ".join(as_latex(cell.text) for cell in row) + r" \\" for row in element.rows),
            r"\hline",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )


def as_csv(table: Table) -> str:
    """Write a table as CSV, with its numbers unrounded and its undefined ones empty."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(safe_cell(one_line(_title(column))) for column in table.columns)
    writer.writerows(map(_csv_cell, row, table.columns) for row in table.rows)
    return stream.getvalue()


def _csv_cell(cell: Cell, column: Column) -> float | str | None:
    return cell.value if column.numeric else safe_cell(one_line(cell.text))


def _title(column: Column) -> str:
    return f"{column.group}: {column.title}" if column.group else column.title


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))
