import csv
import io

import polars as pl
import pytest
from views import made_up

from honestfit.views.elements import Cell, Column, Table, Text, label
from honestfit.views.report.formats import as_csv, latex, markdown

TABLE = Table(
    [label("term"), Column("R²", "test")],
    [[Cell("=a|b_c"), Cell("-0.123", -0.123456)], [Cell("[x]\ny"), Cell("n/a")]],
    "50% of $y",
)


def test_markdown_keeps_names_as_text():
    assert markdown(TABLE).splitlines() == [
        r"Table: 50% of \$y",
        "",
        "| term | test: R² |",
        "| :--- | ---: |",
        r"| =a\|b\_c | -0.123 |",
        r"| \[x\]\\ny | n/a |",
    ]
    assert markdown(Text("<b> http://a www.b")) == r"\<b\> http\://a www\.b"


def test_latex_keeps_names_as_text():
    lines = latex(TABLE).splitlines()
    assert r"\caption{50\% of \$y}" in lines
    assert r"=a\textbar{}b\_c & $-$0.123 \\" in lines
    assert r"{[}x{]}\textbackslash{}ny & n/a \\" in lines
    assert latex(Text(r"\input{x} a--b")) == r"\textbackslash{}input\{x\} a-{}-b"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Δt ≥ ω", r"$\Delta$t $\geq$ $\omega$"),
        ("CO₂ m⁻¹", r"CO\textsubscript{2} m\textsuperscript{$-$}\textsuperscript{1}"),
        ('5"', r"5\UseTextSymbol{T1}{\textquotedbl}"),
        ("βάρος_λ", r"βάρος\_$\lambda$"),
    ],
)
def test_latex_spells_out_symbols_that_its_default_fonts_lack(text, expected):
    assert latex(Text(text)) == expected


def test_csv_is_unrounded_and_runs_no_formula():
    rows = list(csv.reader(io.StringIO(as_csv(TABLE))))
    assert rows == [["term", "test: R²"], ["'=a|b_c", "-0.123456"], ["[x]\\ny", ""]]


def test_frames_hold_exact_numbers_and_nulls():
    frame = made_up.ladder((0.612345, "unfitted")).to_frame()
    assert frame["loo_r2"].to_list() == [0.612345, None]
    assert frame["test_r2"].dtype == pl.Float64
    candidates = made_up.audit(log=True).to_frame().filter("recommended").row(0, named=True)
    assert (candidates["name"], candidates["scale"], candidates["tie"]) == ("prior", "log", None)
    assert candidates["cv_r2_original"] == pytest.approx(0.689)
    assert made_up.scored().to_frame()["r2"].to_list() == [0.8, -0.4]
    assert made_up.simulation().to_frame().shape == (5 * 2 * 7, 7)


def test_the_notebook_view_escapes_names_and_has_no_script():
    html = made_up.hostile()._repr_html_()
    assert "&lt;img src=x" in html
    assert "Expect R² 0.80" in html
    assert not any(mark in html for mark in ("<img", "<script", "\x1b", "\u202e"))
