"""Paragraphs and tables as Markdown, LaTeX and CSV."""

import csv
import io
import re

from honestfit.tables.writing import safe_cell
from honestfit.views.blocks import Block, Cell, Column, Table
from honestfit.views.text import one_line

# Marks that start emphasis, links, HTML, maths or citations, and what would autolink.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>|$~^&#@]|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    # Bare, these would be read as arguments of the line break before them.
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "²": r"\textsuperscript{2}",
        "λ": r"$\lambda$",
    }
)


def markdown(block: Block) -> str:
    if not isinstance(block, Table):
        return "## " * (block.tone == "heading") + _markdown(block.text)
    lines = [
        [_markdown(_title(column)) for column in block.columns],
        ["---:" if column.numeric else ":---" for column in block.columns],
        *([_markdown(cell.text) for cell in row] for row in block.rows),
    ]
    caption = f"Table: {_markdown(block.caption)}\n\n" if block.caption else ""
    return caption + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def latex(block: Block) -> str:
    if not isinstance(block, Table):
        text = _latex(block.text)
        return rf"\subsection*{{{text}}}" if block.tone == "heading" else text
    groups = [rf"\multicolumn{{{n}}}{{c}}{{{_latex(group)}}}" for group, n in block.spans()]
    head = [groups] * any(column.group for column in block.columns)
    head.append([_latex(column.title) for column in block.columns])
    alignment = "".join("r" if column.numeric else "l" for column in block.columns)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            *([rf"\caption{{{_latex(block.caption)}}}"] if block.caption else []),
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\hline",
            *(" & ".join(line) + r" \\" for line in head),
            r"\hline",
            *(" & ".join(_latex(cell.text) for cell in row) + r" \\" for row in block.rows),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def as_csv(table: Table) -> str:
    """Numbers unrounded, and undefined ones empty."""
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


def _latex(text: str) -> str:
    escaped = one_line(text).translate(_LATEX)
    # A hyphen before a number is a minus sign, and two hyphens are not a dash.
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<![^ (])-(?=\d)", "$-$", escaped))
