import io
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len
from views import made_up

from honestfit.results.findings import Finding
from honestfit.views.terminal import as_text, show
from honestfit.views.text import plain_text, shorten_apart

RESULTS = made_up.every_kind()


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


def shown(monkeypatch, result, stream=io.TextIOWrapper, encoding="utf-8"):
    monkeypatch.setattr(sys, "stdout", stream(io.BytesIO(), encoding=encoding))
    show(result)
    return sys.stdout.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("name", RESULTS)
def test_every_line_fits_and_holds_no_control_code(name):
    text = as_text(RESULTS[name])
    assert max(map(cell_len, text.splitlines())) <= 80
    assert not re.search(r"[\x00-\x09\x0b-\x1f\u202e]|\bNone\b|\bnan\b| $", text, re.MULTILINE)


def test_alarms_come_before_the_headline_and_warnings_after_it():
    findings = (
        Finding("exact_identity", "price = a + b.", "alarm", fix="--drop a --drop b"),
        Finding("few_rows", "Rows are few.", "warning"),
    )
    text = as_text(made_up.audit(findings=findings))
    order = ["!! price = a + b.", "--drop a --drop b", "Expect R²", "! Rows are few."]
    assert sorted(order, key=text.index) == order


def test_findings_on_rungs_that_were_not_returned_stand_beside_the_ladder():
    findings = (Finding("rank_deficient", "y ~ .^2 has too low a rank.", "warning"),)
    text = as_text(made_up.audit(findings=findings))
    order = ["+ pairs", "rank.", "use this"]
    assert sorted(order, key=text.index) == order
    assert "! y" not in text
    assert "! y ~ .^2 has too low a rank" in as_text(made_up.ladder(findings=findings))


def test_the_demo_gives_the_lesson_before_its_cure():
    text = as_text(RESULTS["demo"])
    assert text.index("cor²") < text.index("Expect R²") < text.index("made-up source")


def test_the_ladder_shows_scores_picks_formulas_and_repeats():
    text = as_text(RESULTS["ladder"])
    assert re.search(r"y ~ \.\^2 +22 +0\.22 +0\.900 +0\.63 +0\.700\* +1\.10 +0\.700\* +1\.10", text)
    assert re.search(r"age +256\.9 +12\.1 +233\.1 +280\.6 +<0\.001", text)
    assert "columns alone by BIC; pairs by AIC" in text
    assert "Pairs win 56 of 100 splits" in text


def test_an_undefined_score_comes_with_its_reason():
    assert "n/a at order 2: it would need 90 GB." in as_text(RESULTS["unfitted"])
    assert "the target is constant" in as_text(RESULTS["undefined"])


def test_long_names_are_never_cut():
    assert made_up.HOSTILE[-1] in re.sub(
        r"\s", "", as_text(made_up.scored(**{made_up.HOSTILE[-1]: 0.5}))
    )


def test_colour_is_for_terminals_that_want_it(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("WT_SESSION", "1")
    piped = shown(monkeypatch, RESULTS["audit"])
    coloured = shown(monkeypatch, RESULTS["audit"], Terminal)
    assert "\x1b" not in piped
    assert coloured != piped
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == piped
    monkeypatch.setenv("NO_COLOR", "1")
    assert shown(monkeypatch, RESULTS["audit"], Terminal) == piped


@pytest.mark.parametrize(("encoding", "sign"), [("ascii", "R2"), ("cp1252", "R²"), ("cp932", "R2")])
def test_any_output_encoding_works(monkeypatch, encoding, sign):
    assert f"Expect {sign} 0.80" in shown(monkeypatch, RESULTS["hostile"], encoding=encoding)


def test_hints_can_be_left_off(capsys):
    show(RESULTS["audit"], hints=False)
    assert capsys.readouterr().out == as_text(RESULTS["audit"]) + "\n"
    show(RESULTS["audit"])
    assert "--save FILE" in capsys.readouterr().out


def test_plain_text_spells_out_control_codes_and_keeps_the_rest():
    assert (
        plain_text("a\x1b[2J\r\x9b\u202e\udc80\n價 [b]")
        == "a\\x1b[2J\\r\\x9b\\u202e\\udc80\n價 [b]"
    )


def test_names_are_not_read_as_richs_markup():
    text = as_text(made_up.scored(**{"[bold]x[/bold] :smile:": 0.5, "[/]": 0.4}))
    assert re.search(r"^  \[bold\]x\[/bold\] :smile: +0\.500", text, re.MULTILINE)


def test_shortened_names_keep_the_part_that_differs():
    names = [f"rent ~ area + rooms + {term} + distance + floor + lift" for term in ("age", "year")]
    short = shorten_apart([*names, "mean"], 24)
    assert ("age" in short[0], "year" in short[1], short[2]) == (True, True, "mean")
    assert max(map(len, short)) <= 24


def test_the_terminal_view_imports_nothing_slow():
    code = "import sys, honestfit.views.terminal; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"matplotlib", "jinja2", "scipy"} & set(loaded.stdout.split())
