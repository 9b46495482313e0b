import re
from collections import Counter
from functools import cache

import pytest
from views import made_up

from honestfit.errors import InputError
from honestfit.views.report import paper
from honestfit.views.text import plain_text

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RESULTS = made_up.every_kind()
# How far each point lies above or below the line of perfect prediction, in pixels.
DISTANCES = """panel => {
  const line = panel.querySelector("path[style*='dasharray']").getBoundingClientRect();
  return [...panel.querySelectorAll("[id$='-dots'] use")].map(dot => {
    const box = dot.getBoundingClientRect();
    const along = (box.x + box.width / 2 - line.x) / line.width;
    return Math.abs(box.y + box.height / 2 - (line.bottom - along * line.height));
  });
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    @cache
    def written(name):
        path = tmp_path_factory.mktemp("report") / "report.html"
        RESULTS[name].to_html(path)
        return path

    return written


@pytest.mark.parametrize("name", sorted(set(RESULTS) - {"audit", "log", "one rung", "unfitted"}))
def test_every_report_is_quiet_and_fits_a_phone(visit, report, name):
    with visit(report(name), width=360) as page:
        assert page.locator("h1").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert not re.search(r"\b(None|nan)\b|<span|&amp;", page.locator("body").text_content())


def test_tables_of_candidates_and_coefficients_fit_a_phone(visit, report):
    with visit(report("hostile"), width=390) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # opens the appendices
        cut = "tables => tables.filter(t => t.scrollWidth > t.clientWidth).map(t => t.innerText)"
        tables = page.locator(".hf-table").filter(has_text="95% interval")
        assert tables.count() > 2
        assert tables.evaluate_all(cut) == []


def test_the_two_scales_tables_have_different_headers():
    copied = [part.texts for part in paper.for_ladder(RESULTS["log"]) if hasattr(part, "texts")]
    logged, original = (texts["CSV"].splitlines()[0] for texts in copied[1:3])
    assert "own rows: R² (log)" in logged
    assert original == logged.replace("(log)", "(units)")


def test_sections_come_in_order_with_unique_ids(report):
    html = report("hostile").read_text(encoding="utf-8")
    assert re.findall(r'class="topic">(.*?)<', html) == [
        "Before you quote it", "Your formulas", "Flexibility", "Candidates", "What it rests on",
        "Where it misses", "More rows", "For your paper", "Appendices",
    ]  # fmt: skip
    assert Counter(re.findall(r' id="(.*?)"', html)).most_common(1)[0][1] == 1


def test_the_slider_makes_the_fit_perfect_while_prediction_collapses(visit, report):
    with visit(report("ladder")) as page:
        panels = page.locator("[data-frames]").all()
        before = [max(panel.evaluate(DISTANCES)) for panel in panels]
        page.get_by_label("Drag to add flexibility").press("End")
        own, new = (max(panel.evaluate(DISTANCES)) for panel in panels)
        assert own < 1 < before[0]
        assert new > 1.5 * before[1]
        assert page.locator(".score").all_inner_texts() == [
            "Own rows: R² 1.000",
            "Test rows: R² -1.5e+07",
        ]
        assert "763 coefficients" in page.locator("output").inner_text()
        page.get_by_label("Drag to add flexibility").press("Home")
        assert [max(panel.evaluate(DISTANCES)) for panel in panels] == pytest.approx(
            before, abs=0.2
        )


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_copy_buttons_fill_the_clipboard(visit, report, clipboard_api):
    starts = {"Markdown": "## Methods", "LaTeX": r"\subsection*{Methods}", "CSV": ",coefs,p/n,"}
    with visit(report("ladder")) as page:
        if not clipboard_api:
            page.evaluate("() => { navigator.clipboard.writeText = undefined; }")
        for name, start in starts.items():
            page.get_by_role("button", name=f"Copy {name}").first.click()
            assert page.get_by_text(f"Copied as {name}").text_content()
            assert page.evaluate("navigator.clipboard.readText()").startswith(start)


def test_names_stay_text_in_the_page_and_its_figures(visit, report):
    with visit(report("hostile")) as page:
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        cells = page.locator("td").all_text_contents()
        assert {plain_text(name) for name in made_up.HOSTILE} <= set(cells)
        assert made_up.HOSTILE[3] in page.locator("svg text").all_text_contents()


def test_printing_unfolds_the_appendices(visit, report):
    with visit(report("ladder")) as page:
        assert page.locator("details[open]").count() == 0
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.get_by_text("honestfit ladder t.csv").is_visible()


def test_the_most_points_that_a_result_holds_make_a_small_file(tmp_path):
    made_up.audit(rows=2000, log=True).to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 1.5e6


def test_a_missing_folder_is_explained(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        RESULTS["score"].to_html(tmp_path / "absent" / "report.html")
