"""The report in Firefox, and its LaTeX in pdfLaTeX. Each test skips if its program is missing."""

import shutil
import socket
import subprocess

import pytest
from views import made_up

from honestfit.views.report import paper

# The height of each point on the page, in pixels.
DOT_HEIGHTS = """return [...document.querySelectorAll("[data-frames] [id$='-dots'] use")]
    .map(dot => dot.getBoundingClientRect().y + scrollY)"""
PASTE_BOX = "return document.body.appendChild(document.createElement('textarea'))"


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr")
    if program is None:
        pytest.skip("there is no firefox-esr on PATH")
    marionette = pytest.importorskip("marionette_driver.marionette")
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    driver = marionette.Marionette(
        bin=program,
        port=port,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        # Without names to resolve, Firefox cannot reach for updates or anything else.
        prefs={"ui.prefersReducedMotion": 1, "network.dns.disabled": True, "network.proxy.type": 0},
    )
    driver.start_session()
    driver.timeout.implicit = 10
    yield driver
    driver.quit(in_app=True)
    driver.cleanup()


def test_the_slider_and_the_copy_buttons_work_in_firefox(firefox, tmp_path):
    from marionette_driver.keys import Keys

    made_up.ladder().to_html(tmp_path / "report.html")
    firefox.navigate((tmp_path / "report.html").as_uri())
    before = firefox.execute_script(DOT_HEIGHTS)
    firefox.find_element("id", "order").send_keys(Keys.END)
    assert "763 coefficients" in firefox.find_element("tag name", "output").text
    after = firefox.execute_script(DOT_HEIGHTS)
    assert sum(abs(new - old) > 2 for new, old in zip(after, before, strict=True)) > len(after) / 2
    box = firefox.execute_script(PASTE_BOX)
    for name in ("Markdown", "LaTeX", "CSV"):
        button = firefox.find_element("xpath", f"//button[.='Copy {name}']")
        button.click()
        firefox.find_element("xpath", f"//span[.='Copied as {name}']")
        box.clear()
        box.send_keys(Keys.CONTROL, "v")
        assert box.get_property("value") == button.get_attribute("data-copy")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_the_latex_of_every_kind_of_report_compiles(tmp_path):
    names = (r"\input{x} 5% & #1", "a_b^c ~$", '[x] <"y"> |*', "Δt ≥ CO₂ m⁻¹", "łódź «é» ą")
    parts = [
        *paper.for_ladder(made_up.audit(names=names, log=True)),
        *paper.for_ladder(made_up.ladder(names=names)),
        *paper.for_score(made_up.scored(**dict.fromkeys(names, 0.5))),
        *paper.for_simulation(made_up.simulation()),
    ]
    texts = [part.texts["LaTeX"] for part in parts if isinstance(part, paper.Copyable)]
    body = "\n\\clearpage\n".join(texts)
    document = f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout.decode("latin-1")[-1500:]
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()
